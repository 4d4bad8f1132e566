package lake

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/listing"
	"github.com/qedmesh/qedmesh/node"
)

// basis digests all that a scan of the tree depends on, and counts the files that it reads.
func (p *Project) basis(t *tree) (digest crdt.Hash, files int) {
	parts := []crdt.Hash{p.reader, crdt.Sum([]byte(p.lean.Version)), crdt.Sum([]byte(p.root.repoPath("")))}
	parts = append(parts, t.unbound, crdt.Sum(fmt.Append(nil, t.unread))) // fmt sorts a map
	for _, s := range t.order {
		if s.mayHold && !s.borrowed {
			parts, files = append(parts, t.version(s)), files+1
		}
	}
	return combine(parts...), files
}

// upToDate reports whether the tree needs no reading: the last scan was of just
// this one, or the pool only lists, and has announced what an earlier process saved.
func (p *Project) upToDate(t *tree, announce func(node.File)) bool {
	basis, _ := p.basis(t)
	if p.listOnly && len(p.reported) == 0 {
		if files, ok := listing.Load(p.data, func(saved crdt.Hash) bool { return saved == basis }); ok {
			for file := range files {
				announce(file)
			}
			p.scanned = basis
		}
	}
	return p.scanned == basis
}

// saveListing ends a scan. One that missed a file is not kept, so that the next tries again.
func (p *Project) saveListing(t *tree, read []*File) {
	basis, files := p.basis(t)
	if len(read) == files && !slices.ContainsFunc(read, (*File).unread) {
		p.scanned = basis
		byPath := func(a, b node.File) int { return strings.Compare(a.Path, b.Path) }
		listing.Save(p.data, basis, slices.SortedFunc(maps.Values(p.reported), byPath))
	}
}
