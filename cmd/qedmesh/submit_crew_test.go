package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// tokenMark is in every token that the local GitHub issues.
const tokenMark = "ghp_secret"

// crew is contributors with a fork each, and the GitHub between them.
type crew struct {
	*githubtest.Server
	t     *testing.T
	users map[string]*user
	args  map[string][]string

	mutex   sync.Mutex
	running map[string]*process
	killed  map[string]bool
	all     []*process
	faults  map[string]bool // those still to be dealt
}

func newCrew(t *testing.T, files map[string]string, names ...string) *crew {
	files["lean-toolchain"], files[".gitignore"] = "leanprover/lean4:v"+toolchain.Default+"\n", ".lake/\nlake-manifest.json\n"
	c := &crew{
		Server: githubtest.New(t, files), t: t, users: map[string]*user{}, args: map[string][]string{},
		running: map[string]*process{}, killed: map[string]bool{}, faults: map[string]bool{},
	}
	for _, name := range names {
		clone, env := c.Fork(name)
		u := userIn(t, clone.Dir)
		u.env = append(u.env, "HOME="+u.home)
		for variable, value := range env {
			u.env = append(u.env, variable+"="+value)
		}
		c.users[name] = u
	}
	return c
}

// start runs a contributor's node, which is started again whenever a fault kills it.
func (c *crew) start(name string, args ...string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.args[name], c.killed[name] = args, false
	c.running[name] = c.users[name].start(append([]string{"run", "--submit", "--agent-id", name, "--workers", "1", "--follow-interval", "1s"}, args...)...)
	c.all = append(c.all, c.running[name])
}

func (c *crew) process(name string) (p *process, killed bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.running[name], c.killed[name]
}

func (c *crew) kill(name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.running[name].kill()
	c.killed[name] = true
}

// until keeps the nodes running until done.
func (c *crew) until(what string, done func() bool) {
	c.t.Helper()
	c.Await(what, func() bool {
		for name, args := range maps.Clone(c.args) {
			if p, killed := c.process(name); killed {
				c.start(name, args...)
			} else {
				c.requireAlive(name, p)
			}
		}
		return done()
	})
}

func (c *crew) requireAlive(name string, p *process) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	p.update(func() {
		if p.ended && !c.killed[name] {
			require.FailNow(c.t, name+" ended", "%v\n%s", p.events, &p.stderr)
		}
	})
}

func (c *crew) plan(faults ...string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, fault := range faults {
		c.faults[fault] = true
	}
}

// deal reports whether a fault is planned, which it then no longer is.
func (c *crew) deal(fault string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	planned := c.faults[fault]
	if planned {
		c.t.Log("dealt:", fault)
	}
	delete(c.faults, fault)
	return planned
}

func (c *crew) undealt() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Sorted(maps.Keys(c.faults))
}

// callOf names the outside call that a request belongs to.
func callOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch last := path.Base(r.URL.Path); {
	case last == "git-receive-pack" && bytes.Contains(body, []byte(" "+strings.Repeat("0", 40)+" ")):
		return "delete"
	case last == "git-receive-pack" && bytes.Contains(body, []byte(strings.Repeat("0", 40)+" ")):
		return "push"
	case last == "git-receive-pack":
		return "rebase"
	case last == "git-upload-pack" && bytes.Contains(body, []byte("command=fetch")):
		return "fetch"
	case last == "pulls" && r.Method == http.MethodPost:
		return "create"
	case r.Method == http.MethodPatch && bytes.Contains(body, []byte(`"state":"closed"`)):
		return "close"
	case r.Method == http.MethodPatch:
		return "edit"
	default:
		return last
	}
}

// unanswered lets a request take effect, and hangs up.
func unanswered(serve func(http.ResponseWriter)) {
	serve(httptest.NewRecorder())
	panic(http.ErrAbortHandler)
}

// tokenLeaks lists the node's processes that show a token: in a command line or, git apart, in their environment.
func tokenLeaks(pid int32) (found []string) {
	parent, err := ps.NewProcess(pid)
	if err != nil {
		return nil // it has ended
	}
	children, _ := parent.Children()
	for _, child := range children {
		line, _ := child.Cmdline()
		environment, _ := child.Environ()
		lean := strings.Contains(line, "lean") || strings.Contains(line, "lake")
		if strings.Contains(line, tokenMark) || lean && !strings.HasPrefix(line, "git ") && strings.Contains(fmt.Sprint(environment), tokenMark) {
			found = append(found, line)
		}
		found = append(found, tokenLeaks(child.Pid)...)
	}
	return found
}

// stop ends the nodes, and requires that no token reached their output or their
// disks, which hold all that peers sent them, and that the clones are untouched.
func (c *crew) stop() {
	c.t.Helper()
	for name := range c.args {
		p, _ := c.process(name)
		p.interrupt()
	}
	for _, p := range c.all {
		require.NotContains(c.t, fmt.Sprint(p.events, &p.stderr), tokenMark)
	}
	for _, u := range c.users {
		require.Empty(c.t, u.git("status", "--porcelain", "--ignored"))
		for _, dir := range []string{u.home, u.dir} {
			require.NoError(c.t, filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.Type().IsRegular() {
					return err
				}
				content, err := os.ReadFile(file)
				require.False(c.t, bytes.Contains(content, []byte(tokenMark)), file)
				return err
			}))
		}
	}
}
