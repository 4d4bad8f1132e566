package daemon

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
	ledgerstore "github.com/qedmesh/qedmesh/node/anchor/store"
	"github.com/qedmesh/qedmesh/node/api"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/statefile"
)

// The calls that look after an anchor, whether or not it is running.
const (
	KeyRoute    api.Route[api.None, crdt.Key] = "key"
	BackupRoute api.Route[string, api.None]   = "backup" // to an absolute path
	RotateRoute api.Route[api.None, crdt.Key] = "rotate"
)

// anchorFile marks a data directory as an anchor's.
const anchorFile = "anchor.json"

// backedUpFiles say who an anchor is. The identity is restored last.
var backedUpFiles = []string{anchorFile, "mesh.json", identityFile}

// anchorState is the content of anchorFile.
type anchorState struct {
	Served  bool        `json:"served"`
	Retired []crdt.Key  `json:"retired,omitempty"`
	Flags   PolicyFlags `json:"flags,omitzero"`
	// Next is the seed of the key that an unfinished rotation has chosen.
	Next []byte `json:"next,omitempty"`
}

func readAnchorFile(dir string) (saved anchorState, err error) {
	err = statefile.Load(filepath.Join(dir, anchorFile), &saved)
	return saved, err
}

func writeAnchorFile(dir string, state anchorState) error {
	return statefile.Save(filepath.Join(dir, anchorFile), state)
}

func (s *leaseService) requireAnchor() error {
	if len(s.own) == 0 {
		return fault.Usagef("%s has never served as an anchor: give the anchor's --data", s.d.home.dir)
	}
	return nil
}

func (s *leaseService) backUp(ctx context.Context, path string) (none api.None, err error) {
	if err := s.requireAnchor(); err != nil {
		return none, err
	}
	backup := ledgerstore.Backup{Files: map[string][]byte{}}
	for _, name := range backedUpFiles {
		if content, err := os.ReadFile(filepath.Join(s.d.home.dir, name)); err == nil {
			backup.Files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return none, err
		}
	}
	if s.ledger != nil {
		backup.Entries, err = s.ledger.Backup(ctx)
	} else {
		backup.Entries, err = s.d.readLedger(ctx)
	}
	if err != nil {
		return none, err
	}
	return none, ledgerstore.WriteBackup(path, backup)
}

func (d *Daemon) readLedger(ctx context.Context) (_ []anchor.Entry, err error) {
	kept, err := d.openLedgerStore()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	entries, err := kept.Load(ctx)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fault.Usagef("the store holds no ledger: give the --store that the anchor runs with")
	}
	return anchor.AsBackup(entries)
}

// Restore readies the options' data directory, and their store, to go on as the
// anchor in a backup. A ledger that was in the directory is kept under another name.
func Restore(ctx context.Context, options Options, path string) (err error) {
	backup, err := ledgerstore.ReadBackup(path)
	if err != nil {
		return err
	}
	dir, err := options.DataDir()
	if err != nil {
		return err
	}
	if err := restoreFiles(dir, backup.Files); err != nil {
		return err
	}
	d, err := open(ctx, options, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if ledgerstore.Local(options.Anchor.Store) {
		folder := filepath.Join(dir, ledgerFolder)
		if err := os.Rename(folder, folder+time.Now().Format(".replaced-20060102-150405.000")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	kept, err := d.openLedgerStore()
	if err != nil {
		return err
	}
	d.onClose(kept.Close)
	return ledgerstore.Restore(ctx, kept, backup.Entries)
}

// restoreFiles gives a new data directory the backup's identity. It never replaces a key.
func restoreFiles(dir string, files map[string][]byte) error {
	var backedUp identity
	if err := json.Unmarshal(files[identityFile], &backedUp); err != nil {
		return fault.Usagef("the backup holds no identity: %w", err)
	}
	switch present, err := readIdentity(dir); {
	case err != nil || bytes.Equal(present.Seed, backedUp.Seed):
		return err
	case present.Version != 0:
		return fault.Usagef("%s has another key than the backup: restore into a new directory, with --data", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, name := range backedUpFiles {
		if content, found := files[name]; found {
			if err := renameio.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// rotate saves a new key before the old one names it, and takes it only after:
// so if it is cut short, running it again finishes the same rotation.
func (s *leaseService) rotate(ctx context.Context, _ api.None) (successor crdt.Key, err error) {
	d := s.d
	if err := s.requireAnchor(); err != nil {
		return successor, err
	}
	if s.rotated.Swap(true) {
		return successor, fault.Usagef("the key has just been rotated: let the anchor stop first")
	}
	state, err := readAnchorFile(d.home.dir)
	if err != nil {
		return successor, err
	}
	if len(state.Next) != ed25519.SeedSize || bytes.Equal(state.Next, d.home.key.Seed()) {
		state.Next = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(state.Next) // documented never to fail
	}
	if !slices.Contains(state.Retired, d.key()) {
		state.Retired = append(state.Retired, d.key())
	}
	who, err := readIdentity(d.home.dir)
	if err = errors.Join(err, writeAnchorFile(d.home.dir, state)); err != nil {
		return successor, err
	}
	who.Seed, successor = state.Next, gossip.KeyOf(ed25519.NewKeyFromSeed(state.Next))
	d.post(node.Announce{Body: crdt.Succession{Successor: successor}})
	if _, err := ask(context.WithoutCancel(ctx), d, (*node.Node).Anchors); err != nil { // by when the record is on disk
		return successor, err
	}
	if !d.visiting {
		time.AfterFunc(time.Second, func() { d.post(node.Stop{}) }) // once the command has its answer
	}
	if err := writeIdentity(d.home.dir, who); err != nil {
		return successor, err
	}
	state.Next = nil
	return successor, writeAnchorFile(d.home.dir, state)
}
