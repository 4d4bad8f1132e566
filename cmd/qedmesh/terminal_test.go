package main

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/statefile"
)

// terminal is a command as a person sees it.
type terminal struct {
	t       testing.TB
	command *exec.Cmd
	tty     *os.File
	shown   []byte
}

func (u *user) atTerminal(command *exec.Cmd) *terminal {
	u.t.Helper()
	tty, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 200})
	require.NoError(u.t, err)
	u.t.Cleanup(func() {
		_ = tty.Close()
		_ = command.Wait() // the test's end has killed it
	})
	return &terminal{t: u.t, command: command, tty: tty}
}

func (s *terminal) press(keys string) {
	_, err := s.tty.WriteString(keys)
	require.NoError(s.t, err)
}

func (s *terminal) await(wanted *regexp.Regexp) {
	s.t.Helper()
	for chunk := make([]byte, 4096); !wanted.Match(s.shown); {
		n, err := s.tty.Read(chunk)
		s.shown = append(s.shown, chunk[:n]...)
		require.NoError(s.t, err, "wanted %v in %q", wanted, s.shown)
	}
}

// end returns all that was shown, and the exit status.
func (s *terminal) end() (string, int) {
	rest, _ := io.ReadAll(s.tty) // Linux reports the far end's closing as an error
	_ = s.command.Wait()         // the status is read from ProcessState
	return string(s.shown) + string(rest), s.command.ProcessState.ExitCode()
}

func TestOutputIsPlainUnlessAPersonWantsOtherwise(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": fileOfGoals("a", 1)})
	u.env = append(u.env, "TERM=xterm", "NO_COLOR=")
	live, _ := u.atTerminal(u.program("run", "--until-idle")).end()
	require.Contains(t, live, eraseLine)
	require.NotContains(t, u.run("run", "--until-idle").must().stdout, "\x1b")
	u.env = append(u.env, "NO_COLOR=1")
	plain, _ := u.atTerminal(u.program("run", "--until-idle")).end()
	require.Contains(t, plain, "Proved 1 of 1 goal.")
	require.NotContains(t, plain, "\x1b")

	log, err := os.ReadFile(filepath.Join(u.status().Data, "logs/node.log"))
	require.NoError(t, err)
	require.Contains(t, string(log), `"msg":"proved"`)
	require.Contains(t, string(log), `"msg":"dashboard"`)
	require.NotContains(t, string(log), "#", "the dashboard's token stays out of the log")
	u.run("run", "--log-level", "loud").fails(2, "debug, info, warn, error or off")
}

func TestLeaveAsksAPersonFirst(t *testing.T) {
	t.Parallel()
	u, data := userIn(t, t.TempDir()), t.TempDir()
	require.NoError(t, statefile.Save(filepath.Join(data, "joined.json"), json.RawMessage(`{"url": "https://example.org/project"}`)))
	leave := func(answer string) int {
		screen := u.atTerminal(u.program("leave", "--data", data))
		screen.await(regexp.MustCompile(`(?s)example.org/project deletes.*` + regexp.QuoteMeta(data) + `.*Leave\?`))
		screen.press(answer + "\n")
		_, status := screen.end()
		return status
	}
	require.Equal(t, 1, leave(""))
	require.DirExists(t, data)
	require.Zero(t, leave("y"))
	require.NoDirExists(t, data)
}

func TestInitAndVersion(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": ""})
	created := decode[fileReport](u.run("init", "--repo", "Work", "--json"))
	require.Equal(t, filepath.Join(u.dir, "qedmesh.toml"), created.File)
	u.run("init").fails(1, "was left as it is")

	report := decode[versionReport](u.run("version", "--json"))
	require.NotEmpty(t, report.Version)
	require.Contains(t, u.run("--version").must().stdout, report.Version)
}

func TestAPersonsFirstRunSaysWhatIsNotSetUp(t *testing.T) {
	t.Parallel()
	u := newUser(t, unsorryFiles(nil))
	require.NotContains(t, u.run("run", "--until-idle", "--json").must().stdout, "tactics only")
	require.Regexp(t, `(?s)Lean's own tactics only.*no mesh.*--listen.*--invite`, u.run("run", "--until-idle").must().stderr)
	require.NotContains(t, u.run("run", "--until-idle").must().stderr, "tactics only")
}
