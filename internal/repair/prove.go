package repair

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// minSearch is the least time that a search is worth starting for.
	minSearch = 50 * time.Millisecond
	// hintLimit bounds a tactic that is given the author's lemmas.
	hintLimit = project.Heartbeats(10_000)
	maxPlaces = 6
)

// place is a stretch of a draft that a new proof may replace.
type place struct {
	span
	lead  string // goes before the new proof
	depth int    // the index in the failure's path of the node that it is, or of the block that it is in
	// rest is the end of the steps that follow it in its block, which are dropped if it had the last goal.
	rest int
}

// swallows matches a tactic that would take in what follows it on its line.
var swallows = regexp.MustCompile(`\b(try|all_goals|any_goals|repeat|first|by|with)\b|=>|[·\n]`)

// holdsProofs lists the kinds of node whose parts are often proofs of their own.
var holdsProofs = []string{"anonymousCtor", "letIdDecl", "calcStep", "calcFirstStep", "matchAlt", "basicFun", "fromTerm", "structInstFieldDef", "paren"}

// placesFor lists where the search may take over from a failure, the smallest change first.
func placesFor(d draft, f failure, r region) (places []place) {
	for i := len(f.path) - 1; i >= 0; i-- {
		n := f.path[i]
		switch {
		case f.path.isBlock(i):
			places = append(places, placesInBlock(d, f.path.stepIn(i), i, f.leftOpen && i == len(f.path)-2)...)
		case n.Kind == kindSequence || n.Kind == "byTactic" || n.Kind == "byTactic'" || f.path.isTactic(i):
		case i > 0 && slices.Contains(holdsProofs, f.path[i-1].Kind) && (f.path[i-1].Kind == "anonymousCtor" || n.Stop+1 >= f.path[i-1].Stop):
			places = append(places, place{span: n.Span, depth: i})
		}
	}
	places = slices.DeleteFunc(places, func(p place) bool { return p.Start < r.start })
	return places[:min(len(places), maxPlaces)]
}

// placesInBlock lists the end of a block that leaves goals open, and then its steps from the failing one back.
func placesInBlock(d draft, at step, depth int, leftOpen bool) (places []place) {
	first, last := at.steps[0], at.steps[len(at.steps)-1]
	if leftOpen {
		end := place{span: span{Start: last.Stop, Stop: last.Stop}, lead: d.newLine(first.Start), depth: depth}
		before := strings.Trim(d.Text[d.lineStart(first.Start):first.Start], " ·")
		if before != "" && !swallows.MatchString(d.Text[first.Start:last.Stop]) {
			end.lead = "; "
		} else if after := d.lineEnd(last.Stop); after < d.Proof.Stop && strings.HasPrefix(strings.TrimSpace(d.Text[last.Stop:after]), "--") {
			end.span = span{Start: after, Stop: after}
		}
		places = append(places, end)
	}
	for _, from := range slices.Compact([]int{at.index, max(at.index-1, 0), 0}) {
		places = append(places, place{span: span{Start: at.steps[from].Start, Stop: at.steps[at.index].Stop}, depth: depth, rest: last.Stop})
	}
	return places
}

// proveAndGoOn has the search prove the goal at a place, and then mends what follows in its block.
func (m *mender) proveAndGoOn(ctx context.Context, d draft, p place, block region) (draft, bool) {
	next, proved := m.prove(ctx, d, p, block, min(m.left.search/2, m.Budget/3))
	if !proved {
		return d, false
	}
	block.start = max(block.start, len(next.Text)-(len(d.Text)-max(p.Stop, next.dropped)))
	return m.mendRegion(ctx, next.draft, block)
}

// proved is a draft with a new proof in it.
type proved struct {
	draft
	dropped int // where the text that the proof replaced ended
}

// prove has the search prove the first goal at a place, and writes the proof there.
func (m *mender) prove(ctx context.Context, d draft, p place, block region, budget time.Duration) (proved, bool) {
	if budget < minSearch {
		return proved{}, false
	}
	open, gap, found := m.openGap(ctx, d, p, block)
	if found && !gap.Crowded && p.rest > p.Stop {
		p.Stop = p.rest
		open, gap, found = m.openGap(ctx, d, p, block)
	}
	if !found {
		return proved{}, false
	}
	s := &gapSession{Session: m.proof.Explore(open.Draft, gap, budget), mender: m, open: open, gap: gap, block: block, comments: d.commentsIn(p.span)}
	near, all := lemmasIn(d, p.span), lemmasIn(d, d.Proof)
	err := s.tryHints(ctx, near)
	if err == nil && s.proof == nil && len(all) > len(near) {
		err = s.tryHints(ctx, all)
	}
	if err == nil && s.proof == nil {
		_, err = prover.Tactics(ctx, s, budget)
	}
	spent, _ := s.Close()
	m.left.search, m.spent = m.left.search-spent, m.spent+spent
	if err != nil && !errors.Is(err, project.ErrBudget) {
		m.err = err
	}
	if s.proof == nil {
		return proved{}, false
	}
	return proved{*s.proof, p.Stop}, true
}

