package unsorry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/verify"
)

// subGoal is a part of a sketch as a goal of the repository.
type subGoal struct {
	id        crdt.Task
	statement statement
}

// addSplit adds a sketch's records to the patch, or lists the goal there as left out.
func (p *Project) addSplit(ctx context.Context, patch *project.Patch, sketch project.Proof, solver string) error {
	goal := sketch.Goal.Task
	subs, err := p.subGoals(ctx, sketch)
	var edits []project.Edit
	if err == nil {
		c := creditFor(sketch)
		c.solver = solver
		edits, err = p.splitEdits(goal, subs, c, time.Now())
	}
	if _, unusable := errors.AsType[project.UnusableError](err); unusable || errors.Is(err, lake.ErrNoGoal) {
		patch.LeftOut = append(patch.LeftOut, project.Omission{Task: goal, Reason: err.Error()})
		return nil
	}
	patch.Split, patch.Edits = append(patch.Split, goal), append(patch.Edits, edits...)
	return err
}

func unusablef(format string, args ...any) error {
	return project.UnusableError{Reason: fmt.Sprintf(format, args...)}
}

// subGoals checks the sketch again, and has Lean state each part as a theorem.
func (p *Project) subGoals(ctx context.Context, sketch project.Proof) ([]subGoal, error) {
	h, err := p.hole(ctx, sketch.Goal)
	if err != nil {
		return nil, err
	}
	whole, err := h.file.HoleOf(ctx, h.goal.Task, project.Goal{Subject: sketch.Goal})
	if err != nil {
		return nil, err
	}
	check, err := whole.Split(ctx, sketch.Source, nil)
	if err != nil {
		return nil, err
	}
	if check.Outcome != verify.Accept {
		return nil, unusablef("its sketch does not work in its place: %s", check.Reason)
	}
	var subs []subGoal
	for i, part := range check.Parts {
		open, err := h.file.HoleOf(ctx, h.goal.Task, project.Goal{Subject: part.Subject, Ancestry: []project.Split{{Parent: sketch.Goal, Sketch: sketch.Source}}})
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("%s_s%d", h.statement.name, i+1)
		text, err := open.Restate(ctx, name)
		if err != nil {
			return nil, err
		}
		s, err := parseStatement(text)
		// Gate A reads a statement up to its first :=, so it could bind no proof to one with a `let`.
		if err != nil || s.name != name || !strings.HasSuffix(collapseSpace(text), s.text+" := by sorry") || !IsID(string(part.Subject.Task)) {
			return nil, unusablef("%s cannot be written as a goal that unsorry's gates read", part.Subject.Task)
		}
		subs = append(subs, subGoal{part.Subject.Task, s})
	}
	return subs, nil
}

// splitEdits returns the decomposition, a statement and a record for each sub-goal,
// the parent's record marked as blocked, and the run's record if the solver is known.
func (p *Project) splitEdits(goal crdt.Task, subs []subGoal, c credit, now time.Time) ([]project.Edit, error) {
	before, _ := readFile(p.root, recordPath(goal)) // then it does not parse
	parent, err := parseGoal(string(goal), unixText(before))
	blocked, recordErr := parseRecord(string(before))
	switch {
	case err != nil || recordErr != nil || !parent.open:
		return nil, unusablef("%s no longer says that the goal is open", recordPath(goal))
	case parent.depth >= crdt.MaxDepth:
		return nil, unusablef("it is %d splits deep, which is unsorry's limit", parent.depth)
	}
	blocked.set("status", "blocked", "id")

	split := splitRecord(goal, subs, c.agent, now)
	edits := []project.Edit{split, {Path: recordPath(goal), Before: before, After: []byte(blocked.String())}}
	for _, sub := range subs {
		if p.exists(recordPath(sub.id)) || p.exists(leanPath(sub.id)) {
			return nil, unusablef("it has been split before: %s exists", sub.id)
		}
		edits = append(edits, project.Edit{Path: leanPath(sub.id), After: []byte(sub.statement.source)}, subGoalRecord(sub.id, split.Path, parent.depth+1, now))
	}
	if c.solver != "" {
		edits = append(edits, runRecord(goal, "decomposed", none, c, now))
	}
	return edits, nil
}

const none = "∅"

// tallBlock writes a block with a line for each field, as unsorry's line-based edits need.
func tallBlock(label string, lines ...string) string {
	return blockOpens + label + blockCloses + "{\n  " + strings.Join(lines, "\n  ") + "\n}\n"
}

func splitRecord(goal crdt.Task, subs []subGoal, agent string, now time.Time) project.Edit {
	var entries, edges []string
	for i, sub := range subs {
		label := fmt.Sprintf("sub%c", '₁'+i)
		entries = append(entries, fmt.Sprintf("%s≜⟨id≜%s,sha≜%s⟩", label, sub.id, sub.statement.sha()))
		edges = append(edges, fmt.Sprintf("Post(%s)⊆Pre(parent)", label))
	}
	stem := fmt.Sprintf("%s.%s", goal, agent)
	return project.Edit{Path: splitsDir + "/" + stem + recordExt, After: newRecord("decomp."+stem, "decomposition", now,
		block("Ω:Decomp", "parent", string(goal), "agent", agent),
		tallBlock("Σ:Subs", entries...),
		tallBlock("Γ:Edges", strings.Join(edges, "; ")),
		"⟦Λ:Requeue⟧{∀s∈subs:goal(s)≫status≔open}\n",
	)}
}

func subGoalRecord(id crdt.Task, source string, depth int, now time.Time) project.Edit {
	return project.Edit{Path: recordPath(id), After: newRecord("goal."+string(id), "goal", now,
		tallBlock("Ω:Goal", "id≜"+string(id), "phase≜prove", "status≜open", "difficulty≜1"),
		tallBlock("Σ:Source", "src≜"+source),
		tallBlock("Γ:Deps", "deps≜⟨⟩"),
		tallBlock("Λ:Artifact", "lean≜"+leanPath(id), "sha≜"+none, fmt.Sprint("depth≜", depth)),
	)}
}
