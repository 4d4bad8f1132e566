package lake

import (
	"maps"
	"slices"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
)

// reportedVersions holds the version of each file whose goals Scan has reported.
// It has a lock of its own, since it is read while a Scan waits for a build.
type reportedVersions struct {
	mu     sync.Mutex
	byPath map[string]crdt.Hash // from the Lake root
}

func (r *reportedVersions) note(f *File) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byPath == nil {
		r.byPath = map[string]crdt.Hash{}
	}
	r.byPath[f.source.path] = f.tree.version(f.source)
}

// forgetHoleless forgets the files that have no holes in t, and have been reported so.
func (r *reportedVersions) forgetHoleless(t *tree, read []*File) {
	broken := map[string]bool{}
	for _, f := range read {
		broken[f.source.path] = len(f.breakages) > 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.byPath, func(path string, _ crdt.Hash) bool {
		return t.sources[path] == nil || !t.mayHaveHole(t.sources[path]) && !broken[path]
	})
}

// differing lists the files that t has in another version, or not at all.
func (r *reportedVersions) differing(t *tree) (paths []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for path, version := range r.byPath {
		if s := t.sources[path]; s == nil || t.version(s) != version {
			paths = append(paths, path)
		}
	}
	return paths
}

// Outdated implements project.Project.
func (p *Project) Outdated() []string {
	p.mu.Lock()
	last := p.tree
	p.mu.Unlock()
	if last == nil {
		return nil
	}
	now, err := readTree(p.root.Lake, last)
	if err != nil {
		now = &tree{} // no file can be vouched for; Scan says why
	}
	paths := p.versions.differing(now)
	for i, path := range paths {
		paths[i] = p.root.repoPath(path)
	}
	slices.Sort(paths)
	return paths
}
