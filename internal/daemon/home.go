package daemon

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
)

// home is a node's data directory, and who the node is.
type home struct {
	dir        string
	key        ed25519.PrivateKey
	formerKeys []crdt.Key
	agent      string
	owner      repository.Identity
	// replaced delivers the error that stops the node when its folder holds another repository.
	replaced chan error
}

const storeFolder = "store"

// errRunning is the error for a data directory that a running node holds.
var errRunning = errors.New("a node is already running")

// homes is the folder of the default data directories.
func homes() string { return filepath.Join(xdg.DataHome, "qedmesh") }

// DataDir returns the data directory that the options mean. By default each
// project has one of its own, outside its working tree.
func (o Options) DataDir() (string, error) {
	if o.Data != "" {
		return o.givenDataDir()
	}
	found, err := locate(o.Repo)
	if err != nil {
		return "", err
	}
	if found.joined != nil {
		return found.joined.Dir, nil
	}
	return ownDataDir(found)
}

// ownDataDir returns the project's default data directory. One path may have held
// several repositories, and each keeps its own, under the same name with a number.
func ownDataDir(p repo) (string, error) {
	first := defaultDataDir(p)
	entries, _ := os.ReadDir(homes()) // absent means none
	taken := map[string]bool{}
	for _, entry := range entries {
		dir := filepath.Join(homes(), entry.Name())
		if number, alike := strings.CutPrefix(dir, first); !alike || strings.Trim(number, "-0123456789") != "" {
			continue
		}
		if ours, err := belongs(context.Background(), dir, p); ours || err != nil {
			return dir, err
		}
		taken[dir] = true
	}
	dir := first
	for n := 2; taken[dir]; n++ {
		dir = fmt.Sprintf("%s-%d", first, n)
	}
	return dir, nil
}

func defaultDataDir(p repo) string {
	path := crdt.Sum([]byte(p.dir))
	return filepath.Join(homes(), filepath.Base(p.dir)+"-"+hex.EncodeToString(path[:4]))
}

// givenDataDir returns --data, unless --repo names a project that it does not belong to.
func (o Options) givenDataDir() (string, error) {
	dir, err := filepath.Abs(o.Data)
	if err != nil || o.Repo == "" {
		return dir, err
	}
	found, err := locate(o.Repo)
	if err != nil {
		return dir, nil //nolint:nilerr // a command that needs the project says so
	}
	return dir, requireOwner(context.Background(), dir, found)
}

// whereabouts returns a node's data directory and project, without taking either.
func (o Options) whereabouts() (data, dir string, err error) {
	if data, err = o.DataDir(); err != nil {
		return "", "", err
	}
	saved, err := readIdentity(data)
	if err != nil {
		return "", "", err
	}
	found, err := locate(cmp.Or(o.Repo, saved.Project, "."))
	return data, found.dir, err
}

// openHome finds the project, takes its data directory, and settles who we are.
func (d *Daemon) openHome(ctx context.Context) (err error) {
	if d.home.dir, err = d.options.DataDir(); err != nil {
		return err
	}
	saved, err := readIdentity(d.home.dir)
	if err != nil {
		return err
	}
	joined, err := join.Open(d.home.dir)
	if err != nil {
		return err
	} else if joined != nil {
		saved.Project = joined.LakeDir() // it may never have run, or have been moved
	}
	if d.project, err = locate(cmp.Or(d.options.Repo, saved.Project)); err != nil {
		return err
	}
	if err := requireOwner(ctx, d.home.dir, d.project); err != nil {
		return err
	}
	if d.store, err = takeStore(ctx, d.home.dir, d.note); err != nil {
		return err
	}
	d.onClose(d.store.Close)
	// Whoever held the directory may have made the identity meanwhile.
	if saved, err = readIdentity(d.home.dir); err != nil {
		return err
	}
	if saved.Version == 0 && d.options.Data == "" {
		d.noteMove()
	}
	d.home.replaced = make(chan error, 1)
	if err := d.saveOwner(ctx); err != nil {
		return err
	}
	return d.settleIdentity(saved)
}

// noteMove names the data directory of a project that may have become this one: it
// has gone, and had this name or this parent. Only the user can tell, and a wrong
// guess would put the project into another's mesh.
func (d *Daemon) noteMove() {
	if first := defaultDataDir(d.project); d.project.joined == nil && first != d.home.dir {
		d.note(fmt.Sprintf("another repository used to be here, so this one starts with a key of its own and in no mesh; if it is the same project, `qedmesh adopt %q` goes on with the old ones", first))
		return
	}
	entries, _ := os.ReadDir(homes()) // this is only advice
	for _, entry := range entries {
		dir := filepath.Join(homes(), entry.Name())
		other, _ := readIdentity(dir)
		if filepath.Base(other.Project) != filepath.Base(d.project.dir) && filepath.Dir(other.Project) != filepath.Dir(d.project.dir) {
			continue
		}
		if _, err := os.Stat(other.Project); errors.Is(err, fs.ErrNotExist) {
			d.note(fmt.Sprintf("if this project used to be %s, add --repo %q --data %q to go on with its key and proofs", other.Project, d.project.dir, dir))
		}
	}
}

// takeStore opens a data directory's store, waiting for any command that is visiting it.
func takeStore(ctx context.Context, dir string, note func(string)) (*store.Store, error) {
	const retry, silence = 25 * time.Millisecond, 2 * time.Second
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w; choose another with --data", err)
	}
	for waited := time.Duration(0); ; waited += retry {
		if taken, err := store.Open(filepath.Join(dir, storeFolder)); !errors.Is(err, store.ErrInUse) {
			return taken, err
		}
		if _, running := api.Dial(ctx, dir); running {
			return nil, fault.Usagef("the data directory %s is in use: %w on it; see `qedmesh status`, or give this one its own with --data", dir, errRunning)
		}
		if waited == silence {
			note("waiting for another qedmesh command, which is using " + dir)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retry):
		}
	}
}
