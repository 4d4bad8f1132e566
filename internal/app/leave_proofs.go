package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/datadir"
)

// Kept is the proofs that leaving did not delete, since no peer is known to hold them.
type Kept struct {
	Dir    string `json:"dir"` // a data directory, which also has them as text in proofs.txt
	Proofs int    `json:"proofs"`
}

// soleProofs returns, as text, each proof and refutation of the node's own that no peer has said that it checked.
func soleProofs(stored *store.Store, dir string) (texts []string, _ error) {
	saved, err := stored.Load()
	if err != nil {
		return nil, err
	}
	ours := func(crdt.Key) bool { return true } // unless the key says otherwise
	if who, err := datadir.ReadIdentity(dir); err == nil && who.Exists() {
		self := who.PublicKey()
		ours = func(author crdt.Key) bool { return author == self || slices.Contains(who.Former, author) }
	}
	records, copied := slices.Concat(saved.Records, saved.Withheld), map[crdt.Hash]bool{}
	for _, record := range records {
		if said, is := record.Body.(crdt.Verification); is && !ours(record.Author) && said.Finding.Accepted() {
			copied[said.Candidate] = true
		}
	}
	for _, record := range records {
		offer, is := record.Offer()
		if !is || record.Kind == crdt.KindDecomposition || !ours(record.Author) || copied[record.ID] {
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
