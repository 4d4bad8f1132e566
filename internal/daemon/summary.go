package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify"
)

// Summary is the outcome of a run, for the goals that it was to work on.
type Summary struct {
	Goals  int `json:"goals"`
	Proved int `json:"proved"` // by anyone, and accepted here
	// Submitted counts those of them that have a pull request, or have merged.
	Submitted int `json:"submitted"`
	Refuted   int `json:"refuted"`
	Blocked   int `json:"blocked"`
	// Reduced holds the goals that have a proof only from lemmas that are still open.
	Reduced []project.Reduction `json:"reduced,omitempty"`
	// SetAside counts goals whose attempts kept breaking down, which are undecided.
	SetAside int `json:"set_aside"`
	// Unread counts files that Lean hit a limit on, which may hold more goals.
	Unread int `json:"unread"`
	// Problems are the files that do not compile or cannot be read, those among them.
	Problems []node.Problem `json:"problems,omitempty"`
	// Skipped holds the open goals that this run did not try.
	Skipped []Skipped `json:"skipped,omitempty"`
	// NeedAxioms holds the goals whose statement, or whose only proof found, rests on an axiom that is not allowed.
	NeedAxioms []NeedsAxiom `json:"need_axioms,omitempty"`
	// Provers says whose the proofs are. It is empty for a node in no mesh that has only its own.
	Provers []Prover `json:"provers,omitempty"`
	// PeersReached counts the peers that the run was ever connected to. It is nil outside a mesh.
	PeersReached *int `json:"peers_reached,omitempty"`

	Digest crdt.Hash         `json:"digest"`
	Lanes  []node.LaneStatus `json:"lanes,omitempty"`
	Joined bool              `json:"-"` // the node is a donor's, with no clone of the user's own
	// unmatched says that the user's globs named no goal, and that the run had no other use.
	unmatched bool
	// unreadable says that no goal was found in the whole project, and that some file has a problem.
	unreadable bool
	// Outbox is set if the node opens pull requests.
	Outbox *outbox.Status `json:"outbox,omitempty"`
}

// Skipped is the goals that were left untried for one reason.
type Skipped struct {
	Reason node.Skip   `json:"reason"`
	Goals  int         `json:"goals"`
	First  []crdt.Task `json:"first"`            // up to three of them
	Detail string      `json:"detail,omitempty"` // why the first is reserved
}

// NeedsAxiom is a goal that is blocked or open for want of an axiom. The reason names that, and says how to allow it.
type NeedsAxiom struct {
	Goal   crdt.Task  `json:"goal"`
	State  node.State `json:"state"`
	Reason string     `json:"reason"`
}

// Reserved is the reason for skipping a goal that is left to people.
const Reserved node.Skip = "reserved"

// Prover is a node, and the number of goals that it proved.
type Prover struct {
	Agent string `json:"agent"`
	Self  bool   `json:"self"`
	Goals int    `json:"goals"`
}

func (d *Daemon) summarize() Summary {
	status := d.node.Status()
	summary := Summary{
		Joined: d.repo.Joined != nil, SetAside: status.Broken, Unread: len(d.scanner.undecided), Problems: status.Problems,
		Digest: status.Digest, Lanes: status.Lanes, Outbox: status.Outbox,
	}
	goals, proved := d.node.Goals(), map[crdt.Task]bool{}
	summary.unreadable = len(goals) == 0 && len(summary.Problems) > 0
	for _, goal := range goals {
		if goal.Parent != "" || !d.scanner.selected(goal.ID) {
			continue
		}
		proved[goal.ID] = goal.State.Solved()
		summary.noteSkip(goal, d.whySkipped(goal))
		if reason := d.axiomNeededBy(goal, status.Key); reason != "" {
			summary.NeedAxioms = append(summary.NeedAxioms, NeedsAxiom{goal.ID, goal.State, reason})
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
		case node.Reduced:
			summary.Reduced = append(summary.Reduced, project.Reduction{Task: goal.ID, RestsOn: goal.RestsOn})
		case node.Blocked:
			summary.Blocked++
		default:
		}
	}
	summary.unmatched = summary.Goals == 0 && len(d.options.Goals) > 0 && d.mesh.kind == node.Alone && summary.Outbox == nil
	provers := proversOf(slices.DeleteFunc(d.node.Proofs(), func(proof node.Proof) bool { return !proved[proof.Subject.Task] }), status.Key)
	if d.mesh.kind != node.Alone {
		summary.PeersReached = new(len(d.mesh.reach.peers))
	}
	if d.mesh.kind != node.Alone || slices.ContainsFunc(provers, func(p Prover) bool { return !p.Self }) {
		summary.Provers = provers
	}
	return summary
}

