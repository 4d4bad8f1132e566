package daemon

import (
	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/forge/outbox"
)

// Summary is how a run ended, over the goals that it was to work on.
type Summary struct {
	Goals  int `json:"goals"`
	Proved int `json:"proved"` // by anyone, and accepted here
	// Submitted counts those of them that have a pull request, or have merged.
	Submitted int `json:"submitted"`
	Refuted   int `json:"refuted"`
	Blocked   int `json:"blocked"`
	// SetAside counts goals whose attempts kept breaking down, which are undecided.
	SetAside int `json:"set_aside"`
	// Unread counts files that Lean hit a limit on, which may hold more goals.
	Unread int               `json:"unread"`
	Digest crdt.Hash         `json:"digest"`
	Lanes  []node.LaneStatus `json:"lanes,omitempty"`
	Joined bool              `json:"-"` // the node is a donor's, with no clone of the user's own
	// Outbox is set if the node opens pull requests.
	Outbox *outbox.Status `json:"outbox,omitempty"`
}

func (d *Daemon) summarize() Summary {
	status := d.node.Status()
	summary := Summary{Joined: d.project.joined != nil, SetAside: status.Broken, Unread: len(d.scanner.undecided), Digest: status.Digest, Lanes: status.Lanes, Outbox: status.Outbox}
	for _, goal := range d.node.Goals() {
		if goal.Parent != "" || !d.scanner.selection(goal.ID) {
			continue
		}
		summary.Goals++
		switch goal.State {
		case node.Submitted, node.Merged:
			summary.Proved++
			summary.Submitted++
		case node.Proved:
			summary.Proved++
		case node.Refuted:
			summary.Refuted++
		case node.Blocked:
			summary.Blocked++
		default:
		}
	}
	return summary
}
