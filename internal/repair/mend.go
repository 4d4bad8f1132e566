// Package repair mends proofs that no longer compile, with the smallest change that it can find.
//
// It works on one error at a time, in the order in which Lean meets them. It first tries small edits
// of the failing step, then has the search prove the goal there, then backs up to earlier steps,
// and only then proves the whole anew. Lean elaborates each draft in its place.
package repair

import (
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
)

const (
	// firstLimit bounds the elaboration of the author's own text.
	firstLimit = 2 * time.Minute
	// One draft may take slowdown times as long as the author's text, and minLimit more.
	slowdown, minLimit = 3, 2 * time.Second
	// draftsOnTop is how many drafts are paid for on top of the budget, for each error that is mended.
	draftsOnTop = 20
	// maxDetours bounds how many edits that mend nothing yet may build on each other.
	maxDetours = 12
	// maxLeads is how many such edits of one error are followed.
	maxLeads = 2
	// smallChange is how many lines a repair may change before another way is tried too.
	smallChange = 3
)

// Options say how to mend a proof.
type Options struct {
	Budget time.Duration // of CPU time for the search
	// Complete has the author's own `sorry`s proved too.
	Complete bool
	// Standing says how far the repair may rest on an unfinished theorem that the author's text does not use.
	// If it is nil, the hole decides.
	Standing func(project.Reliance) Standing
}

// Standing says how far a theorem that Lean reads with a `sorry` can be relied on.
type Standing int

// The standings, the weakest first.
const (
	// Open is a theorem that no repair may come to rest on.
	Open Standing = iota
	// OnceProved is one whose proof broke. The author's steps may use it, as they could before, but the search may not.
	OnceProved
	// Sound is one that has been mended.
	Sound
)

// Outcome is what came of mending a proof.
type Outcome struct {
	project.Draft
	Mended    bool
	Anew      bool // none of the author's steps is left
	Reliances []project.Reliance
	Spent     time.Duration
}

// allowance is the CPU time that is left.
type allowance struct{ drafts, search time.Duration }

// mender holds the work on one proof. Once err is set, every draft fails.
type mender struct {
	Options
	proof project.BrokenProof
	err   error

	relied  []project.Reliance // by the author's text
	cost    time.Duration      // of the author's text
	left    allowance
	spent   time.Duration
	detours int
	similar map[string][]project.Name
}

// Mend looks for a version of a proof that compiles.
func Mend(ctx context.Context, proof project.BrokenProof, options Options) (Outcome, error) {
	m := &mender{Options: options, proof: proof, similar: map[string][]project.Name{}}
	original := m.elaborate(ctx, proof.Original(), firstLimit)
	m.cost, m.relied = original.Spent, original.Reliances
	reserve := options.Budget / 4 // for the whole
	forSteps := allowance{drafts: options.Budget + draftsOnTop*m.cost, search: options.Budget - reserve}

	m.left = forSteps
	d, mended := m.mendSteps(ctx, original)
	size := func(d draft) int { return changedLines(original.Source(), d.Source()) }
	if !mended || size(d) > smallChange || repeatsOldOptions(original, d) {
		if start, helps := m.asOfOld(ctx, original); helps {
			m.left = allowance{drafts: forSteps.drafts / 2, search: max(m.left.search, reserve)}
			if other, works := m.mendSteps(ctx, start); works && (!mended || size(other) < size(d)) {
				d, mended = other, true
			}
		}
	}
	anew := !mended
	if anew {
		m.left = allowance{drafts: minLimit + draftsOnTop*m.cost, search: max(m.left.search, 0) + reserve}
		d, mended = m.proveAnew(ctx, original)
	}
	return Outcome{Draft: project.Draft{Text: d.Text, Proof: d.Proof}, Mended: mended && m.err == nil, Anew: anew, Reliances: d.Reliances, Spent: m.spent}, m.err
}

// mendSteps mends a proof error by error.
func (m *mender) mendSteps(ctx context.Context, d draft) (_ draft, mended bool) {
	d = m.makeParse(ctx, d)
	d, mended = m.mendRegion(ctx, d, wholeOf(d))
	for mended && m.Complete && len(d.Gaps) > 0 {
		gap := span{Start: d.Gaps[0].Start, Stop: d.Gaps[0].Stop}
		next, found := m.prove(ctx, d, place{span: gap}, wholeOf(d), m.left.search/2)
		if !found {
			return d, false
		}
		d, mended = m.mendRegion(ctx, m.try(ctx, next.Draft, span{}), wholeOf(d))
	}
	return d, mended
}

func (m *mender) elaborate(ctx context.Context, text project.Draft, limit time.Duration) draft {
	d := draft{Draft: text}
	if m.err == nil {
		d.Elaborated, m.err = m.proof.Elaborate(ctx, text, limit)
	}
	m.left.drafts, m.spent = m.left.drafts-d.Spent, m.spent+d.Spent
	return d
}

// try elaborates a draft, with the cases beside focus taken as proved. An empty focus takes none so.
// A draft that rests on a `sorry` which it may not use counts as one that does not parse.
func (m *mender) try(ctx context.Context, text project.Draft, focus span) draft {
	text.Focus = focus
	d := m.elaborate(ctx, text, minLimit+slowdown*m.cost)
	if m.Standing != nil && slices.ContainsFunc(d.Reliances, func(r project.Reliance) bool { return m.standingOf(r) == Open }) {
		d.Elaborated = project.Elaborated{}
	}
	return d
}

