package prover

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/lists"
	"github.com/qedmesh/qedmesh/node"
)

// proveCases searches each goal of a hole alone, after a search for one tactic that closes them all has
// ended in result. The budget covers that search too.
func proveCases(ctx context.Context, hole project.Hole, result node.Result, budget time.Duration) (_ node.Result, err error) {
	searchMore := func(session project.Session, run strategy) {
		before := result
		result, err = run(ctx, session, budget)
		spent, reach := session.Close()
		result.Spent, result.Reach = before.Spent+spent, before.Reach+reach
	}
	var proofs []string
	for i := range hole.Cases() {
		searchMore(hole.ExploreCase(i, budget-result.Spent), Tactics)
		if result.Kind == node.NoResult || err != nil {
			return result, err
		}
		proofs = lists.AppendNew(proofs, string(result.Source))
	}
	searchMore(hole.Explore(budget), func(ctx context.Context, session project.Session, _ time.Duration) (node.Result, error) {
		return placeCases(ctx, session, proofs)
	})
	return result, err
}

// placeCases makes one proof of those of the cases: the first that serves all, or else a choice among them.
func placeCases(ctx context.Context, session project.Session, proofs []string) (node.Result, error) {
	var objection string
	for _, source := range append(slices.Clip(proofs), choiceOf(proofs)) {
		placed, err := session.Place(ctx, source)
		if placed.Objection == "" || err != nil {
			return placed.Result, err
		}
		objection = placed.Objection
	}
	return node.Result{Lesson: project.OneLine("each of its cases has a proof, but they cannot be kept together: " + objection)}, nil
}

// takesBar matches the tactics that could take the next `|` for their own.
var takesBar = regexp.MustCompile(`\b(with|rintro|intro|obtain|fun|first|solve)\b`)

// choiceOf writes a tactic that tries each proof until one closes the goal.
func choiceOf(proofs []string) string {
	text := "solve"
	for _, proof := range proofs {
		if takesBar.MatchString(proof) {
			proof = "(" + strings.ReplaceAll(proof, "\n", "\n ") + ")"
		}
		text += "\n| " + strings.ReplaceAll(proof, "\n", "\n  ")
	}
	return text
}
