package graph

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Tail is the longest chain of open goals that waits for this one. With the
// goal's own cost it is HEFT's upward rank:
//
//	rank(w) = cost(w) + max over dependents v of (delay(w, v) + rank(v))
func (g *Graph) Tail(task crdt.Task) time.Duration {
	if v := g.vertices[task]; v != nil {
		return v.tail
	}
	return 0
}

// rerank brings the links' paths up to date, and follows each change down to
// the prerequisites that it reaches.
func (g *Graph) rerank(links ...*link) {
	for pending := links[:len(links):len(links)]; len(pending) > 0; pending = pending[1:] {
		l := pending[0]
		var path time.Duration
		if l.accepted && l.from.facts.Standing == Open {
			path = min(l.Delay+l.from.facts.Cost+l.from.tail, g.horizon)
		}
		if path != l.path && l.to.replacePath(l.path, path) {
			g.news.Reranked = append(g.news.Reranked, l.To)
			pending = append(pending, l.to.out...)
		}
		l.path = path
	}
}

// replacePath reports whether the tail changed.
func (v *vertex) replacePath(before, after time.Duration) bool {
	if before > 0 {
		v.paths[before]--
		if v.paths[before] == 0 {
			delete(v.paths, before)
		}
	}
	if after > 0 {
		v.paths[after]++
	}
	tail := max(v.tail, after)
	if v.paths[tail] == 0 {
		tail = 0
		for path := range v.paths {
			tail = max(tail, path)
		}
	}
	changed := tail != v.tail
	v.tail = tail
	return changed
}
