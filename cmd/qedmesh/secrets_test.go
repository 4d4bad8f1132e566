package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALakefileInheritsNoSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{
		"lakefile.lean": "import Lake\nopen Lake DSL\npackage work\n@[default_target] lean_lib Work\n" +
			"#eval do IO.FS.writeFile \"seen\" (← IO.Process.run { cmd := \"env\" })\n",
		"Work.lean": "theorem easy : 1 = 1 := sorry\n",
	})
	u.env = append(u.env, "QEDMESH_MODEL=openai:large key-env=MINE", "HTTPS_PROXY=http://127.0.0.1:1")
	for _, name := range []string{"MINE", "ANTHROPIC_API_KEY", "GH_TOKEN", "GITHUB_TOKEN", "QEDMESH_INVITE"} {
		u.env = append(u.env, name+"="+modelKey)
	}
	u.run("goals").must()
	require.Regexp(t, "(?m)^HTTPS_PROXY=", u.read("seen"))
	require.NotContains(t, u.read("seen"), modelKey)
}
