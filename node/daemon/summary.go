package daemon

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/forge/outbox"
	"github.com/qedmesh/qedmesh/node/prover/route"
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
	// unmatched says that the user's globs named no goal, and that the run had no other use.
	unmatched bool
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
	summary.unmatched = summary.Goals == 0 && len(d.options.Goals) > 0 && d.mesh.kind == node.Alone && summary.Outbox == nil
	return summary
}

// Err says why a run that came to its own end is no success, or is nil. Goals that
// were tried in vain are no error, nor are those that wait for a quota.
func (s Summary) Err() error {
	switch down := s.leftFor(func(why route.Fault) bool { return why != route.Quota }); {
	case len(down) > 0:
		return errors.New(strings.Join(down, "\n"))
	case s.Unread > 0:
		return fmt.Errorf("%s could not be read to the end, as the warnings above say, so there may be more goals", english.Plural(s.Unread, "file", ""))
	case s.SetAside > 0:
		return fmt.Errorf("attempts at %s kept breaking down, as the warnings above say; `qedmesh doctor` may find why", english.Plural(s.SetAside, "goal", ""))
	case s.unmatched:
		return fault.Usagef("no goal matches --goal, which takes an id, a glob of ids or a theorem's full name; `qedmesh goals` lists the ids")
	}
	return OutboxError(s.Outbox)
}

// OverQuota tells of the goals that are left for lanes whose quota is spent.
func (s Summary) OverQuota() []string {
	return s.leftFor(func(why route.Fault) bool { return why == route.Quota })
}

func (s Summary) leftFor(matches func(route.Fault) bool) (lines []string) {
	for _, lane := range s.Lanes {
		if lane.Resting != "" && lane.Waiting > 0 && matches(lane.Fault) {
			lines = append(lines, fmt.Sprintf("%s left for the next run, because %s", english.Plural(lane.Waiting, "goal", ""), lane.Resting))
		}
	}
	return lines
}
