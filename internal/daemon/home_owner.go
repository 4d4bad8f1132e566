package daemon

import (
	"context"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/node"
)

const ownerFile = "repository.json"

// owner is the repository that a data directory belongs to.
type owner struct {
	repository.Identity
	Joined bool `json:"joined,omitempty"` // so its code runs only in the sandbox
}

// readOwner returns the zero owner for a directory that is new, or of the first format.
func readOwner(dir string) (saved owner, err error) {
	err = statefile.LoadCache(filepath.Join(dir, ownerFile), &saved)
	return saved, err
}

// belongs reports whether the data directory may serve the project.
func belongs(ctx context.Context, dir string, p repo) (bool, error) {
	saved, err := readOwner(dir)
	switch {
	case err != nil:
		return false, err
	case p.joined != nil && p.joined.Dir == dir: // the clone is inside it
		return true, nil
	case saved.Path != "":
		return saved.Matches(ctx, p.root), nil
	}
	return mayAdopt(ctx, dir, p)
}

// mayAdopt decides for a directory that does not name its owner. What is at stake
// is its mesh, which would hear of the project's goals.
func mayAdopt(ctx context.Context, dir string, p repo) (bool, error) {
	made, err := os.Stat(filepath.Join(dir, storeFolder, "format")) // which is written once
	if err != nil {
		return true, nil //nolint:nilerr // it has never been used
	}
	who, err := readIdentity(dir)
	if err != nil {
		return false, err
	}
	if who.Project != "" && who.Project != p.dir {
		if last, err := locate(who.Project); err == nil {
			return repository.Identify(ctx, last.root).Matches(ctx, p.root), nil
		}
	}
	var mesh savedMesh
	if err := statefile.Load(filepath.Join(dir, meshFile), &mesh); err != nil {
		return false, err
	}
	// An open mesh is joined only while the repository names it.
	if mesh.Invite == "" {
		return true, nil
	}
	invite, err := gossip.ParseInvite(mesh.Invite)
	if err != nil {
		return false, nil //nolint:nilerr // it then shows nothing
	}
	if repository.IsClonedFrom(ctx, p.root, invite.Repository) {
		return true, nil
	}
	// An old clone may have been moved here, and a fork has the same files, so neither shows enough alone.
	older := repository.ClonedBefore(p.root, made.ModTime())
	readAny, readOurs := lake.HasRead(dir, p.dir)
	if who.Version != 0 && invite.Founder() == gossip.KeyOf(ed25519.NewKeyFromSeed(who.Seed)) && readOurs { // whose own invite names no repository
		return true, nil
	}
	return older && (readOurs || !readAny), nil
}

// requireOwner refuses a data directory that is another repository's.
func requireOwner(ctx context.Context, dir string, p repo) error {
	if ours, err := belongs(ctx, dir, p); ours || err != nil {
		return err
	}
	return fault.Usagef("%s holds the key, proofs and mesh of another repository than %s: give this one its own with --data. "+
		"If they are the same project, `qedmesh adopt %q` says so", dir, p.root, dir)
}

// saveOwner binds the data directory, which must be held, to the project.
func (d *Daemon) saveOwner(ctx context.Context) error {
	saved, err := readOwner(d.home.dir)
	if err != nil {
		return err
	}
	if saved.Joined && d.project.joined == nil && saved.IsClone(d.project.root) {
		return fault.Usagef("%s has lost its joined.json: delete the folder, and join again", d.home.dir)
	}
	if d.home.owner = saved.Identity; d.visiting && saved.IsClone(d.project.root) {
		return nil
	}
	d.home.owner = saved.Update(ctx, d.project.root)
	err = statefile.Save(filepath.Join(d.home.dir, ownerFile), owner{d.home.owner, d.project.joined != nil})
	if d.visiting && store.IsFull(err) {
		return nil
	}
	return err
}

// Adopt makes a data directory the project's, with its key, proofs and mesh. It returns the project's root.
func Adopt(ctx context.Context, options Options, dir string) (root string, err error) {
	found, err := locate(options.Repo)
	if err != nil {
		return "", err
	}
	who, err := readIdentity(dir)
	if err != nil {
		return "", err
	}
	if saved, _ := readOwner(dir); who.Version == 0 || saved.Joined {
		return "", fault.Usagef("%s is not the data directory of a project of yours", dir)
	}
	held, err := takeStore(ctx, dir, func(text string) { options.tell(node.Notice{Event: NoticeNote, Detail: text}) })
	if err != nil {
		return "", err
	}
	who.Project = found.dir
	return found.root, errors.Join(
		statefile.Save(filepath.Join(dir, ownerFile), owner{Identity: repository.Identify(ctx, found.root)}),
		writeIdentity(dir, who), held.Close())
}
