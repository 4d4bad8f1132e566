package unsorry

import (
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/pool"
)

// PullRequest is the wording under which unsorry merges a proof by itself.
type PullRequest struct{ Branch, Title, Body string }

// PullRequest words the pull request for one proof or sketch. Each call names a new branch.
func (p *Pool) PullRequest(proof pool.Proof) (PullRequest, error) {
	goal := proof.Goal.Task
	s, err := p.statement(goal)
	if err != nil {
		return PullRequest{}, err
	}
	credit := creditFor(proof)
	if proof.Sketch {
		return PullRequest{
			Branch: fmt.Sprintf("feature/goal-%s-decompose-%s-%s", goal, credit.agent, randomHex(6)),
			Title:  fmt.Sprintf("decompose(%s): sub-lemmas of %s by %s", goal, s.name, credit.agent),
			Body: fmt.Sprintf("Splits the goal `%s` into sub-goals, and marks it blocked.\n\n"+
				"Agent `%s` found the split with `%s/%s`. Before this was opened, qedmesh had the kernel check that the sub-goals imply `%s`.\n",
				goal, credit.agent, credit.provider, credit.model, s.name),
		}, nil
	}
	return PullRequest{
		Branch: fmt.Sprintf("feature/goal-%s-prove-%s-%s", goal, credit.agent, randomHex(6)),
		Title:  fmt.Sprintf("prove(%s): %s by %s", goal, s.name, credit.agent),
		Body: fmt.Sprintf("Proves the goal `%s`: the new module `Unsorry.%s` restates and proves `%s`.\n\n"+
			"Agent `%s` found the proof with `%s/%s`. Before this was opened, qedmesh replayed the proof in the kernel, "+
			"checked its axioms, and built the module and its binding without warnings.\n",
			goal, p.freeStem(goal, s), s.name, credit.agent, credit.provider, credit.model),
	}, nil
}

// GoalOfTitle returns the goal that a pull request with this title proves.
func GoalOfTitle(title string) (crdt.Task, bool) { return goalIn(title, "prove") }

// GoalSplitByTitle returns the goal that a pull request with this title splits.
func GoalSplitByTitle(title string) (crdt.Task, bool) { return goalIn(title, "decompose") }

func goalIn(title, verb string) (crdt.Task, bool) {
	rest, found := strings.CutPrefix(title, verb+"(")
	goal, _, closed := strings.Cut(rest, "):")
	if !found || !closed || !IsID(goal) {
		return "", false
	}
	return crdt.Task(goal), true
}
