package prover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/lists"
	"github.com/qedmesh/qedmesh/node"
)

const (
	askStuck project.Question = "stuck"
	// maxStuckShown is how many of a partial proof's open cases are shown and examined.
	maxStuckShown = 8
)

// stuckGoal is Lean's Qedmesh.Goals.Stuck.
type stuckGoal struct {
	State     string   `json:"state"`
	Obstacles []string `json:"obstacles"`
}

// failure says how far a search came, and why it found no proof. objected is set if it found one that could not be kept.
func (s *search) failure(ctx context.Context, objected string, outOfBudget bool) (result node.Result, err error) {
	result.Avoided = s.avoidedGoal
	for _, lemma := range s.wanted {
		if lemma.IsGoal && !slices.Contains(result.Wants, lemma.Task()) {
			result.Wants = append(result.Wants, lemma.Task())
		}
	}
	var causes []string
	var best outline
	if _, isPart := s.session.(*rationed); s.budget >= briefBudget && s.counterexample == nil && !isPart {
		best, err = s.bestOutline(ctx)
		if err == nil {
			causes, err = s.examine(ctx, best, &result)
		}
	}
	switch {
	case objected != "":
		causes = []string{objected}
	case s.root.hopeless:
		causes = []string{"it looks false"}
	case len(causes) > 0:
	case outOfBudget && best.branch == nil && len(result.Stuck) > 0:
		causes = []string{fmt.Sprintf("no unfolding, induction or case split has made progress, and %v after %d tactics", project.ErrBudget, s.tacticsTried())}
	case outOfBudget:
		causes = []string{fmt.Sprintf("%v after %d tactics", project.ErrBudget, s.tacticsTried())}
	default:
		causes = []string{"no closing tactic proves it, even after unfolding, induction or a case split"}
	}
	var advice string
	if len(s.wanted) > 0 {
		advice = fmt.Sprintf(node.AdviceFormat, s.wanted[0].Task())
	}
	cause := strings.Join(causes, "; ")
	result.Cause, result.Lesson = cause, project.OneLine(cause+best.summary(result.Stuck))
	if len(result.Lesson+advice) > crdt.MaxLessonBytes { // the node must find the advice whole, to keep a private lemma's name from peers
		result.Lesson = strings.ToValidUTF8(result.Lesson[:max(crdt.MaxLessonBytes-len(advice), 0)], "")
	}
	result.Lesson += advice
	return result, err
}

// examine puts a partial proof and its open cases in result, and returns what is known to keep those open.
func (s *search) examine(ctx context.Context, best outline, result *node.Result) (causes []string, err error) {
	if best.branch != nil {
		partial, err := best.write(ctx)
		if err != nil {
			return nil, err
		}
		result.Partial = []byte(partial.String())
	}
	stuck := best.stuck()
	s.session.Allow(briefBudget)
	for _, g := range stuck[:min(len(stuck), maxStuckShown)] {
		var shown stuckGoal
		if err := g.ask(ctx, askStuck, &shown); err != nil && !errors.Is(err, project.ErrBudget) {
			return nil, err
		}
		if shown.State != "" {
			result.Stuck = append(result.Stuck, shown.State)
		}
		causes = lists.AppendNew(causes, slices.Concat(shown.Obstacles, g.missingTactics(), g.limitsHit())...)
	}
	return causes, nil
}

// missingTactics names the tactic that suits an arithmetic goal best, if the project has it and the file does not import it.
func (g *goal) missingTactics() []string {
	tactic := "nlinarith"
	if g.Head == "Eq" {
		tactic = "ring"
	}
	if !slices.Contains(numberTypes, g.Carrier) || len(g.Definitions) > 0 || !g.search.banned[head{name: tacticName(tactic)}] {
		return nil
	}
	if module := g.search.session.ImportFor(tactic); module != "" {
		return []string{fmt.Sprintf("`%s` is not imported here, and `import %s` brings it", tactic, module)}
	}
	return nil
}

// limitsHit names a decision procedure that would have settled a closed goal, had it not run into its limit.
func (g *goal) limitsHit() []string {
	for _, script := range slices.Sorted(maps.Keys(g.outcomes)) {
		if tried := g.outcomes[script]; g.Ground && strings.HasPrefix(script, string(decide)) {
			switch tried.Status {
			case project.Runaway:
				return []string{fmt.Sprintf("`%s` was stopped at its time limit, which grows with the budget", script)}
			case project.Limited:
				return []string{fmt.Sprintf("`%s` hit its limit of %d heartbeats", script, tried.limit)}
			default:
			}
		}
	}
	return nil
}

func (s *search) tacticsTried() (count int) {
	for _, g := range s.goals {
		count += len(g.outcomes)
	}
	return count
}

// summary returns a clause for a lesson: the outline's first split, and the first case that is stuck, given how Lean shows those.
func (o outline) summary(stuck []string) string {
	if o.branch == nil || len(stuck) == 0 {
		return ""
	}
	for len(o.cases) == 1 && o.cases[0].branch != nil {
		o = o.cases[0]
	}
	_, target, _ := strings.Cut(stuck[0], "⊢")
	if len(o.cases) == 1 {
		return fmt.Sprintf("; `%s` leaves ⊢%s", o.branch.move.name, target)
	}
	open := slices.DeleteFunc(slices.Clone(o.cases), func(c outline) bool { return c.progress == 1 })
	return fmt.Sprintf("; `%s` leaves %d of %d cases, stuck at ⊢%s", o.branch.move.tactic(), len(open), len(o.cases), target)
}
