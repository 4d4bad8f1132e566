package daemon

import (
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

// ForgetRoute returns the goals that have left the project and whose proofs the node keeps, and may remove those.
const ForgetRoute api.Route[ForgetRequest, []crdt.Task] = "forget"

// ForgetRequest chooses among those goals.
type ForgetRequest struct {
	Goals  []string `json:"goals"` // globs; none means all
	Remove bool     `json:"remove"`
}

func (d *Daemon) forget(ctx context.Context, request ForgetRequest) ([]crdt.Task, error) {
	selected, err := d.project.Select(request.Goals)
	if err != nil {
		return nil, err
	}
	// Unlike a question, this cannot go by an old reading while the node is paused.
	if err := d.caps.unlessPaused(ctx, d.rescan); err != nil {
		return nil, err
	}
	tasks, err := ask(ctx, d, (*node.Node).Leftovers)
	tasks = slices.DeleteFunc(append([]crdt.Task{}, tasks...), func(task crdt.Task) bool { return !selected(task) })
	switch {
	case err != nil || !request.Remove:
		return tasks, err
	case len(tasks) == 0 && len(request.Goals) > 0:
		return nil, fault.Refusedf("no proof is kept of such a goal that has left the project; `qedmesh forget` lists those that are")
	}
	problems, err := ask(ctx, d, (*node.Node).Problems)
	if err != nil {
		return nil, err
	} else if len(problems) > 0 && len(request.Goals) == 0 {
		return nil, fault.Refusedf("%v; its goals may only seem to have left, so mend it first, or name the goals to forget", problems[0])
	}
	d.post(node.Forget{Tasks: tasks})
	return ask(ctx, d, func(*node.Node) []crdt.Task { return tasks }) // by when they are off the disk
}
