//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

const (
	arrivalInterval = time.Minute
	// reviewTime is how long a branch waits, so that proofs must outlive faults before they merge.
	reviewTime = 90 * time.Second
	// keptFiles keeps the project at one size, so that what grows is the nodes' own.
	keptFiles = 8
	easyEach  = 6
)

var gitIdentity = []string{
	"GIT_CONFIG_GLOBAL=/dev/null",
	"GIT_AUTHOR_NAME=Soak", "GIT_AUTHOR_EMAIL=soak@example.invalid",
	"GIT_COMMITTER_NAME=Soak", "GIT_COMMITTER_EMAIL=soak@example.invalid",
}

// upstream is a repository and its maintainer, who adds goals and merges branches.
type upstream struct {
	url, clone    string
	files, oldest int // numbers of the next file to add, and to delete
	merges        atomic.Int64
}

func newUpstream(dir string) *upstream {
	u := &upstream{url: filepath.Join(dir, "upstream.git"), clone: filepath.Join(dir, "maintainer")}
	must.Do(fsutil.WriteFiles(u.clone, map[string]string{
		"lakefile.toml":  "name = \"work\"\ndefaultTargets = [\"Work\"]\n\n[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n",
		"lean-toolchain": "leanprover/lean4:v" + toolchain.Default + "\n",
		".gitignore":     ".lake/\nlake-manifest.json\n",
		"Work/Base.lean": "def double (n : Nat) : Nat := n + n\n",
	}))
	must.Get(u.git("init", "-q", "--bare", "-b", "main", u.url))
	must.Get(u.git("init", "-q", "-b", "main"))
	must.Get(u.git("remote", "add", "origin", u.url))
	u.publish("Start")
	return u
}

func (u *upstream) git(args ...string) (string, error) {
	command := exec.Command("git", args...)
	command.Dir, command.Env = u.clone, append(os.Environ(), gitIdentity...)
	return run(command)
}

func (u *upstream) publish(message string) {
	must.Get(u.git("add", "-A"))
	must.Get(u.git("commit", "-q", "-m", message))
	must.Get(u.git("push", "-q", "origin", "main"))
}

// advance merges what has waited long enough, adds a file of goals, and deletes old ones.
func (u *upstream) advance() {
	u.merge()
	must.Do(os.WriteFile(u.path(u.files), []byte(goalsOf(u.files)), 0o600))
	for u.files++; u.files-u.oldest > keptFiles; u.oldest++ {
		if strings.Contains(string(must.Get(os.ReadFile(u.path(u.oldest)))), easyHole) {
			break // a goal stays until it has merged
		}
		must.Do(os.Remove(u.path(u.oldest)))
	}
	u.publish("Add goals")
}

func (u *upstream) path(file int) string {
	return filepath.Join(u.clone, "Work", fmt.Sprintf("Part%d.lean", file))
}

// easyHole ends each goal that the nodes must prove.
const easyHole = "sorry -- easy"

// goalsOf writes a file of easy goals. Some files also have one that is false or out of reach.
func goalsOf(file int) string {
	var text strings.Builder
	text.WriteString("import Work.Base\n\n")
	for i := range easyEach {
		n := file*easyEach + i
		fmt.Fprintf(&text, "theorem easy%d (a b : Nat) (h : a + %[1]d < b) : double a < double b := by\n  %s\n\n", n, easyHole)
	}
	switch file % 6 {
	case 2:
		fmt.Fprintf(&text, "theorem wrong%d (a : Nat) : double a < a + 3 := by\n  sorry\n", file)
	case 5:
		fmt.Fprintf(&text, "theorem hard%d (a b c : Nat) (h : 0 < a * b) : a ^ %[2]d + b ^ %[2]d ≠ c ^ %[2]d := by\n  sorry\n", file, file%7+3)
	}
	return text.String()
}

// easyGoals lists the ids of all that have arrived.
func (u *upstream) easyGoals() (ids []string) {
	for n := range u.files * easyEach {
		ids = append(ids, fmt.Sprintf("Work.Part%d:easy%d", n/easyEach, n))
	}
	return ids
}

func (u *upstream) merge() {
	must.Get(u.git("fetch", "-q", "--prune", "origin"))
	branches := must.Get(u.git("for-each-ref", "--no-merged=main", "--format=%(committerdate:unix) %(refname)", "refs/remotes/origin/qedmesh"))
	for line := range strings.Lines(branches) {
		date, branch, _ := strings.Cut(strings.TrimSpace(line), " ")
		if seconds, _ := strconv.ParseInt(date, 10, 64); time.Since(time.Unix(seconds, 0)) < reviewTime {
			continue
		}
		if _, err := u.git("merge", "-q", "--no-edit", branch); err == nil {
			u.merges.Add(1)
			continue
		}
		log.Println(branch, "conflicts, and is left to its node")
		must.Get(u.git("merge", "--abort"))
	}
}
