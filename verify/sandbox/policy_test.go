package sandbox

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func runConfined(t *testing.T, c Command, permissions Permissions) (string, error) {
	t.Helper()
	require.NoError(t, Available())
	c.Permissions = &permissions
	output, err := new(Supervisor).Run(t.Context(), c, Limits{})
	return string(output.Stdout) + string(output.Stderr), err
}

func TestPolicyConfinesFiles(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"projet été", "scratch/sub", "home"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(root, dir, "file"), []byte("kept"), 0o600))
	}
	require.NoError(t, os.Symlink(root+"/home/file", root+"/projet été/link"))
	permissions := Permissions{Read: []string{root + "/projet été", root + "/absent", ""}, Write: []string{root + "/scratch"}}

	for script, allowed := range map[string]bool{
		`cat "projet été/file"`:                 true,
		`echo new > scratch/new`:                true,
		`mv scratch/sub/file scratch/moved`:     true,
		`echo lost > "projet été/file"`:         false,
		`echo new > "projet été/new"`:           false,
		`rm "projet été/file"`:                  false,
		`ln "projet été/file" scratch/hardlink`: false,
		`cat home/file`:                         false,
		`ls home`:                               false,
		`cat "projet été/link"`:                 false,
		`cat /proc/$PPID/environ`:               false,
	} {
		c := shell(script)
		c.Dir = root
		said, err := runConfined(t, c, permissions)
		require.Equal(t, allowed, err == nil, "%s: %s", script, said)
	}
	content, err := os.ReadFile(root + "/projet été/file")
	require.NoError(t, err)
	require.Equal(t, "kept", string(content))
}

// A worker's CPU time is read from the process that was started.
func TestAProgramWithAScratchFolderIsOurOwnChild(t *testing.T) {
	dir := t.TempDir()
	said, err := runConfined(t, shell(`echo $PPID > "$0/a" && mv "$0/a" "$0/b" && cat "$0/b"`, dir), Permissions{Scratch: []string{dir}})
	require.NoError(t, err, said)
	require.Equal(t, fmt.Sprintln(os.Getpid()), said)
}

func TestEnvironmentIsNotInherited(t *testing.T) {
	t.Setenv("API_KEY", "made-up")
	said, err := runConfined(t, Command{Path: "/usr/bin/env"}, Permissions{})
	require.NoError(t, err)
	require.Empty(t, said)
}

func TestPolicyClosesSockets(t *testing.T) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = tcp.Close() }()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = udp.Close() }()
	dir := t.TempDir()
	unix, err := net.Listen("unix", dir+"/s")
	require.NoError(t, err)
	defer func() { _ = unix.Close() }()

	for _, address := range []net.Addr{tcp.Addr(), udp.LocalAddr(), unix.Addr()} {
		c := helper(t, "dial", address.Network(), address.String())
		_, err := new(Supervisor).Run(t.Context(), c, Limits{})
		require.NoError(t, err, "unconfined")
		said, err := runConfined(t, c, Permissions{Read: []string{c.Path, dir}})
		require.Error(t, err)
		require.Regexp(t, "permission denied|not permitted", said)
		said, err = runConfined(t, c, Permissions{Read: []string{c.Path, dir}, Network: true})
		require.Equal(t, address.Network() != "unix", err == nil, said)
	}
}

func TestMissingProgramIsAnErrorOfStart(t *testing.T) {
	_, err := runConfined(t, Command{Path: t.TempDir() + "/absent"}, Permissions{})
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestSourcesAreReadWithoutTheirSecrets(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	files := map[string]bool{
		"repo/A.lean": true, "repo/src/B.lean": true, "repo/.lake/build/A.olean": true, "repo/.lake/packages/p/P.lean": true,
		"repo/data/checkout/C.lean": true, "repo/data/key": false, "repo/.git/config": false, "repo/src/.env": false,
		"repo/.lake/packages/p/.git/config": false, "letters/file": false,
	}
	for name := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), nil, 0o600))
	}
	require.NoError(t, os.Symlink(home+"/letters", home+"/repo/link"))
	files["repo/link/file"] = false
	permissions := Permissions{Sources: []string{home, home + "/repo", home + "/repo/data/checkout"}, Private: []string{home + "/repo/data"}}
	for name, allowed := range files {
		said, err := runConfined(t, shell("ls "+home+"/repo/src && cat "+filepath.Join(home, name)), permissions)
		require.Equal(t, allowed, err == nil, "%s: %s", name, said)
	}
}
