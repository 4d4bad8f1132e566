package app

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/node"
)

// spareDrafts leaves out each proof that would replace a broken one whose text the last commit lacks,
// since git could not bring that back. It keeps those whose ids are among the patterns.
func spareDrafts(ctx context.Context, all *daemon.Proofs, root string, goalsByFile map[string][]node.Goal, patterns []string) {
	uncommitted := map[crdt.Task]bool{}
	for path, goals := range goalsByFile {
		committed := sync.OnceValue(func() string { return repository.CommittedText(ctx, root, path) + "\n" })
		for _, goal := range goals {
			isID := func(pattern string) bool {
				return pattern == string(goal.Task) || pattern == glob.QuoteMeta(string(goal.Task))
			}
			if goal.Draft != "" && !slices.ContainsFunc(patterns, isID) {
				uncommitted[goal.Task] = !strings.Contains(committed(), goal.Draft+"\n")
			}
		}
	}
	var kept [][]project.Proof
	for _, proofs := range all.Choices {
		if task := proofs[0].Goal.Task; uncommitted[task] {
			const reason = "it would replace a proof of yours that is not committed; name the goal to write it even so, or run `qedmesh repair`"
			all.LeftOut = append(all.LeftOut, project.Omission{Task: task, Reason: reason})
		} else {
			kept = append(kept, proofs)
		}
	}
	all.Choices = kept
}