func (d *Daemon) whySkipped(goal node.Listing) node.Skip {
	if goal.Reserved && goal.State == node.Open && !d.options.Retry {
		return Reserved
	}
	return d.node.Skipped(goal.ID)
}

// axiomNeededBy returns why a goal is blocked, or why this node last failed at it, if that is an axiom.
func (d *Daemon) axiomNeededBy(goal node.Listing, self crdt.Key) (reason string) {
	switch {
	case goal.State == node.Blocked:
		reason = goal.Reason
	case goal.State == node.Open && !goal.Reserved:
		story, _ := d.node.Story(goal.ID)
		for _, event := range story.Events {
			if event.Did == node.DidFail && event.Author == self {
				reason = event.Detail
			}
		}
	}
	if !verify.NamesAxiom(reason) {
		return ""
	}
	return reason
}

func (s *Summary) noteSkip(goal node.Listing, reason node.Skip) {
	const named = 3
	if reason == node.NotSkipped {
		return
	}
	at := slices.IndexFunc(s.Skipped, func(skipped Skipped) bool { return skipped.Reason == reason })
	if at < 0 {
		at, s.Skipped = len(s.Skipped), append(s.Skipped, Skipped{Reason: reason})
	}
	s.Skipped[at].Goals++
	if s.Skipped[at].Goals <= named {
		s.Skipped[at].First = append(s.Skipped[at].First, goal.ID)
	}
	if reason == Reserved {
		s.Skipped[at].Detail = cmp.Or(s.Skipped[at].Detail, goal.Reason)
	}
}

// proversOf counts each author's proofs, the busiest first. It goes by keys, since anyone can take a name.
func proversOf(proofs []node.Proof, self crdt.Key) []Prover {
	byKey := map[crdt.Key]Prover{}
	for _, proof := range proofs {
		byKey[proof.Author] = Prover{Agent: proof.Agent, Self: proof.Author == self, Goals: byKey[proof.Author].Goals + 1}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b Prover) int {
		return cmp.Or(cmp.Compare(b.Goals, a.Goals), cmp.Compare(a.Agent, b.Agent))
	})
}

// noGoalsError returns the error for a project that has no goals because files could not be read. It is nil if there is no problem.
func noGoalsError(problems []node.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	others := ""
	if len(problems) > 1 {
		others = fmt.Sprintf(" (and %s)", english.Plural(len(problems)-1, "more file", ""))
	}
	return fault.Usagef("no goal could be read, because of %s%s", problems[0], others)
}

// Err returns why a run that ended by itself counts as failed, or nil.
// Goals that could not be proved are no error, nor are those that wait for a quota.
func (s Summary) Err() error {
	switch down := s.leftFor(func(why route.Fault) bool { return why != route.Quota }); {
	case len(down) > 0:
		return errors.New(strings.Join(down, "\n"))
	case s.Unread > 0:
		return fmt.Errorf("%s could not be read to the end, as the warnings above say, so there may be more goals", english.Plural(s.Unread, "file", ""))
	case s.SetAside > 0:
		return fmt.Errorf("attempts at %s kept breaking down, as the warnings above say; `qedmesh doctor` may find why", english.Plural(s.SetAside, "goal", ""))
	case s.unreadable:
		return noGoalsError(s.Problems)
	case s.unmatched:
		return fault.Usagef("no goal matches --goal, which takes an id, a glob of ids or a theorem's full name; `qedmesh goals` lists the ids")
	}
	return OutboxError(s.Outbox)
}

// OverQuota returns a line for each lane that has goals waiting because its quota is spent.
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
