package lanes

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
)

// An attempt gets at most maxHints, from its own goal and from so many on either side of it in its file.
const maxHints, neighbours = 4 * crdt.MaxHints, 32

// HintsFor returns the lemmas that attempts at a goal and at its neighbours have proved. Ours and known authors' go
// first, so that no flood pushes them out. A goal that the mesh may hear of gets none that is withheld from the mesh.
func (r *Router) HintsFor(g *goals.Goal) (hints []crdt.Hint) {
	root := g
	for root.Parent != nil {
		root = root.Parent
	}
	file := r.goals.ByFile[g.File]
	at := max(slices.Index(file, root), 0)
	var known, strange []crdt.Hint
	for _, other := range slices.Concat([]*goals.Goal{g}, root.Split.Parts, file[max(at-neighbours, 0):min(at+neighbours+1, len(file))]) {
		for record := range crdt.About[crdt.Hints](r.store.View, other.Task) {
			switch isShared := r.store.Shared.Get(record.ID) != nil && !r.goals.Secret(other); {
			case record.Body.Subject != other.Subject, !isShared && !r.goals.Secret(g):
			case r.store.Authors.Known(record.Author):
				known = append(known, record.Body.Lemmas...)
			default:
				strange = append(strange, record.Body.Lemmas...)
			}
		}
	}
	seen := map[string]bool{}
	for _, hint := range append(known, strange...) {
		if len(hints) < maxHints && !seen[string(hint)] {
			seen[string(hint)], hints = true, append(hints, hint)
		}
	}
	return hints
}

// PublishHints keeps the lemmas that a search of a goal has proved on its way, and tells peers of them.
func (r *Router) PublishHints(g *goals.Goal, learned []crdt.Hint) {
	if len(learned) > 0 && !g.Gone {
		hints := crdt.Hints{Subject: g.Subject, Lemmas: learned[:min(len(learned), crdt.MaxHints)]}
		r.store.PublishAbout(g, hints, r.env.Now.Add(failureLife))
	}
}
