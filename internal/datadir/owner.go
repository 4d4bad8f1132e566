package datadir

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

const ownerFile = "repository.json"

// owner is the repository that a data directory belongs to.
type owner struct {
	repository.Identity
	Joined bool `json:"joined,omitempty"` // so its code runs only in the sandbox
}

// readOwner reads a directory's owner, which is zero if the directory is new or of the first format.
func readOwner(dir string) (saved owner, err error) {
	err = statefile.LoadCache(filepath.Join(dir, ownerFile), &saved)
	return saved, err
}

// belongs reports whether the data directory may serve the project.
func belongs(ctx context.Context, dir string, p workspace.Repo) (bool, error) {
	saved, err := readOwner(dir)
	switch {
	case err != nil:
		return false, err
	case p.Joined != nil && p.Joined.Dir == dir: // the clone is inside it
		return true, nil
	case saved.Path != "":
		return saved.Matches(ctx, p.Root), nil
	}
	return mayBelong(ctx, dir, p)
}

// mayBelong guesses whether a directory that names no owner is the project's.
// It is strict if the directory is in a private mesh, which would hear of the project's goals.
func mayBelong(ctx context.Context, dir string, p workspace.Repo) (bool, error) {
	made, err := os.Stat(filepath.Join(dir, StoreFolder, "format")) // which is written once
	if err != nil {
		return true, nil //nolint:nilerr // it has never been used
	}
	who, err := ReadIdentity(dir)
	if err != nil {
		return false, err
	}
	if who.Project != "" && who.Project != p.Dir {
		if last, err := workspace.Locate(who.Project); err == nil {
			return repository.Identify(ctx, last.Root).Matches(ctx, p.Root), nil
		}
	}
	mesh, err := ReadMesh(dir)
	if err != nil {
		return false, err
	}
	// An open mesh is joined only while the repository names it.
	if mesh.Invite == "" {
		return true, nil
	}
	invite, err := gossip.ParseInvite(mesh.Invite)
	if err != nil {
		return false, nil //nolint:nilerr // a damaged invite proves nothing
	}
	if repository.IsClonedFrom(ctx, p.Root, invite.Repository) {
		return true, nil
	}
	// An old clone may have been moved here, and a fork has the same files, so neither shows enough alone.
	older := repository.ClonedBefore(p.Root, made.ModTime())
	readAny, readOurs := lake.HasRead(dir, p.Dir)
	if who.Exists() && invite.Founder() == who.PublicKey() && readOurs { // whose own invite names no repository
		return true, nil
	}
	return older && (readOurs || !readAny), nil
}

// requireOwner fails if a data directory belongs to another repository.
func requireOwner(ctx context.Context, dir string, p workspace.Repo) error {
	if ours, err := belongs(ctx, dir, p); ours || err != nil {
		return err
	}
	return fault.Usagef("%s holds the key, proofs and mesh of another repository than %s: give this one its own with --data. "+
		"If they are the same project, `qedmesh adopt %q` says so", dir, p.Root, dir)
}

// loadOwner reads which repository the directory belongs to, and updates that if the clone is a new one.
func (d *Dir) loadOwner(ctx context.Context) error {
	saved, err := readOwner(d.Path)
	d.Owner = saved.Identity
	switch {
	case err != nil:
		return err
	case !saved.IsClone(d.Project.Root):
		if err := d.saveOwner(ctx); !store.IsFull(err) { // a command can answer without it
			return err
		}
	case saved.Joined && d.Project.Joined == nil:
		return fault.Usagef("%s has lost its joined.json: delete the folder, and join again", d.Path)
	}
	return nil
}

func (d *Dir) saveOwner(ctx context.Context) error {
	d.Owner = d.Owner.Update(ctx, d.Project.Root)
	err := statefile.Save(filepath.Join(d.Path, ownerFile), owner{d.Owner, d.Project.Joined != nil})
	d.ownerSaved = err == nil
	return err
}

// Adopt makes a data directory the project's, with its key, proofs and mesh. It returns the project's root.
func Adopt(ctx context.Context, repo, dir string, note func(string)) (root string, err error) {
	found, err := workspace.Locate(repo)
	if err != nil {
		return "", err
	}
	who, err := ReadIdentity(dir)
	if err != nil {
		return "", err
	}
	if saved, _ := readOwner(dir); !who.Exists() || saved.Joined {
		return "", fault.Usagef("%s is not the data directory of a project of yours", dir)
	}
	locked, err := Lock(ctx, dir, note)
	if err != nil {
		return "", err
	}
	who.Project = found.Dir
	return found.Root, errors.Join(
		statefile.Save(filepath.Join(dir, ownerFile), owner{Identity: repository.Identify(ctx, found.Root)}),
		WriteIdentity(dir, who), locked.Close())
}
