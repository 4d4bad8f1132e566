package lake

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// shadow is a copy of the project in which a stand-in takes the place of each file that does
// not compile. The files behind a broken import are read with the imports that are built there.
type shadow struct {
	link string // leads to the copy once there is one, so that workers may read it

	mu       sync.Mutex
	standIns map[string]standIn // by path from the Lake root
	setups   *setups            // of the copy; nil until it is made

	turn    *semaphore.Weighted // held while the copy is written or built, and guards what follows
	copy    *scratch
	config  crdt.Hash
	written map[string]crdt.Hash // the digest of each source in the copy
}

// standIn is the text to build in the place of one version of a file.
type standIn struct {
	version crdt.Hash
	text    []byte
	digest  crdt.Hash
}

func newShadow(data string) *shadow {
	return &shadow{link: filepath.Join(data, "scratch", "shadow-"+rand.Text()), standIns: map[string]standIn{}, turn: semaphore.NewWeighted(1)}
}

func (sh *shadow) put(t *tree, s *source, text []byte) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.standIns[s.path] = standIn{t.version(s), text, crdt.Sum(text)}
}

// current returns the stand-ins for the files as t has them.
func (sh *shadow) current(t *tree) map[string]standIn {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	current := maps.Clone(sh.standIns)
	maps.DeleteFunc(current, func(path string, in standIn) bool {
		return t.sources[path] == nil || t.version(t.sources[path]) != in.version
	})
	return current
}

// covers reports whether a file imports one that has a stand-in, directly or not.
func (sh *shadow) covers(t *tree, s *source) bool {
	standIns := sh.current(t)
	if len(standIns) == 0 {
		return false
	}
	for imported := range t.allImports(s) {
		if _, found := standIns[imported.path]; found {
			return true
		}
	}
	return false
}

func (sh *shadow) known() *setups {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return sh.setups
}

// remove deletes the copy. Nothing may be using it.
func (sh *shadow) remove() {
	if sh.copy != nil {
		sh.copy.remove()
		_ = os.Remove(sh.link) // one that stays is swept with the abandoned copies
	}
}

// inShadow brings the copy up to date with t, and runs work on it.
func (p *Workspace) inShadow(ctx context.Context, t *tree, work func(*scratch) error) error {
	sh := p.shadow
	if err := sh.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer sh.turn.Release(1)
	if sh.copy == nil || sh.config != t.config || !fsutil.Exists(sh.link) {
		if err := p.makeShadow(ctx, t); err != nil {
			return err
		}
	}
	if err := sh.update(p.root.Lake, t); err != nil {
		return err
	}
	return work(sh.copy)
}

func (p *Workspace) makeShadow(ctx context.Context, t *tree) error {
	sh := p.shadow
	sh.remove()
	made, err := p.lockedScratch(ctx)
	if err != nil {
		return err
	}
	sh.copy, sh.config, sh.written = made, t.config, map[string]crdt.Hash{}
	for path, s := range t.sources {
		if !s.importOnly && s.isOnDisk(p.root.Lake) { // or the copy may hold another text
			sh.written[path] = s.digest
		}
	}
	lake := *p.lake
	lake.root.Lake, lake.checkout = made.dir, p.root.Lake
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.setups = newSetups(&lake)
	return os.Symlink(made.dir, sh.link)
}

// update writes the sources and stand-ins that the copy lacks, and deletes the sources that have gone.
func (sh *shadow) update(root string, t *tree) error {
	standIns := sh.current(t)
	for path := range sh.written {
		if t.sources[path] == nil {
			if err := sh.copy.delete(path); err != nil {
				return err
			}
			delete(sh.written, path)
		}
	}
	for path, s := range t.sources {
		wanted, replaced := standIns[path]
		if s.importOnly || (replaced && sh.written[path] == wanted.digest) || (!replaced && sh.written[path] == s.digest) {
			continue
		}
		if !replaced {
			text, err := os.ReadFile(filepath.Join(root, path))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			wanted = standIn{text: text, digest: crdt.Sum(text)}
		}
		if err := sh.copy.write(path, wanted.text); err != nil {
			return err
		}
		sh.written[path] = wanted.digest
	}
	return nil
}

// setupOf returns a file's setup: the shadow's if it is behind a broken import, and else the checkout's.
func (p *Workspace) setupOf(ctx context.Context, t *tree, s *source, companions []*source) (found setup, err error) {
	if !p.shadow.covers(t, s) {
		return p.setups.of(ctx, t, s, companions)
	}
	if setups := p.shadow.known(); setups != nil {
		if known, ok := setups.recall(t, s); ok {
			return known, nil
		}
	}
	err = p.inShadow(ctx, t, func(*scratch) (err error) {
		found, err = p.shadow.known().of(ctx, t, s, nil)
		return err
	})
	return found, err
}

// forgetSetup makes Lake look at a file's imports again.
func (p *Workspace) forgetSetup(t *tree, s *source) {
	p.setups.forget(t, s)
	if setups := p.shadow.known(); setups != nil {
		setups.forget(t, s)
	}
}
