package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
)

// Review is what became of the goals that a change touches.
type Review struct {
	Goals []Reviewed `json:"goals"`
	// Problems are the files that may hold such goals, and do not compile or cannot be read.
	Problems []node.Problem `json:"problems,omitempty"`
	// Unread counts those of them that Lean hit a limit on.
	Unread int `json:"unread"`
}

// Reviewed is one goal of a review.
type Reviewed struct {
	Goal           crdt.Task  `json:"goal"`
	File           string     `json:"file"` // from the repository's root
	Line           int        `json:"line"`
	State          node.State `json:"state"` // proved, refuted, open or blocked
	Source         string     `json:"source,omitempty"`
	Counterexample string     `json:"counterexample,omitempty"`
	Reason         string     `json:"reason,omitempty"` // why it is open or blocked
}

// Count returns how many goals are in a state.
func (r Review) Count(state node.State) (count int) {
	for _, goal := range r.Goals {
		if goal.State == state {
			count++
		}
	}
	return count
}

// ReviewChange tries to prove or refute each goal that the working tree has touched since it left base.
// It needs no node, talks to nobody, and keeps no result.
func ReviewChange(ctx context.Context, options daemon.Options, base string) (review Review, err error) {
	files, err := workingTree(options)
	if err != nil {
		return review, err
	}
	revisions, err := revisionsSince(ctx, files.Repo.Root, base)
	if err != nil || len(revisions) == 0 {
		return Review{Goals: []Reviewed{}}, err
	}
	workspace, err := lake.OpenWorkspace(ctx, files.Lake)
	if err != nil {
		return review, err
	}
	defer func() { err = errors.Join(err, workspace.Close()) }()
	touched, err := workspace.Touched(ctx, revisions)
	if err != nil {
		return review, err
	}
	return tryTouched(ctx, options, touched)
}

// revisionsSince returns each Lean file that differs from where HEAD left base.
func revisionsSince(ctx context.Context, root, base string) (revisions []lake.Revision, err error) {
	clone, err := git.Open(ctx, root)
	if err != nil {
		return nil, err
	}
	since, err := clone.ForkPoint(ctx, base)
	if err != nil {
		return nil, err
	}
	edited, err := clone.Edited(ctx, since)
	for path, was := range edited {
		if !strings.HasSuffix(path, ".lean") {
			continue
		}
		var before []byte
		after, err := os.ReadFile(filepath.Join(root, path))
		if was != "" && err == nil {
			before, err = clone.File(ctx, since, was)
		}
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, lake.Revision{Path: path, Before: string(before), After: string(after)})
	}
	return revisions, err
}

func tryTouched(ctx context.Context, options daemon.Options, touched []lake.Touched) (Review, error) {
	count := 0
	for _, file := range touched {
		count += len(file.Goals)
	}
	review := Review{Goals: make([]Reviewed, count)}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(options.Workers)
	next := review.Goals
	for _, file := range touched {
		if file.File.Problem != "" {
			review.Problems = append(review.Problems, node.Problem{File: file.File.Path, Reason: file.File.Problem})
		}
		if file.File.Undecided {
			review.Unread++
		}
		for _, goal := range file.Goals {
			reviewed := &next[0]
			next = next[1:]
			group.Go(func() (err error) {
				*reviewed, err = tryGoal(ctx, options, file.File, goal)
				return err
			})
		}
	}
	return review, group.Wait()
}

func tryGoal(ctx context.Context, options daemon.Options, file *lake.File, goal node.Goal) (Reviewed, error) {
	reviewed := Reviewed{Goal: goal.Task, File: goal.File, Line: goal.Line, State: node.Blocked}
	hole, err := file.Hole(ctx, project.Goal{Subject: goal.Subject})
	if err != nil {
		return reviewed, err
	}
	if reason := hole.Unfillable(); reason != "" {
		reviewed.Reason = cmp.Or(goal.Unfillable, reason)
		return reviewed, nil
	}
	result, err := prover.Prover{Hole: hole}.Search(ctx, options.Budget)
	switch result.Kind {
	case node.ResultProof:
		reviewed.State, reviewed.Source = node.Proved, string(result.Source)
	case node.ResultRefutation:
		reviewed.State, reviewed.Source, reviewed.Counterexample = node.Refuted, string(result.Source), result.Counterexample
	default:
		reviewed.State, reviewed.Reason = node.Open, result.Lesson
	}
	return reviewed, err
}