// openGap puts a `sorry` at a place, and reports whether that stands for a proposition.
func (m *mender) openGap(ctx context.Context, d draft, p place, block region) (draft, project.Gap, bool) {
	open := m.tryIn(ctx, d, replace(p.span, p.lead+"sorry"), block)
	at := slices.IndexFunc(open.Gaps, func(gap project.Gap) bool { return gap.Start == p.Start+len(p.lead) })
	if at < 0 {
		return open, project.Gap{}, false
	}
	return open, open.Gaps[at], true
}

// proveAnew gives up all of the author's steps, and keeps only the comments.
func (m *mender) proveAnew(ctx context.Context, original draft) (draft, bool) {
	d, p := original, place{}
	if len(d.Trees) == 1 && d.Trees[0].Kind == "byTactic" && len(d.Trees[0].Children) == 1 {
		p.span = d.Trees[0].Children[0].Span
	} else {
		blank := m.proof.Blank()
		p.span, p.lead = d.Proof, strings.TrimSuffix(blank.Source(), "sorry")
	}
	next, found := m.prove(ctx, d, p, wholeOf(d), m.left.search)
	if !found {
		return d, false
	}
	d = m.try(ctx, next.Draft, span{})
	return d, d.Parses && len(d.Errors) == 0
}

// gapSession is a search in a gap of a draft. It places a proof by elaborating the draft with it.
type gapSession struct {
	project.Session
	mender   *mender
	open     draft
	gap      project.Gap
	block    region
	comments []string // of the text that the proof replaces
	proof    *draft
}

func (s *gapSession) Try(ctx context.Context, at project.Path, trial project.Trial) (project.Outcome, error) {
	outcome, err := s.Session.Try(ctx, at, trial)
	for i, reliance := range outcome.Reliances {
		outcome.Reliances[i].Proved = reliance.Proved || s.mender.standingOf(reliance) == Sound
	}
	return outcome, err
}

func (s *gapSession) PlaceUntried(ctx context.Context, source string) (project.Placed, error) {
	return s.Place(ctx, source)
}

func (s *gapSession) Place(ctx context.Context, source string) (project.Placed, error) {
	s.Close() // there may be only one worker
	lines := slices.Concat(s.comments, strings.Split(source, "\n"))
	for _, layout := range prooftext.Layouts(s.open.Text, s.gap, lines) {
		next := s.mender.tryIn(ctx, s.open, layout, s.block)
		if !next.Parses {
			continue
		}
		f, failing := next.firstFailure()
		if end := layout.Start + len(layout.Text); !failing || f.reached > end || f.leftOpen && f.reached == end && s.gap.Crowded {
			s.proof = &next
			return project.Placed{Result: node.Result{Kind: node.ResultProof}}, nil
		}
	}
	return project.Placed{Objection: "it does not work in its place"}, s.mender.err
}

// tryHints tries the usual closing tactics with lemmas that the author used.
func (s *gapSession) tryHints(ctx context.Context, lemmas []string) error {
	if len(lemmas) == 0 {
		return nil
	}
	list := " [" + strings.Join(lemmas, ", ") + "]"
	for _, tactic := range []string{"simp" + list, "simp_all" + list, "grind" + list} {
		outcome, err := s.Try(ctx, nil, project.Trial{Tactic: tactic, Limit: hintLimit})
		if err == nil && outcome.Status == project.Closed && !slices.ContainsFunc(outcome.Reliances, func(r project.Reliance) bool { return !r.Proved }) {
			_, err = s.Place(ctx, tactic)
		}
		if err != nil || s.proof != nil {
			return err
		}
	}
	return nil
}

// looksGlobal matches the names that are more likely a declaration's than a variable's.
var looksGlobal = regexp.MustCompile(`^([A-Z]\w*\.|[^hH.][^.]*_|[a-gj-z]\w{3,}$)`)

// lemmasIn lists the names in a span that tactics are given as lemmas, and that Lean has no error about.
func lemmasIn(d draft, s span) (lemmas []string) {
	for _, tree := range d.Trees {
		for _, user := range descendants(tree, slices.Concat(listItems, []string{"exact", "apply", "unfold"})...) {
			names := descendants(user, kindName)
			if !encloses(s, user.Span) || len(names) == 0 || user.Kind == "simpErase" {
				continue
			}
			unknown := func(e project.Diagnostic) bool {
				return encloses(e.Span, names[0].Span) && unknownName.MatchString(e.Message)
			}
			if name := d.at(names[0].Span); looksGlobal.MatchString(name) && !slices.Contains(lemmas, name) && !slices.ContainsFunc(d.Errors, unknown) {
				lemmas = append(lemmas, name)
			}
		}
	}
	return lemmas
}
