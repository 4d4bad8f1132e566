package prover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// reductionShare is the part of a budget that a search from open lemmas gets at least, on top of the rest.
	reductionShare = 2
	// maxReductions is how many proofs may be given up for their lemmas.
	maxReductions = 3
	// maxLemmaTests bounds the tests of one lemma. Its own attempt goes further.
	maxLemmaTests = 500 * time.Millisecond
)

// Reducer proves a goal from lemmas that are still open.
type Reducer struct {
	Project project.Project
	Goal    project.Goal
	// MayAssume reports whether the proof may rest on an open goal, as far as the node knows.
	MayAssume func(crdt.Subject) bool
}

// After follows a search that had this budget and found no proof without open lemmas. If that search
// passed over any, it looks again with them. Where that fails too it returns the failure, less advice that is bad.
func (r Reducer) After(ctx context.Context, failed node.Result, budget time.Duration) (node.Result, error) {
	if !failed.Avoided {
		return failed, nil
	}
	left := max(budget-failed.Spent, budget/reductionShare)
	var unfit []crdt.Task
	for range maxReductions {
		found, err := r.search(ctx, unfit, budget, left)
		failed.Spent, failed.Reach, left = failed.Spent+found.Spent, failed.Reach+found.Reach, left-found.Spent
		if found.Kind != node.ResultProof || err != nil {
			return failed, err
		}
		open := slices.DeleteFunc(slices.Clone(found.Uses), r.isProved)
		bad, err := r.unfitLemmas(ctx, open, found.Restatements, budget)
		if err != nil {
			return failed, err
		}
		if len(bad) == 0 {
			found.Spent, found.Reach, found.Related = failed.Spent, failed.Reach, failed.Related
			if len(open) > 0 {
				found.Kind, found.Lesson = node.ResultReduction, "the only proof found rests on lemmas that are still open"
			}
			return found, nil
		}
		unfit = append(unfit, bad...)
		for _, lemma := range bad {
			if !slices.Contains(found.Restatements, lemma) { // which would still help, once it is proved
				failed.Lesson = strings.TrimSuffix(failed.Lesson, fmt.Sprintf(node.AdviceFormat, lemma))
				failed.Wants = slices.DeleteFunc(failed.Wants, func(wanted crdt.Task) bool { return wanted == lemma })
			}
		}
	}
	return failed, nil
}

func (r Reducer) isProved(lemma crdt.Subject) bool {
	return r.Goal.Proved != nil && r.Goal.Proved(lemma)
}

// search runs the tactic lane with every lemma that may be assumed, but for the unfit. It picks its moves
// for the whole budget, as the search before it did, and stops when what is left has been spent.
func (r Reducer) search(ctx context.Context, unfit []crdt.Task, budget, left time.Duration) (node.Result, error) {
	goal := r.Goal
	goal.Proved = func(lemma crdt.Subject) bool {
		return r.isProved(lemma) || !slices.Contains(unfit, lemma.Task) && r.MayAssume(lemma)
	}
	hole, err := r.Project.Hole(ctx, goal)
	if left <= 0 || err != nil {
		return node.Result{}, err
	}
	session := hole.Explore(left)
	found, err := Tactics(ctx, session, budget)
	found.Spent, found.Reach = session.Close()
	return found, err
}

// unfitLemmas returns those of the open lemmas that restate the goal, or that can be refuted.
func (r Reducer) unfitLemmas(ctx context.Context, open []crdt.Subject, restatements []crdt.Task, budget time.Duration) (unfit []crdt.Task, err error) {
	for _, lemma := range open {
		bad := slices.Contains(restatements, lemma.Task)
		if !bad {
			bad, err = r.isFalse(ctx, lemma, budget)
		}
		if err != nil {
			return nil, err
		}
		if bad {
			unfit = append(unfit, lemma.Task)
		}
	}
	return unfit, nil
}

func (r Reducer) isFalse(ctx context.Context, lemma crdt.Subject, budget time.Duration) (bool, error) {
	hole, err := r.Project.Hole(ctx, project.Goal{Subject: lemma})
	if err != nil {
		return false, err
	}
	found, err := disprove(ctx, hole, tests{effort: min(budget/reductionShare, maxLemmaTests), guesses: true}.refute, budget)
	return found.Kind == node.ResultRefutation, err
}
