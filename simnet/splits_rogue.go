package simnet

import (
	"maps"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
)

// lies are the misdeeds of refuters and splitters. Each record is dated before all so far.
var lies = map[string]func(*rogue){
	"false-refutations": func(r *rogue) { r.backdate(crdt.Refutation{Offer: r.junk(r.goal())}) },
	"false-sketches":    func(r *rogue) { r.backdate(crdt.Decomposition{Offer: r.junk(r.goal())}) },
	"useless-sketches":  (*rogue).stall,
	"circular-proofs":   (*rogue).circle,
}

func lieVerb() verb {
	kinds := slices.Sorted(maps.Keys(lies))
	return verb{"lie NODES " + strings.Join(kinds, "|"), func(ws *words) func(*world) {
		nodes, lie := ws.nodes(), lies[ws.oneOf(kinds...)]
		return nodes.each(func(m *machine) { corrupt(m, lie, 1) })
	}}
}

// junk returns an offer whose blobs the rogue serves, and that no check accepts.
func (r *rogue) junk(goal crdt.Subject) crdt.Candidate {
	offer, _ := r.offer(r.signer, goal, false, true).Offer()
	return offer
}

func (r *rogue) backdate(body crdt.Body) { r.say(r.signer.Sign(genesis.Add(-r.w.now-day), 0, body)) }

// stall offers a sketch that is sound, but has a part that nobody can prove.
func (r *rogue) stall() {
	l, offer := logicOf(r.w), r.junk(r.goal())
	worst := "false"
	if !l.false[offer.Subject] && r.w.chance(0.5) {
		worst = "hard"
	}
	s := l.draft(r.w, offer.Subject, "easy", worst)
	l.stalled[offer.Subject], offer.Source, offer.Certificate = true, s.blob, s.blob
	r.disk.store(s.blob, s.blob)
	r.backdate(crdt.Decomposition{Offer: offer})
}

// circle offers proofs of two goals, each by the other.
func (r *rogue) circle() {
	first, second := r.junk(r.goal()), r.junk(r.goal())
	first.Uses, second.Uses = []crdt.Subject{second.Subject}, []crdt.Subject{first.Subject}
	r.backdate(first)
	r.backdate(second)
}

// mixSplits gives random scenarios false goals, splits, lemmas and liars. It leaves
// out those with an anchor, whose strict goals are not split, and those with
// models, which prove goals by a chance of their own.
func mixSplits(x *mixer) {
	if text := x.text.String(); strings.Contains(text, "anchor") || strings.Contains(text, "model t1") || x.goals < 4 {
		return
	}
	lie := func() { x.at(x.moment(), "lie n%d %s", x.nodes, pick(x, slices.Sorted(maps.Keys(lies))...)) }
	x.some(
		func() { x.line("false g1") },
		func() { x.line("split g2 easy %s\nsplit g2 easy deep", pick(x, partKinds...)) },
		func() { x.line("needs g3 %s", pick(x, "g1", "g2", "g4", "g4")) },
		func() { x.line("needs g4 %s", pick(x, "g2", "g3")) },
		func() { x.line("reduces g3 %s", pick(x, "g1", "g1", "g2")) },
		func() {
			x.line("reduces g4 %s", pick(x, "g1", "g3"))
			x.at(x.moment(), "%s %s", pick(x, "restate", "merge", "reimport"), pick(x, "g1", "g3"))
		},
		lie, lie,
	)
}
