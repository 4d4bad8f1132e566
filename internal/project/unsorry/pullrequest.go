package unsorry

import (
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
)

// unsorry's rules for admitting a pull request, from its tools/repo/pr_admission.py.
const (
	// QueuePrefix must start the branch of a proof that comes from unsorry's own repository.
	QueuePrefix = "queued/prove/"
	// MaxQueued is how many pull requests from such branches one author may have open.
	MaxQueued = 20
)

// AdmissionLabels mark a pull request that was closed for breaking one of those rules.
var AdmissionLabels = []string{"blocked-direct-submit", "over-author-quota"}

// PullRequest is the wording that unsorry's checks require. With it, unsorry merges
// a proof by itself. A split is merged only by a maintainer.
type PullRequest struct {
	Branch, Title, Body string
	QueueBranch         string // replaces Branch in unsorry's own repository, if set
}

// PullRequest returns the pull request for one proof or sketch. Each call names a new branch.
func (p *Project) PullRequest(proof project.Proof) (PullRequest, error) {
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
		Branch:      fmt.Sprintf("feature/goal-%s-prove-%s-%s", goal, credit.agent, randomHex(6)),
		QueueBranch: fmt.Sprintf("%s%s/%s-%s", QueuePrefix, goal, credit.agent, randomHex(6)),
		Title:       fmt.Sprintf("prove(%s): %s by %s", goal, s.name, credit.agent),
		Body: fmt.Sprintf("Proves the goal `%s`: the new module `Unsorry.%s` restates and proves `%s`.\n\n"+
			"Agent `%s` found the proof with `%s/%s`. Before this was opened, qedmesh replayed the proof in the kernel, "+
			"checked its axioms, and built the module and its binding without warnings.\n",
			goal, p.freeStem(goal, s), s.name, credit.agent, credit.provider, credit.model),
	}, nil
}

// GoalsProvedBy returns the goal in a pull request's title, or those that the body of a batch lists.
func GoalsProvedBy(title, body string) (goals []crdt.Task) {
	if goal, proves := goalIn(title, "prove"); proves {
		return []crdt.Task{goal}
	}
	if !strings.HasPrefix(title, "prove-batch(") {
		return nil
	}
	_, rest, _ := strings.Cut(body, "Batch-Goals:")
	list, _, _ := strings.Cut(rest, "\n")
	for goal := range strings.FieldsSeq(list) {
		if IsID(goal) {
			goals = append(goals, crdt.Task(goal))
		}
	}
	return goals
}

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
