package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
)

func (u *user) offers(words ...string) (offers []string) {
	u.t.Helper()
	for line := range strings.Lines(u.run(append([]string{"completion", "offer", "--"}, words...)...).must().stdout) {
		word, _, _ := strings.Cut(line, "\t")
		offers = append(offers, word)
	}
	return offers
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": "theorem one' : 1 = 1 := sorry\ntheorem two : 2 = 2 := sorry\n"})
	require.Empty(t, u.offers("show", ""))
	require.NoDirExists(t, filepath.Join(u.dir, ".lake"), "a key press builds no project that the user has not")
	u.run("goals").must()

	for line, want := range map[string][]string{
		"appl":                         {"apply"},
		"lease --json ren":             {"renew"},
		"run --until":                  {"--until-idle"},
		"service unin":                 {"uninstall"},
		"show Work.A:t":                {"Work.A:two"},
		"run --goal=Work.A:t":          {"--goal=Work.A:two"},
		"lease acquire --note x Wo":    {"Work.A:one'", "Work.A:two"},
		"show --repo nowhere Work.A:t": nil,
		"run --data Wo":                nil,
		"check Wo":                     nil,
	} {
		require.ElementsMatch(t, want, u.offers(strings.Fields(line)...), line)
	}

	// Each real shell completes a line up to a quote that it must escape, and runs it.
	u.putOnPath()
	u.env = append(u.env, "HOME="+u.home, "TERM=xterm")
	for _, shell := range []struct {
		start []string
		setup string
	}{
		{[]string{"bash", "--norc"}, `eval "$(qedmesh completion bash)"`},
		{[]string{"zsh", "-f"}, `autoload compinit; compinit -D -u; eval "$(qedmesh completion zsh)"`},
	} {
		t.Run(shell.start[0], func(t *testing.T) {
			need.Program(t, shell.start[0])
			u := u.during(t)
			screen := u.atTerminal(u.command(shell.start...))
			screen.press(shell.setup + "; echo ready$((1+1))\n")
			screen.await(regexp.MustCompile("ready2"))
			screen.press("qedmesh sho\tWork.A:o\t--js\t\n")
			screen.await(regexp.MustCompile(`"id":"Work.A:one'"`))
		})
	}
	t.Run("fish", func(t *testing.T) {
		u := u.during(t)
		fish := u.command(need.Program(t, "fish"), "--no-config", "-c", "qedmesh completion fish | source; complete -C 'qedmesh show Work.A:t'; complete -C 'qedmesh check lakef'")
		require.Equal(t, "Work.A:two\topen\nlakefile.toml\n", u.finish(fish).must().stdout)
	})
	u.run("completion", "csh").fails(2, "bash, zsh or fish")
}
