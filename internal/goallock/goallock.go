// Package goallock owns the lock that keeps two provers on one machine off the
// same goal. It is the lock of unsorry's bash agent: a folder that holds its
// owner's process id.
package goallock

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/qedmesh/qedmesh/crdt"
)

// ErrHeld says that another prover is working on the goal.
var ErrHeld = errors.New("another prover on this machine holds the goal")

const (
	pidFile = "pid"
	// heldFile is flocked by a qedmesh owner. That ends exactly when the owner
	// does, even if its process id is reused or belongs to a container.
	heldFile = "held"
	// clockSlack allows for how roughly a process's start time is known.
	clockSlack = 5 * time.Second
)

// Locks is the goal locks of one repository.
type Locks struct {
	dir  string
	name func(crdt.Subject) string
}

// ForUnsorry returns the locks that the bash agent also takes. If dir is empty,
// they are in the agent's usual folder. isID tells the goals that the agent knows from others.
func ForUnsorry(dir string, isID func(string) bool) (Locks, error) {
	home, err := os.UserHomeDir()
	if err != nil && dir == "" {
		return Locks{}, err
	}
	return Locks{cmp.Or(dir, filepath.Join(home, ".unsorry", "goal-locks")), func(goal crdt.Subject) string {
		if isID(string(goal.Task)) {
			return string(goal.Task)
		}
		return digest("", goal)
	}}, nil
}

// ForLake returns the locks of the Lake project that repository names, in any
// way on which its nodes agree. If dir is empty, they are in the user's cache.
func ForLake(dir, repository string) (Locks, error) {
	cache, err := os.UserCacheDir()
	if err != nil && dir == "" {
		return Locks{}, err
	}
	return Locks{cmp.Or(dir, filepath.Join(cache, "qedmesh", "goal-locks")), func(goal crdt.Subject) string {
		return digest(repository, goal)
	}}, nil
}

func digest(repository string, goal crdt.Subject) string {
	sum := crdt.Sum(fmt.Appendf(nil, "%q %q %s", repository, goal.Task, goal.Binding))
	return hex.EncodeToString(sum[:16])
}

// Take locks a goal until release is called or the process ends. It does not
// wait: it returns ErrHeld. Any other error means that the folder cannot be
// used. Since the lock only saves work, the caller may then go on without it.
func (l Locks) Take(goal crdt.Subject) (release func(), err error) {
	if err := os.MkdirAll(l.dir, 0o777); err != nil {
		return nil, err
	}
	// Without this, two nodes could both find a lock stale, and the slower
	// would remove the one that the faster had just made.
	guard := flock.New(l.dir, flock.SetFlag(os.O_RDONLY))
	if err := guard.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = guard.Unlock() }()

	path := filepath.Join(l.dir, "goal-"+l.name(goal)+".lock")
	if live(path) {
		return nil, ErrHeld
	}
	if err := discard(path); err != nil {
		return nil, err
	}
	held, err := create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		if pid, _ := owner(path); int(pid) == os.Getpid() {
			_ = discard(path) // one that stays is stale once it is unlocked
		}
		_ = held.Unlock()
	}, nil
}

// create makes a lock under another name and renames it into place, since the bash agent takes a folder without a process id
// for stale.
func create(path string) (*flock.Flock, error) {
	draft := scratchName(path, "new")
	if err := os.Mkdir(draft, 0o777); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(draft) }()

	held := flock.New(filepath.Join(draft, heldFile), flock.SetPermissions(0o666))
	// The bash agent reads a start time in its own time zone, and a bare id in any.
	err := errors.Join(held.Lock(), os.WriteFile(filepath.Join(draft, pidFile), fmt.Appendln(nil, os.Getpid()), 0o666))
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err == nil {
		return held, nil
	}
	_ = held.Unlock()
	if errors.Is(err, fs.ErrExist) {
		return nil, ErrHeld
	}
	return nil, err
}

func discard(path string) error {
	aside := scratchName(path, "stale")
	if err := os.Rename(path, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(aside)
}

func scratchName(path, purpose string) string {
	return fmt.Sprintf("%s.%s.%d.%d", path, purpose, os.Getpid(), time.Now().UnixNano())
}

// live reports whether there is a lock at path whose owner still runs.
func live(path string) bool {
	held := flock.New(filepath.Join(path, heldFile), flock.SetFlag(os.O_RDONLY))
	if free, err := held.TryLock(); err == nil {
		_ = held.Unlock()
		return !free
	}
	pid, since := owner(path)
	if pid <= 0 {
		return false
	}
	running, err := process.NewProcess(pid)
	if err != nil {
		return false
	}
	// A process that is younger than the lock has only inherited the number.
	started, err := running.CreateTime()
	return err != nil || time.UnixMilli(started).Before(since.Add(clockSlack))
}

// owner returns the process id in a lock, or zero, and when it was written.
func owner(path string) (pid int32, since time.Time) {
	name := filepath.Join(path, pidFile)
	token, _ := os.ReadFile(name)
	info, err := os.Stat(name)
	if err != nil {
		return 0, time.Time{}
	}
	number, _, _ := strings.Cut(strings.TrimSpace(string(token)), " ")
	parsed, _ := strconv.ParseInt(number, 10, 32)
	return int32(parsed), info.ModTime()
}
