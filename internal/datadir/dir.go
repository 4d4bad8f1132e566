// Package datadir finds and locks a node's data directory. It owns the files there that
// say who the node is, which repository it serves, and which mesh it is in.
package datadir

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// StoreFolder holds the records and blobs. Whoever has it open has locked the data directory.
const StoreFolder = "store"

// ErrRunning is the error for a data directory that a running node has locked.
var ErrRunning = errors.New("a node is already running")

// Options are the user's flags, each of which may be empty.
type Options struct {
	Repo, Data, Agent string
	workspace.Reporter
}

// Dir is a data directory that this process has locked, with the identity of its node.
type Dir struct {
	Path    string
	Project workspace.Repo
	Store   *store.Store // closing it unlocks the directory

	Key        ed25519.PrivateKey
	FormerKeys []crdt.Key
	Agent      string
	Owner      repository.Identity

	identity                  Identity
	identitySaved, ownerSaved bool // their files are known to be up to date
}

// Open finds the project, locks its data directory, and makes an identity if there is none.
// It does not save the options: Remember does.
func Open(ctx context.Context, options Options) (d Dir, err error) {
	if err := d.locate(ctx, options); err != nil {
		return Dir{}, err
	}
	d.Store, err = Lock(ctx, d.Path, options.Note)
	if err != nil {
		return Dir{}, err
	}
	if err := d.load(ctx, options); err != nil {
		return Dir{}, errors.Join(err, d.Store.Close())
	}
	return d, nil
}

func (d *Dir) locate(ctx context.Context, options Options) (err error) {
	var checked string
	d.Path, checked, err = find(options.Repo, options.Data)
	if err != nil {
		return err
	}
	saved, err := ReadIdentity(d.Path)
	if err != nil {
		return err
	}
	joined, err := join.Open(d.Path)
	if err != nil {
		return err
	} else if joined != nil {
		saved.Project = joined.LakeDir() // it may never have run, or have been moved
	}
	d.Project, err = workspace.Locate(cmp.Or(options.Repo, saved.Project))
	if err != nil || d.Project.Dir == checked {
		return err
	}
	return requireOwner(ctx, d.Path, d.Project)
}

func (d *Dir) load(ctx context.Context, options Options) error {
	saved, err := ReadIdentity(d.Path) // whoever had the lock may have made it meanwhile
	if err != nil {
		return err
	}
	if !saved.Exists() && options.Data == "" {
		d.noteMove(options.Note)
	}
	if err := d.loadOwner(ctx); err != nil {
		return err
	}
	return d.loadIdentity(saved, options)
}

// Remember saves the agent id and the project, so that later runs need only --data.
func (d *Dir) Remember(ctx context.Context) error {
	if !d.ownerSaved {
		if err := d.saveOwner(ctx); err != nil {
			return err
		}
	}
	if d.identitySaved && d.identity.Agent == d.Agent && d.identity.Project == d.Project.Dir {
		return nil
	}
	d.identity.Agent, d.identity.Project = d.Agent, d.Project.Dir
	return WriteIdentity(d.Path, d.identity)
}

// Lock opens a data directory's store. It waits for another command that has it open, but not for a running node.
func Lock(ctx context.Context, dir string, note func(string)) (*store.Store, error) {
	const retry, silence = 25 * time.Millisecond, 2 * time.Second
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w; choose another with --data", err)
	}
	for waited := time.Duration(0); ; waited += retry {
		if taken, err := store.Open(filepath.Join(dir, StoreFolder)); !errors.Is(err, store.ErrInUse) {
			return taken, err
		}
		if _, running := api.Dial(ctx, dir); running {
			return nil, fault.Usagef("the data directory %s is in use: %w on it; see `qedmesh status`, or give this one its own with --data", dir, ErrRunning)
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
