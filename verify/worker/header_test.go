package worker

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseHeader(t *testing.T) {
	plain := func(module string) Import { return Import{Module: module, Exported: true} }
	withInit := func(imports ...Import) []Import {
		return append([]Import{plain("Init"), {Module: "Init", Exported: true, Meta: true}}, imports...)
	}
	for source, want := range map[string]Header{
		"": {Imports: withInit()},
		"\ufeffimport A.B\r\n\r\nimport «C d».É' import D--x": {Imports: withInit(plain("A.B"), plain("«C d».É'"), plain("D"))},
		"prelude import A":                 {Imports: []Import{plain("A")}},
		"import A /-! doc -/ import B":     {Imports: withInit(plain("A"))},
		"import allowed\ndef imports := 1": {Imports: withInit(plain("allowed"))},
		"/- import Nope; /- sorry -/ -/ module\npublic import Std\nmeta import all X\npublic section": {
			IsModule: true, Imports: withInit(plain("Std"), Import{Module: "X", All: true, Meta: true}),
		},
	} {
		require.Equal(t, want, ParseHeader(source), source)
	}
}

func FuzzParseHeader(f *testing.F) {
	for _, seed := range []string{"module public meta import all «A b».C", "/- /- -/", "import «", "prelude -- import A"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.NewReplacer("\r", "", "\ufeff", "").Replace(source)
		if source != Normalize(source) {
			t.Skip("the replacement made a new byte order mark")
		}
		require.Equal(t, ParseHeader(source), ParseHeader("/- import /- A -/ -/ -- import B\r\n"+source))
	})
}

func TestCommandsGoInAfterTheHeader(t *testing.T) {
	require.Equal(t, "\nX\ndef a", WithCommands("def a", "X"))
	require.Equal(t, "module\nimport A\nX\n -- a\npublic section", WithCommands("\ufeffmodule\r\nimport A -- a\r\npublic section", "X"))
}
