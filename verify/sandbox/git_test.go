package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABuildRunsGit(t *testing.T) {
	require.NoError(t, GitAvailable())
	c := shell(`git init -q && git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m a && git diff --exit-code HEAD`)
	c.Dir, c.Env = t.TempDir(), append(c.Env, "GIT_CONFIG_NOSYSTEM=1")
	said, err := runConfined(t, c, Permissions{Write: []string{c.Dir}})
	require.NoError(t, err, said)
}

func TestAGitInTheUsersHomeIsUsedWithoutTheRestOfIt(t *testing.T) {
	home := realPaths([]string{t.TempDir()})[0]
	for name, content := range map[string]string{"bin/git": "#!/bin/sh\necho mine\n", "lib/notes": "private"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o700))
	}
	t.Setenv("PATH", home+"/bin")
	git, err := findGit()
	require.NoError(t, err)
	c := shell(`git && ! cat "$0" 2>/dev/null`, home+"/lib/notes")
	c.Permissions = &Permissions{}
	said, err := new(Supervisor).Run(t.Context(), git.addTo(c), Limits{})
	require.NoError(t, err)
	require.Equal(t, "mine\n", string(said.Stdout))

	// A version manager's wrapper needs more of the user's files than a build may read.
	require.NoError(t, os.WriteFile(home+"/bin/git", []byte("#!/bin/sh\n. "+home+"/lib/notes\n"), 0o700))
	other, _ := findGit() // the system may have none
	require.NotEqual(t, git, other)
}
