package prover

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// maxUsing bounds the names in a Guide.
	maxUsing = 32
	// The search without a hint that has failed gets at least this part of the budget.
	unhintedShare = 4
)

// Guide is a user's advice for one goal.
type Guide struct {
	Hint  string   // tactics to start with, which may leave goals or hold `sorry`s
	Using []string // lemmas and definitions to try first
}

// leanName matches a name and nothing more, since the search runs its tactics outside the quarantine.
var leanName = regexp.MustCompile(`^[\pL_][\pL\pN_'!?]*(\.([\pL\pN_][\pL\pN_'!?]*|«[\pL\pN_' .-]+»))*$`)

// Check returns an error for a guide that is malformed.
func (g Guide) Check() error {
	if len(g.Using) > maxUsing {
		return fault.Usagef("--using takes at most %d names", maxUsing)
	}
	for _, name := range g.Using {
		if !leanName.MatchString(name) {
			return fault.Usagef("--using takes the name of one lemma or definition, and not %q; give tactics with --hint", name)
		}
	}
	return nil
}

// Lane is a way to work on a prover's hole, within a budget of CPU time.
type Lane func(context.Context, Prover, time.Duration) (node.Result, error)

// Guided follows a user's advice. If there is no hint or it leads to no proof, the lane takes over,
// and the result's Errors say what Lean objected to in the hint.
func (p Prover) Guided(ctx context.Context, guide Guide, lane Lane, budget time.Duration) (node.Result, error) {
	if err := guide.Check(); err != nil {
		return node.Result{}, err
	}
	if len(guide.Using) > 0 {
		p.Hole = guidedHole{p.Hole, guide.Using}
	}
	var hinted node.Result
	var err error
	if guide.Hint != "" && p.Unfillable() == "" {
		hinted, err = p.followHint(ctx, []byte(guide.Hint), budget)
		if hinted.Kind == node.ResultProof || err != nil {
			return hinted, err
		}
	}
	p.Hints = slices.Concat(p.Hints, hinted.Learned)
	result, err := lane(ctx, p, max(budget-hinted.Spent, budget/unhintedShare))
	result.Errors, result.Learned, result.Spent = hinted.Errors, slices.Concat(hinted.Learned, result.Learned), hinted.Spent+result.Spent
	if result.Kind != node.NoResult || err != nil {
		return result, err
	}
	if len(hinted.Partial) > 0 {
		result.Partial, result.Stuck, result.Cause = hinted.Partial, hinted.Stuck, cmp.Or(hinted.Cause, result.Cause)
		result.Lesson = project.OneLine(fmt.Sprintf("%s; with the hint, %s still stuck", result.Cause, english.Plural(len(result.Stuck), "case is", "cases are")))
	}
	return result, p.checkNames(ctx, guide.Using)
}

// followHint runs a hint, and searches each goal that it leaves.
func (p Prover) followHint(ctx context.Context, hint []byte, budget time.Duration) (node.Result, error) {
	said, err := p.Try(ctx, hint, max(budget, time.Second))
	if err != nil {
		return node.Result{}, err
	}
	if said.TimedOut || len(said.Goals) == 0 && len(said.Errors) > 0 {
		return node.Result{Errors: strings.Join(said.Errors, "\n")}, nil
	}
	result, err := p.Offer(ctx, project.WithoutBy(hint), budget)
	if len(said.Errors) > 0 || len(result.Partial) > 0 || result.Kind == node.ResultProof {
		result.Errors = strings.Join(said.Errors, "\n")
	}
	if string(result.Partial) == "sorry" {
		result.Partial = nil
	}
	return result, err
}

// checkNames returns an error for the first name that Lean does not know.
func (p Prover) checkNames(ctx context.Context, names []string) error {
	for _, name := range names {
		said, _ := p.Try(ctx, []byte("have := @"+name), time.Second) // if Lean cannot tell, the name may be right
		if slices.ContainsFunc(said.Errors, func(text string) bool { return strings.Contains(text, "Unknown") }) {
			return fault.Usagef("Lean knows no %s at this goal; `qedmesh search` finds names", name)
		}
	}
	return ctx.Err()
}

// guidedHole is a hole whose searches, and those of its parts, try some names first.
type guidedHole struct {
	project.Hole
	names []string
}

type guidedSession struct {
	project.Session
	names []string
}

func (h guidedHole) Explore(budget time.Duration) project.Session {
	return guidedSession{h.Hole.Explore(budget), h.names}
}

func (h guidedHole) Derive(ctx context.Context, source []byte) (project.Sketch, error) {
	sketch, err := h.Hole.Derive(ctx, source)
	for i, part := range sketch.Parts {
		sketch.Parts[i].Hole = guidedHole{part.Hole, h.names}
	}
	return sketch, err
}

// byGuide uses the names that the user has given.
func byGuide(_ context.Context, g *goal) (proposal, error) {
	guided, ok := g.search.session.(guidedSession)
	if !ok || g.needsIntro() {
		return proposal{}, nil
	}
	var moves []move
	for _, facts := range [][]string{guided.names, slices.Concat(directNames(g.State), guided.names)} {
		moves = append(moves, tryNamedSimp.with(facts...).mayLoop(), tryNamedSimpAll.with(facts...).mayLoop(), tryNamedGrind.with(facts...))
	}
	moves = append(moves, tryNamedChain.with(guided.names...).mayLoop())
	for _, name := range guided.names {
		moves = append(moves, tryNamedRewrite.with(name), tryNamedRewriteBack.with("← "+name), tryNamedApply.on(name))
	}
	return proposal{moves: moves}, nil
}
