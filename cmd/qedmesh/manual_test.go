package main

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/node"
)

// eachCommand visits every command and subcommand that the help lists.
func eachCommand(all []*cli.Command, parent string, visit func(name string, command *cli.Command)) {
	for _, command := range all {
		if name := strings.TrimSpace(parent + " " + command.Name); !command.Hidden {
			visit(name, command)
			eachCommand(command.Subcommands, name, visit)
		}
	}
}

// parse reads arguments as the program does, and returns the command that would run.
func parse(args []string) (chosen string, err error) {
	all := commands()
	prepare(all)
	eachCommand(all, "", func(name string, command *cli.Command) {
		command.Before = nil // it reads the settings of whoever runs the test
		command.Action = func(c *cli.Context) error {
			chosen = name
			if command.ArgsUsage == "" && c.Args().Present() {
				return fmt.Errorf("%s takes no argument %q", name, c.Args().First())
			}
			return nil
		}
	})
	app := &cli.App{Commands: all, Action: listCommands, Version: version(), Writer: io.Discard, ErrWriter: io.Discard, ExitErrHandler: func(*cli.Context, error) {}}
	return chosen, app.Run(flagsFirst(all, append([]string{"qedmesh"}, args...)))
}

// commandsIn returns the commands that a line of shell would run.
func commandsIn(line string) (chosen []string, err error) {
	calls, err := callsIn(line)
	for _, args := range calls {
		name, err := parse(args)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, name)
	}
	return chosen, err
}

func TestALineThatTheProgramWouldRefuseIsCaught(t *testing.T) {
	chosen, err := commandsIn(`A=b qedmesh goals --json | jq . && echo "$(bin/qedmesh lease key)" # qedmesh nonsense`)
	require.NoError(t, err)
	require.Equal(t, []string{"goals", "lease key"}, chosen)
	for _, line := range []string{"qedmesh disprove", "qedmesh run --until-done", "qedmesh lease take G", "qedmesh run --workers many", "qedmesh show 'G"} {
		_, err := commandsIn(line)
		require.Error(t, err, line)
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	eachCommand(commands(), "", func(name string, command *cli.Command) {
		assert.NotEmpty(t, command.Usage, name)
		var shown []string
		for _, line := range examplesOf(command) {
			chosen, err := commandsIn(line)
			assert.NoError(t, err, line)
			shown = append(shown, chosen...)
		}
		assert.True(t, slices.ContainsFunc(shown, func(other string) bool { return strings.HasPrefix(other, name) }), "%s has no example", name)
	})
}

func TestEveryCommandInTheManualParses(t *testing.T) {
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			for _, line := range b.commandLines(t) {
				_, err := commandsIn(line)
				assert.NoError(t, err, "%s: %s", p.path, line)
			}
		}
		for _, span := range p.spans {
			// Prose may name a flag without its value, or sketch the arguments.
			if _, err := commandsIn(span); err != nil && !strings.ContainsAny(span, "[|…") {
				assert.Regexp(t, "flag needs an argument|invalid value \"[A-Z]+\"", err, "%s: %s", p.path, span)
			}
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages, linked := readManual(t), map[string]bool{"README.md": true}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = path.Join(path.Dir(p.path), file)
			}
			linked[target] = linked[target] || p.path == indexOf(target)
			_, err := os.Stat(filepath.Join(repoRoot, target))
			assert.NoError(t, err, "%s links to %s", p.path, link)
			if at := slices.IndexFunc(pages, func(other page) bool { return other.path == target }); at >= 0 && anchor != "" {
				assert.Contains(t, pages[at].anchors, anchor, "%s links to %s", p.path, link)
			}
		}
	}
	for _, p := range pages {
		assert.True(t, linked[p.path], "%s does not link to %s", indexOf(p.path), p.path)
	}
}

// indexOf returns the page that must link to a page.
func indexOf(page string) string {
	const architecture = "docs/internals/architecture.md"
	if path.Dir(page) == path.Dir(architecture) && page != architecture {
		return architecture
	}
	return "README.md"
}

