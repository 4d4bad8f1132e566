package lake

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFileThatLeanCannotReadIsNamed(t *testing.T) {
	const goal = "theorem a : 1 = 1 := sorry"
	for name, test := range map[string]struct{ text, says string }{
		"Plain.lean":    {"-- é\r\n" + goal + "\n", ""},
		"OneLine.lean":  {goal, ""},
		"Marked.lean":   {"\xff\xfes\x00o\x00", "UTF-16"},
		"Unmarked.lean": {"\x00s\x00o", "UTF-16"},
		"Latin.lean":    {"-- \xe9\n" + goal, "not saved as UTF-8"},
		"OldMac.lean":   {"-- A note.\r" + goal + "\r", "CR alone"},
		"Upper.LEAN":    {goal, "lower case"},
	} {
		root := t.TempDir()
		writeFiles(t, root, map[string]string{name: test.text})
		read := must(readTree(root, nil))(t)
		require.Contains(t, read.unread[name], test.says, name)
		require.Equal(t, test.says == "", read.mayHaveHole(read.sources[name]), name)
		require.Equal(t, test.says == "", len(read.unread) == 0, name)
	}
}

func TestACharacterThatLooksLikeAnotherIsNamed(t *testing.T) {
	const text = "-- é\ntheorem café\u00a0: True\ntheorem cafe\u0301 : True\n"
	require.Contains(t, withUnseenCause("2:12: expected token", text), "no-break")
	require.Contains(t, withUnseenCause("3:12: expected token", text), "composed accents")
	require.Equal(t, "2:0: no", withUnseenCause("2:0: no", text))
}

func FuzzUnseenCause(f *testing.F) {
	f.Add("9:99: expected token", "a\nb")
	f.Fuzz(func(t *testing.T, message, text string) {
		require.Contains(t, withUnseenCause(message, text), message)
	})
}
