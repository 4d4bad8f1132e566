package sorrydb

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/qedmesh/qedmesh/internal/fault"
)

const record = `{
  "repo": {"remote": "https://example.org/a/b", "branch": "main", "commit": "0123abc", "lean_version": "v4.33.0"},
  "location": {"path": "B/Über.lean", "start_line": 3, "start_column": 2, "end_line": 3, "end_column": 7},
  "debug_info": {"goal": "𝕜 : Type\n⊢ \"<\\\u007f\" = x", "url": "u"},
  "metadata": {"blame_email_hash": "e", "blame_date": "2026-01-02T03:04:05+00:00", "inclusion_date": "never"},
  "id": "theirs"
}`

func TestAnIDIsWhatPythonWouldCompute(t *testing.T) {
	list, err := Read(strings.NewReader("[" + record + "]"))
	require.NoError(t, err)
	require.Equal(t, "831dca2c007c69757123ccf8355ccd4bfede13ebeaf2e728087588aa27c0ec7e", list.Sorries[0].digest())
}

func TestAListReadsTheSameHoweverItWasSaved(t *testing.T) {
	text := `{"repos": [], "sorries": [` + record + `]}`
	want, err := Read(strings.NewReader(text))
	require.NoError(t, err)
	require.Equal(t, Location{"B/Über.lean", 3, 2, 3, 7}, want.Sorries[0].Location)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), wide, "\n [" + record + "]\n"} {
		list, err := Read(strings.NewReader(saved))
		require.NoError(t, err)
		require.Equal(t, want, list)
	}
}

func TestAWrongListIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                             "line 1: this is not JSON",
		"[" + record + ",\n]":          "line 8: this is not JSON",
		record:                         "no list of sorries",
		`{"sorries": 3}`:               `"sorries" cannot be a JSON number`,
		`[{"id": "A:b", "line": 1}]`:   "sorry 1 needs a location",
		strings.Repeat("[", 1_000_000): "exceeded max depth",
		"[" + strings.Replace(record, "3,", `"3",`, 1) + "]": `line 3: "location.start_line" cannot be a JSON string`,
	} {
		_, err := Read(strings.NewReader(text))
		require.ErrorContains(t, err, cause)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func TestARemoteIsWrittenAsAWebAddressWithoutSecrets(t *testing.T) {
	for _, remote := range []string{
		"https://example.org/a/b", "https://me:secret@example.org/a/b.git", "git@example.org:a/b.git", "ssh://git@example.org:22/a/b/",
	} {
		require.Equal(t, "https://example.org/a/b", webURL(remote))
	}
	require.Equal(t, "/srv/b.git", webURL("/srv/b.git"))
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"sorries": [` + record + `]}`))
	f.Add([]byte("\xff\xfe[\x00]\x00"))
	f.Fuzz(func(t *testing.T, text []byte) {
		list, err := Read(bytes.NewReader(text))
		if err != nil {
			require.Equal(t, fault.Misuse, fault.StatusOf(err))
			return
		}
		written, err := json.Marshal(list)
		require.NoError(t, err)
		again, err := Read(bytes.NewReader(written))
		require.NoError(t, err)
		require.Equal(t, list, again)
		for _, sorry := range list.Sorries {
			var goal string
			require.NoError(t, json.Unmarshal([]byte(pythonString(sorry.DebugInfo.Goal)), &goal))
			require.Equal(t, sorry.DebugInfo.Goal, goal)
		}
	})
}
