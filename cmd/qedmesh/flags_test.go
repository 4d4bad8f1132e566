package main

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
)

func TestFlagsMayFollowArguments(t *testing.T) {
	all := commands()
	prepare(all)
	for typed, want := range map[string]string{
		"q show G --json --repo dir":        "q show --json --repo dir G",
		"q show --repo=dir G --json":        "q show --repo=dir --json G",
		"q show --repo --json G":            "q show --repo --json G",
		"q show --json -- --odd":            "q show --json -- --odd",
		"q show G --repo":                   "q show --repo",
		"q lease acquire T --data d --json": "q lease acquire --data d --json T",
		"q nonsense x --json":               "q nonsense x --json",
	} {
		require.Equal(t, strings.Fields(want), flagsFirst(all, strings.Fields(typed)), typed)
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("a\x1b[2Jb\r\n\u009b31m\u202eé\xff")
	f.Fuzz(func(t *testing.T, text string) {
		require.False(t, strings.ContainsFunc(plain(text), unicode.IsControl))
		require.NotContains(t, plain(text), "\u202e")
	})
}
