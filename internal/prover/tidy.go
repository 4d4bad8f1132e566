package prover

import (
	"context"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// cheap is a closer that can be tried again on the off chance.
const cheap project.Heartbeats = 100

// tidier shortens a proof that has been found. It asks Lean about each change,
// and allows none that is much slower than what it replaces.
type tidier struct {
	ctx context.Context //nolint:containedctx // it lives for one call of tidy
	err error
}

func tidy(ctx context.Context, root *goal) (proof, error) {
	t := &tidier{ctx: ctx}
	p := t.tidy(root)
	return p, t.err
}

func (t *tidier) tidy(g *goal) proof {
	b := g.proof
	p := proof{move: b.move, outcome: b.outcome}
	for _, subgoal := range b.subgoals {
		p.subproofs = append(p.subproofs, t.tidy(subgoal))
	}
	if len(p.lemmas) > 0 && len(p.subproofs) == 1 {
		return t.dropLemmas(g, p)
	}
	if len(p.subproofs) == 1 && (p.restates || p.subproofs[0].outcome.Heartbeats < cheap) {
		if shorter, ok := t.reuse(g, p.subproofs[0]); ok {
			return shorter
		}
	}
	if merged, ok := t.mergeSimps(g, p); ok {
		return merged
	}
	t.shareEnding(b.subgoals, p.subproofs)
	return t.nameLocals(g, t.specialize(g, t.trim(g, t.dropKernel(g, p))))
}

// dropLemmas leaves out each lemma that the rest of the proof can do without, the last first.
func (t *tidier) dropLemmas(g *goal, p proof) proof {
	like := p.heartbeats() + stepLimit
	for i := len(p.lemmas) - 1; i >= 0; i-- {
		shorter := p.subproofs[0]
		if len(p.lemmas) > 1 {
			shorter = p
			shorter.move = p.stating(slices.Delete(slices.Clone(p.lemmas), i, i+1))
		}
		if t.run(g, shorter.String(), like).Status == project.Closed {
			p = shorter
		}
	}
	return p
}

// mergeSimps makes one step of a `simp` and the `simp only`, `simp` or `unfold` before it.
func (t *tidier) mergeSimps(g *goal, p proof) (proof, bool) {
	if len(p.subproofs) != 1 || len(p.setup) > 0 {
		return p, false
	}
	next, facts := p.subproofs[0], p.facts
	if p.name == unfold {
		facts = []string{p.argument}
	} else if !p.isSimp() {
		return p, false
	}
	if !next.isSimp() || len(next.setup) > 0 || next.only {
		return p, false
	}
	merged := next
	merged.unnamed = p.unnamed
	merged.facts = slices.Concat(facts, slices.DeleteFunc(slices.Clone(next.facts), func(fact string) bool { return slices.Contains(facts, fact) }))
	for _, h := range slices.Compact([]head{next.head, {name: simpAll}}) {
		merged.head = h
		merged.outcome = t.run(g, merged.script(), p.outcome.Heartbeats+next.outcome.Heartbeats)
		if isLike(merged.outcome, next.outcome) {
			return t.trim(g, merged), true
		}
	}
	return p, false
}

// isLike reports whether two tactics left the same goals.
func isLike(o, other project.Outcome) bool {
	return o.Status == other.Status && slices.EqualFunc(o.Subgoals, other.Subgoals, func(a, b project.Subgoal) bool { return a.Fingerprint == b.Fingerprint })
}

// dropKernel writes `decide +kernel` as `decide` or `rfl`, if one of them does as well.
func (t *tidier) dropKernel(g *goal, p proof) proof {
	plain := p.without(kernelFlag)
	if plain.script() == p.script() {
		return p
	}
	candidates := []move{plain}
	if plain.is(decide) && g.Head == "Eq" {
		candidates = append(candidates, move{setup: p.setup, head: head{name: rfl}, unnamed: p.unnamed})
	}
	for _, candidate := range candidates {
		if outcome := t.run(g, candidate.script(), p.outcome.Heartbeats+minLimit); isLike(outcome, p.outcome) {
			p.move, p.outcome = candidate, outcome
			break
		}
	}
	return p
}

// specialize drops an induction's `generalizing` if the proof does not need it.
func (t *tidier) specialize(g *goal, p proof) proof {
	plain := p
	plain.generalizing = nil
	if len(p.generalizing) > 0 && t.run(g, plain.String(), p.heartbeats()).Status == project.Closed {
		return plain
	}
	return p
}

// run tries a text that should take about as long as like.
func (t *tidier) run(g *goal, text string, like project.Heartbeats) project.Outcome {
	if t.err != nil {
		return project.Outcome{Status: project.Failed}
	}
	outcome, err := g.run(t.ctx, project.Trial{Tactic: text, Limit: min(2*like+minLimit/2, maxLimit), Tidying: true})
	t.err = err
	if len(outcome.NeedsAxioms) > 0 || reliesOnAHole(outcome) {
		return project.Outcome{Status: project.Failed}
	}
	return outcome
}

// reuse tries another goal's closer on g.
func (t *tidier) reuse(g *goal, p proof) (proof, bool) {
	if len(p.subproofs) > 0 {
		return p, false
	}
	p.outcome = t.run(g, p.script(), p.outcome.Heartbeats)
	if p.outcome.Status != project.Closed {
		return p, false
	}
	return t.trim(g, p), true
}

// shareEnding gives all the subgoals one closer if the costliest of theirs does for all.
func (t *tidier) shareEnding(subgoals []*goal, proofs []proof) {
	if len(proofs) < 2 || slices.ContainsFunc(proofs, func(p proof) bool { return len(p.subproofs) > 0 || len(p.lines()) > 1 }) {
		return
	}
	candidate := slices.MaxFunc(proofs, func(a, b proof) int { return int(a.outcome.Heartbeats - b.outcome.Heartbeats) })
	shared := slices.Repeat([]proof{candidate}, len(proofs))
	for i, subgoal := range subgoals {
		shared[i].outcome = t.run(subgoal, candidate.script(), candidate.outcome.Heartbeats)
		if shared[i].outcome.Status != project.Closed || shared[i].outcome.Warns {
			return
		}
	}
	copy(proofs, shared)
}

// trim drops each part without which the move does just the same.
func (t *tidier) trim(g *goal, p proof) proof {
	prefer := func(change func(*move)) {
		shorter := p.move
		shorter.facts = slices.Clone(shorter.facts)
		change(&shorter)
		if shorter.script() == p.script() {
			return
		}
		outcome := t.run(g, shorter.script(), p.outcome.Heartbeats)
		if isLike(outcome, p.outcome) {
			p.move, p.outcome = shorter, outcome
		}
	}
	if p.is(rw) {
		return p
	}
	if len(p.facts) > 2 && p.outcome.Status == project.Closed {
		prefer(func(m *move) {
			m.facts = slices.DeleteFunc(m.facts, func(fact string) bool { return !mayUse(p.outcome, fact) && !slices.Contains(g.Names, fact) })
		})
	}
	for i := len(p.facts) - 1; i >= 0 && (len(p.facts) > 1 || !p.only); i-- {
		prefer(func(m *move) { m.facts = slices.Delete(m.facts, i, i+1) })
	}
	for _, f := range []flag{laxFlag, dischargeFlag} {
		prefer(func(m *move) { *m = m.without(f) })
	}
	if p.head == boundedRfl {
		prefer(func(m *move) { m.head = head{name: rfl} })
	}
	if p.location == "*" {
		prefer(func(m *move) { m.location = "" })
	}
	return p
}

// mayUse reports whether a fact is a constant in an outcome's proof, or no name of a constant at all.
func mayUse(outcome project.Outcome, fact string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(fact, "← "), "_root_.")
	return strings.ContainsAny(name, " -*") || slices.ContainsFunc(outcome.Uses, func(used string) bool {
		return used == name || strings.HasSuffix(used, "."+name)
	})
}
