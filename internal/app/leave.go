package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	units "github.com/qedmesh/qedmesh/internal/donor/service"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
	"github.com/qedmesh/qedmesh/internal/workspace"
	"github.com/qedmesh/qedmesh/node"
)

// Left is the result of Leave.
type Left struct {
	Removed []string `json:"removed"`
	Kept    *Kept    `json:"kept,omitempty"`
}

// Leave removes a joined project, with its node's service and data. It keeps the proofs
// that no peer is known to have, and changes nothing if confirm fails.
func Leave(ctx context.Context, options daemon.Options, confirm func(*join.Project) error) (left Left, err error) {
	joined, err := findJoined(options)
	if err != nil {
		return left, err
	}
	if err := confirm(joined); err != nil {
		return left, err
	}
	unit, err := units.New(runtime.GOOS, joined.Dir, []string{"qedmesh"})
	if err != nil {
		return left, err
	}
	if installed, err := unit.Uninstall(ctx); err != nil {
		return left, err
	} else if installed {
		left.Removed = append(left.Removed, unit.Path)
	}
	taken, err := datadir.Lock(ctx, joined.Dir, options.Reporter().Note)
	if errors.Is(err, datadir.ErrRunning) {
		return left, fault.Refusedf("the node of %s is still running: stop it with Ctrl-C, so that it hands on its proofs, and leave again", joined.URL)
	} else if err != nil {
		return left, err
	}
	proofs, err := soleProofs(taken, joined.Dir)
	if err := errors.Join(err, taken.Close()); err != nil {
		return left, err
	}
	if len(proofs) > 0 {
		_ = os.RemoveAll(follow.DirIn(joined.Dir)) // to make room on a full disk; Remove reports what is left
		left.Kept, err = keepProofs(joined.Dir, proofs)
		if err != nil {
			return left, err
		}
	}
	folders, err := joined.Remove()
	left.Removed = append(left.Removed, folders...)
	return left, err
}

// findJoined returns the joined project that the options mean.
func findJoined(o daemon.Options) (*join.Project, error) {
	if o.Data == "" && o.Repo == "" {
		switch all := join.All(); len(all) {
		case 0:
			return nil, fault.Usagef("you have joined no project; if you joined with --data, pass it here too")
		case 1:
			return all[0], nil
		default:
			return nil, workspace.ChooseAmong(all)
		}
	}
	dir, err := o.DataDir()
	if err != nil {
		return nil, err
	}
	joined, err := join.Open(dir)
	if err == nil && joined == nil {
		err = fault.Usagef("`qedmesh join` did not make %s, so nothing was removed", dir)
	}
	return joined, err
}

// Kept is the proofs that Leave did not delete, since no peer is known to have them.
type Kept struct {
	Dir    string `json:"dir"` // a data directory, which also has them as text in proofs.txt
	Proofs int    `json:"proofs"`
}

// soleProofs returns, as text, the node's own proofs and refutations that no peer has checked.
func soleProofs(stored *store.Store, dir string) (texts []string, _ error) {
	saved, err := stored.Load()
	if err != nil {
		return nil, err
	}
	ours := func(*crdt.Record) bool { return true } // unless the key says otherwise
	if who, err := datadir.ReadIdentity(dir); err == nil && who.Exists() {
		ours = append(node.OwnKeys{who.PublicKey()}, who.Former...).Wrote
	}
	records, copied := slices.Concat(saved.Records, saved.Withheld), map[crdt.Hash]bool{}
	for _, record := range records {
		if said, is := record.Body.(crdt.Verification); is && !ours(record) && said.Finding.Accepted() {
			copied[said.Candidate] = true
		}
	}
	for _, record := range records {
		offer, is := record.Offer()
		if !is || record.Kind.IsSketch() || !ours(record) || copied[record.ID] {
			continue
		}
		source, err := stored.Blob(offer.Source)
		if errors.Is(err, store.ErrNoBlob) {
			continue
		} else if err != nil {
			return nil, err
		}
		heading := "-- %s\n%s\n\n"
		if record.Kind == crdt.KindRefutation {
			heading = "-- %s is false\n%s\n\n"
		}
		texts = append(texts, fmt.Sprintf(heading, offer.Subject.Task, source))
	}
	return texts, nil
}

// keepProofs moves the store and the key of a data directory to a new one beside it, in no mesh.
func keepProofs(dir string, texts []string) (*Kept, error) {
	kept, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+"-proofs-")
	if err == nil {
		err = os.WriteFile(filepath.Join(kept, "proofs.txt"), []byte(strings.Join(texts, "")), 0o600)
	}
	for _, name := range []string{datadir.StoreFolder, datadir.IdentityFile} {
		if _, missing := os.Lstat(filepath.Join(dir, name)); err == nil && missing == nil {
			err = os.Rename(filepath.Join(dir, name), filepath.Join(kept, name))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the project stays joined, since the proofs that no peer holds cannot be kept: %w", err)
	}
	return &Kept{kept, len(texts)}, nil
}