// standingOf takes whatever the author's text uses as sound.
func (m *mender) standingOf(r project.Reliance) Standing {
	if m.Standing == nil {
		return Open
	}
	isSame := func(other project.Reliance) bool { return other.Task() == r.Task() }
	if slices.ContainsFunc(m.relied, isSame) || mentions(m.proof.Original().Source(), r.Used) {
		return Sound
	}
	return m.Standing(r)
}

// tryIn makes a splice, and elaborates the region from there on.
func (m *mender) tryIn(ctx context.Context, d draft, edit splice, r region) draft {
	text := d.edited(edit)
	return m.try(ctx, text, span{Start: edit.Start, Stop: r.stop(text.Text)})
}

func (m *mender) isSpent() bool { return m.err != nil || m.left.drafts <= 0 }

// mendRegion removes every error in a region. If that is the whole proof, all of the result has been elaborated.
func (m *mender) mendRegion(ctx context.Context, d draft, r region) (draft, bool) {
	for d.Parses {
		f, failing := r.failureIn(d)
		if !failing {
			return d, true
		}
		next, mended := m.mendFailure(ctx, d, f, r)
		if !mended {
			break
		}
		if stop := r.stop(next.Text); r == wholeOf(d) {
			next = m.try(ctx, next.Draft, span{})
		} else if next.Focus.Stop < stop {
			next = m.try(ctx, next.Draft, span{Start: r.start, Stop: stop})
		}
		again, failing := r.failureIn(next)
		if failing && len(next.Text)-again.reached >= len(d.Text)-f.reached && !f.leftOpen {
			break // the edit only moved the error
		}
		if m.detours == 0 {
			m.left.drafts += draftsOnTop * m.cost
		}
		d = next
	}
	return d, false
}

// mendFailure removes the errors of the block that holds a failure, or replaces a part of the proof around it.
func (m *mender) mendFailure(ctx context.Context, d draft, f failure, r region) (draft, bool) {
	block := r.blockOf(d, f.path, len(f.path))
	done, leads, mended := m.tryEdits(ctx, d, f, block, m.editsFor(ctx, d, f))
	if mended {
		return done, true
	}
	follow := func() (draft, bool) {
		done, mended := m.follow(ctx, leads, block)
		if mended {
			return done, true
		}
		done, leads, mended := m.tryEdits(ctx, d, f, block, oldBehaviours(d, f))
		if mended {
			return done, true
		}
		return m.follow(ctx, leads, block)
	}
	var ways []func() (draft, bool)
	for _, p := range placesFor(d, f, r) {
		ways = append(ways, func() (draft, bool) { return m.proveAndGoOn(ctx, d, p, r.blockOf(d, f.path, p.depth)) })
	}
	// A proof of the goal at the last step changes only that step. At any other it costs the steps that follow.
	if len(ways) > 0 && f.isInLastStep() {
		ways = slices.Insert(ways, 1, follow)
	} else {
		ways = slices.Insert(ways, 0, follow)
	}
	for _, way := range ways {
		if !mended && !m.isSpent() {
			done, mended = way()
		}
	}
	return done, mended
}

// lead is an edit that got further, or at least elsewhere, though its block still fails.
type lead struct {
	draft
	from, distance int // where the edit starts, and how much text follows the next error
}

// tryEdits returns the first edit that mends the block, or else the leads, the best first.
func (m *mender) tryEdits(ctx context.Context, d draft, f failure, block region, edits []edit) (_ draft, leads []lead, mended bool) {
	tried := map[string]bool{d.Source(): true}
	for _, e := range edits {
		source := d.edited(e.splice).Source()
		if m.isSpent() || tried[source] || e.Start < block.start {
			continue
		}
		tried[source] = true
		next := m.tryIn(ctx, d, e.splice, block)
		if !next.Parses {
			continue
		}
		again, failing := block.failureIn(next)
		if !failing {
			return next, nil, true
		}
		distance := len(next.Text) - again.reached
		further := again.reached >= e.Start+len(e.Text) && distance < len(d.Text)-max(f.reached, e.mustPass)
		if further || e.sure && again.reached >= e.Start && again.Message != f.Message {
			leads = append(leads, lead{next, e.Start, distance})
		}
	}
	slices.SortStableFunc(leads, func(a, b lead) int { return a.distance - b.distance })
	return d, leads[:min(len(leads), maxLeads)], false
}

// follow goes on mending from each lead in turn. Each gets half of the time for searches that is left.
func (m *mender) follow(ctx context.Context, leads []lead, block region) (draft, bool) {
	if m.detours >= maxDetours {
		return draft{}, false
	}
	m.detours++
	defer func() { m.detours-- }()
	for _, l := range leads {
		kept := allowance{drafts: m.left.drafts / 3, search: m.left.search / 2}
		m.left = allowance{m.left.drafts - kept.drafts, m.left.search - kept.search}
		rest := block
		p := l.pathTo(span{Start: l.from, Stop: l.from})
		if i := p.innermost(p.isBlock); i >= 0 && i+1 < len(p) {
			rest.start = max(block.start, p[i+1].Start)
		}
		done, mended := m.mendRegion(ctx, l.draft, rest)
		m.left = allowance{m.left.drafts + kept.drafts, m.left.search + kept.search}
		if mended {
			return done, true
		}
	}
	return draft{}, false
}