func TestEveryManifestInTheManualParses(t *testing.T) {
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			if b.language == "toml" && regexp.MustCompile(`(?m)^\[+(mesh|anchors|leases|proofs)]`).MatchString(b.text) {
				_, err := manifest.Parse([]byte(b.text))
				assert.NoError(t, err, p.path)
			}
		}
	}
}

func TestEveryWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	actionlint, u := need.Program(t, "actionlint"), userIn(t, t.TempDir())
	workflows, err := filepath.Abs(filepath.Join(repoRoot, ".github/workflows"))
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(workflows, "*.yml"))
	require.NoError(t, err)
	own := len(files)
	for _, p := range readManual(t) {
		for i, b := range p.blocks {
			if name := fmt.Sprintf("%s-%d.yml", path.Base(p.path), i); b.language == "yaml" && strings.Contains(b.text, "\njobs:") {
				u.write(name, b.text)
				files = append(files, name)
			}
		}
	}
	require.Positive(t, own)
	require.Greater(t, len(files), own)
	u.finish(u.command(append([]string{actionlint}, files...)...)).must()
}

// manualProject has the goals that the manual's examples name.
var manualProject = map[string]string{
	"lakefile.toml":     "name = \"project\"\ndefaultTargets = [\"Project\"]\n\n[[lean_lib]]\nname = \"Project\"\nglobs = [\"Project.+\"]\n",
	"Project/Hard.lean": "theorem bound (n : Nat) : n < n + 1 := by\n  sorry\n",
}

// TestTheManualsCommandsRun types each page's marked blocks, in order, in clones
// of a small project. A namespace with only loopback keeps them off the network.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for _, p := range readManual(t) {
		if blocks := slices.DeleteFunc(p.blocks, func(b codeBlock) bool { return !b.runs }); len(blocks) > 0 {
			t.Run(p.path, func(t *testing.T) {
				t.Parallel()
				r := &reading{t: t, machine: newNetns(t), upstream: newUser(t, manualProject), users: map[string]*user{}}
				for _, b := range blocks {
					for _, line := range b.commandLines(t) {
						r.enter(r.user(b.who), line)
					}
				}
				for _, running := range slices.Backward(r.nodes) {
					running.interrupt()
				}
			})
		}
	}
}

// reading is the people who follow one page.
type reading struct {
	t        *testing.T
	machine  netns
	upstream *user
	users    map[string]*user
	invite   string // the last that was printed, for the word INVITE
	nodes    []*process
}

func (r *reading) user(name string) *user {
	if r.users[name] == nil {
		u := r.machine.seat(r.upstream.fork())
		u.putOnPath()
		u.env = append(u.env, "QEDMESH_YES=true", "QEDMESH_WORKERS=1")
		r.users[name] = u
	}
	return r.users[name]
}

// putOnPath lets the user's shell find qedmesh.
func (u *user) putOnPath() {
	self, err := os.Executable()
	require.NoError(u.t, err)
	require.NoError(u.t, os.Symlink(self, filepath.Join(u.home, "qedmesh")))
	u.env = append(u.env, "PATH="+u.home+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// enter requires that a line succeeds. One that starts a node is left running, as in a terminal of its own.
func (r *reading) enter(u *user, line string) {
	r.t.Log(line)
	line = strings.ReplaceAll(line, "INVITE", r.invite)
	calls, err := callsIn(line)
	require.NoError(r.t, err)
	if len(calls) == 1 && staysUp(calls[0]) {
		running := u.start(calls[0]...)
		running.await(daemon.NoticeDashboard, 1)
		r.nodes = append(r.nodes, running)
		if r.invite != "" && strings.Contains(line, r.invite) {
			running.await(node.NoticeJoined, 1)
		}
		return
	}
	bash := need.Program(r.t, "bash")
	output := u.finish(u.command(append(u.wrap, bash, "-e", "-o", "pipefail", "-c", line)...)).must().stdout
	if invite := regexp.MustCompile(`qedmesh1-\w+`).FindString(output); invite != "" {
		r.invite = invite
	}
}

func staysUp(args []string) bool {
	serves := args[0] == "run" || args[0] == "join" || args[0] == "anchor" && (len(args) == 1 || strings.HasPrefix(args[1], "-"))
	return serves && !slices.Contains(args, "--until-idle")
}
