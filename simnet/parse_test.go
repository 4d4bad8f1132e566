package simnet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/qedmesh/qedmesh/internal/fault"
)

func TestMistakesNameTheirLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"nodes 3\n\nnodez 4":         `f:3: "nodez" is not a setting or a verb (did you mean nodes?)`,
		"xylophone":                  `f:1: "xylophone" is not a setting (blind-spot, duration, goals`,
		"expcet converged":           "did you mean expect?",
		"nodes 0":                    `f:1: "0" is not a whole number from 1 to 2000 (write: nodes N)`,
		"at 5 heal":                  `f:1: "5" is not a duration such as`,
		"at -5s heal":                "f:1: -5s is negative",
		"at 9999d heal":              "of at most 400d",
		"at 5m":                      "f:1: what happens then is missing",
		"at 5m nodes 4":              "f:1: nodes is fixed for the whole run",
		"at 1s crash n9\nnodes 3":    "f:1: there is no n9 among 3 nodes",
		"goals 2\nat 1s merge g3":    "f:2: there is no g3 among 2 goals",
		"crash n1 n2":                `f:1: "n2" is one word too many (write: crash NODES [mid-write])`,
		"partition n1-n3 | n3-n4":    "a node is on two sides",
		"partiton n1":                "did you mean partition?",
		"partition n1 n2":            "a list such as n1,n4-n6",
		"crash n3-n1":                "runs backwards",
		"crash n1,":                  "a node is missing",
		"loss 0.1":                   `"0.1" is not a percentage`,
		"loss nan%":                  "is not a percentage",
		"every 1m heal":              `f:1: "every" needs an end`,
		"duration 1m\nat 2m heal":    "f:2: 2m is after the scenario's duration",
		"expect miracles":            "calls, converged",
		"expect duplicates < 1%":     `"<" is not one of <=, >=, =`,
		"misbehave n1 sulk":          `"sulk" is not one of claim-all`,
		" \r\n":                      "f: it is empty",
		"nodes 2000\ngoals 9000":     "need too much memory",
		"version 2":                  "upgrade qedmesh",
		"crash \x1b[2J":              `"\x1b[2j" is not a name`,
		strings.Repeat("#", 1<<20+1): "at most 1048576 bytes",
	} {
		_, err := Parse("f", []byte(text))
		require.ErrorContains(t, err, want)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func TestAFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "nodes 3\ngoals 9\nprofile tactic\nloss 10%\nat 2s partition n1,n2 | n3\nat 9s heal\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := play(t, clean).Trace
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		wide,
		"# café\n\n\tNodes\u00a03  # three\ngoals 9\nprofile tactic\nloss 10 %\nat 2s partition n1, n2|n3\nat 9000ms heal",
	} {
		path := filepath.Join(t.TempDir(), "my scenario.sim")
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		s, err := Load(path)
		require.NoError(t, err)
		require.Equal(t, want, passes(t, s, 1).Trace)
	}
}

func TestDaysAreADuration(t *testing.T) {
	s, err := Parse("f", []byte("duration 1.5d"))
	require.NoError(t, err)
	require.Equal(t, 36*time.Hour, s.Duration)
}

func FuzzParse(f *testing.F) {
	for _, name := range BuiltIn() {
		s, err := Load(name)
		require.NoError(f, err)
		f.Add([]byte(s.Text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse("f", data)
		if err != nil {
			require.Equal(t, fault.Misuse, fault.StatusOf(err))
			return
		}
		again, err := Parse("f", []byte("\n"+s.Text))
		require.NoError(t, err)
		require.Len(t, again.lines, len(s.lines))
	})
}
