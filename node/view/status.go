package view

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/checks"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/node/step"
)

// Status is what a node is doing, and why.
type Status struct {
	Agent   string              `json:"agent"`
	Key     crdt.Key            `json:"key"`
	Peers   int                 `json:"peers"` // connected
	Members []Member            `json:"members"`
	Paused  bool                `json:"paused"`
	Reasons []string            `json:"reasons"` // why it is paused, slowed or idle
	Goals   map[goals.State]int `json:"goals"`
	Parts   map[goals.State]int `json:"parts"` // of goals that are split, which Goals leaves out
	Digest  crdt.Hash           `json:"digest"`
	Working []crdt.Task         `json:"working"`
	Checks  int                 `json:"checks"`    // waiting or under way
	Failed  int                 `json:"failed"`    // open goals that this node or a peer has tried
	Broken  int                 `json:"set_aside"` // open goals whose attempts keep breaking down
	Strict  int                 `json:"strict"`    // goals that need an anchor's lease
	Reading bool                `json:"reading"`   // the project is still being read
	Lanes   []LaneStatus        `json:"lanes"`
	// Problems are the files that do not compile or cannot be read, which may hold more goals.
	Problems []goals.Problem `json:"problems,omitempty"`
	// Outbox is nil unless the node submits.
	Outbox *outbox.Status `json:"outbox,omitempty"`
	jobs.Effort
	Backlog
}

// Proved counts the goals that are solved.
func (s Status) Proved() (count int) {
	for state, number := range s.Goals {
		if state.Solved() {
			count += number
		}
	}
	return count
}

// Backlog is the checking that a node owes.
type Backlog struct {
	Debt     float64     `json:"debt"`              // in seconds of checking, weighted by risk
	FanOut   int         `json:"fan_out,omitempty"` // attempts a window, while debt limits them
	Disputed []crdt.Task `json:"disputed"`          // goals on whose proof verifiers disagree
}

// Member is a live node of the mesh.
type Member struct {
	Agent   string   `json:"agent"`
	Key     crdt.Key `json:"key"`
	Workers int      `json:"workers"`
}

// Status describes the node as of its last step.
func (v *View) Status() Status {
	wholes, parts := v.countStates()
	readiness := &v.goals.Tally.Wholes.Readiness
	status := Status{
		Agent:    v.env.Agent,
		Key:      v.env.Key,
		Peers:    len(v.links.Peers),
		Members:  []Member{},
		Paused:   v.jobs.Allowed == 0 && v.jobs.Workers > 0,
		Goals:    map[goals.State]int{},
		Parts:    parts,
		Failed:   v.goals.Tally.Failed,
		Broken:   readiness[goals.SetAside],
		Strict:   v.goals.Tally.Strict,
		Digest:   v.store.Shared.Digest(),
		Working:  []crdt.Task{},
		Checks:   v.checks.Load(),
		Reading:  !v.goals.Read,
		Lanes:    v.Lanes(),
		Outbox:   v.Outbox(),
		Effort:   v.jobs.Effort,
		Problems: v.Problems(),
		Backlog:  Backlog{Debt: v.Debt(), Disputed: v.checks.Disputed()},
	}
	if v.checks.Indebted() {
		status.FanOut = v.checks.Pace.FanOut
	}
	for _, state := range goals.States {
		status.Goals[state] = wholes[state]
	}
	for _, path := range v.goals.Outdated {
		for _, g := range v.goals.ByFile[path] {
			if g.File == path && v.goals.JustFilled(g) {
				status.Goals[g.State(v.env.Now)]--
			}
		}
	}
	for _, peer := range v.roster.Members {
		if heartbeat := peer.Heartbeat.Body; peer.Alive() {
			status.Members = append(status.Members, Member{Agent: heartbeat.Agent, Key: peer.Key, Workers: int(heartbeat.Workers)})
		}
	}
	for _, running := range v.jobs.Running {
		if running.Kind != step.Attempt {
			status.Checks++
		} else if !running.Suspended() && !slices.Contains(status.Working, running.Goal.Task) {
			status.Working = append(status.Working, running.Goal.Task)
		}
	}
	status.Reasons = append([]string{}, slices.Concat(v.jobs.Reasons, v.leases.Reasons(), v.laneReasons(), v.checkReasons())...)
	if activity := v.deep.Activity(); activity != "" {
		status.Reasons = append(status.Reasons, activity)
	}
	if !status.Paused && !v.checks.Throttled() && v.jobs.Workers > 0 && len(v.jobs.Running)+len(v.claims.Batches) == 0 {
		status.Reasons = append(status.Reasons, v.whyIdle())
	}
	return status
}

func (v *View) whyIdle() string {
	count := func(kind goals.Readiness) int { return v.goals.Tally.Count(kind) }
	switch {
	case v.jobs.Stopping:
		return "stopping"
	case v.anchors.Serving() && v.goals.Read:
		return "an anchor serves leases and checks proofs, but attempts no goal"
	case v.links.Joining:
		return "catching up with the mesh"
	case !v.goals.Read:
		return "reading the project"
	case len(v.goals.Outdated) > 0:
		return "reading the files that an edit has touched"
	case len(v.goals.ByTask) == 0 && len(v.goals.Problems) > 0:
		return "no goal can be read: " + v.Problems()[0].String()
	case len(v.goals.ByTask) == 0:
		return "the project has no open goals"
	case count(goals.WithAgent) > 0:
		return fmt.Sprintf("agents have taken goals (%d), and no other is left to try", count(goals.WithAgent))
	case count(goals.PeerClaimed) > 0:
		return fmt.Sprintf("peers hold all the goals left to try (%d)", count(goals.PeerClaimed))
	case count(goals.AwaitsCheck) > 0:
		return fmt.Sprintf("waiting for peers' proofs to arrive (%d)", count(goals.AwaitsCheck))
	case count(goals.BackingOff) > 0:
		return fmt.Sprintf("waiting to retry goals that are locked on this machine or whose attempt broke down (%d)", count(goals.BackingOff))
	case count(goals.AwaitsLane) > 0:
		return fmt.Sprintf("the goals left to try wait for a lane that rests (%d)", count(goals.AwaitsLane))
	case count(goals.AwaitsLease) > 0:
		return fmt.Sprintf("the goals left to try are strict, and have no lease (%d)", count(goals.AwaitsLease))
	case count(goals.HasProof) == len(v.goals.ByTask):
		return "every goal is proved"
	case count(goals.HasProof)+count(goals.HasRefutation) == len(v.goals.ByTask):
		return "every goal is proved or refuted"
	case v.checks.Waiting(checks.Postponed) > 0 && count(goals.AwaitsParts) > 0:
		return "waiting for a peer to put a goal together from its parts"
	}
	reason := "every goal is proved, blocked or has been tried; "
	if deep := v.deep.WhyIdle(); deep != "" {
		reason += deep + "; "
	}
	return reason + "--goal or a larger --budget tries again"
}

func (v *View) checkReasons() (reasons []string) {
	if p := &v.checks.Pace; v.checks.Throttled() {
		reasons = append(reasons, fmt.Sprintf("attempts are limited to %d in %s until checking catches up (%d checks and %d unreviewed pull requests wait)",
			p.FanOut, usertext.Duration(p.Window), v.checks.Load(), p.Unreviewed))
	}
	for _, task := range v.checks.Disputed() {
		reasons = append(reasons, fmt.Sprintf("VERIFIERS DISAGREE about a proof of %s; see `qedmesh show`", task))
	}
	return reasons
}

// taken returns the goals that someone may be at work on. Only their state can differ from the tally's.
func (v *View) taken() map[*goals.Goal]bool {
	taken := maps.Clone(v.goals.Tally.Taken)
	for _, b := range v.claims.Batches {
		for _, g := range b.Goals {
			taken[g] = true
		}
	}
	for _, job := range v.jobs.Running {
		if job.Kind == step.Attempt && !job.Target.Gone {
			taken[job.Target] = true
		}
	}
	return taken
}

// countStates counts the goals of the project, and the parts of those that are split. A state that none has is left out.
func (v *View) countStates() (wholes, parts map[goals.State]int) {
	wholes, parts = maps.Clone(v.goals.Tally.Wholes.State), maps.Clone(v.goals.Tally.Parts.State)
	wholes[goals.Merged] = len(v.goals.Merged)
	for g := range v.taken() {
		counts := wholes
		if g.Parent != nil {
			counts = parts
		}
		counts[g.ReviewedState()]--
		counts[g.State(v.env.Now)]++
	}
	none := func(_ goals.State, count int) bool { return count == 0 }
	maps.DeleteFunc(wholes, none)
	maps.DeleteFunc(parts, none)
	return wholes, parts
}

// LaneStatus is how one lane has done in this run.
type LaneStatus struct {
	Name     string     `json:"name"`
	Tier     route.Tier `json:"tier"`
	Waiting  int        `json:"waiting"` // goals that it takes next
	Running  int        `json:"running"`
	Attempts int        `json:"attempts"` // that ran their course
	Proofs   int        `json:"proofs"`
	Faults   int        `json:"faults"`
	// Mean is the expected time of an attempt with the full budget.
	Mean time.Duration `json:"mean_ns"`
	// Resting says why the lane is out of service, and is empty if it is not.
	// Fault is then the class of that reason.
	Resting string      `json:"resting,omitempty"`
	Fault   route.Fault `json:"fault,omitempty"`
}

// Lanes describes the node's lanes, cheapest first.
func (v *View) Lanes() (statuses []LaneStatus) {
	for _, l := range v.lanes.All {
		status := LaneStatus{
			Name: l.Name, Tier: l.Tier, Waiting: l.Backlog() + l.Stalled, Running: l.Running,
			Attempts: l.Attempts, Proofs: l.Proofs, Faults: l.Faults, Mean: l.Mean,
		}
		if l.Down() {
			status.Resting, status.Fault = l.WhyDown(v.env.Now), l.Outage.Fault
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// laneReasons says why lanes are not at work.
func (v *View) laneReasons() (reasons []string) {
	for _, l := range v.lanes.Models() {
		if l.Down() {
			reasons = append(reasons, l.WhyDown(v.env.Now))
		}
		var poor route.Record
		for _, record := range l.Records {
			if !(route.Option{Tier: l.Tier, Record: record, Draw: 1}).Admits(0) && record.Attempts() > poor.Attempts() {
				poor = record
			}
		}
		if poor.Attempts() > 0 {
			reasons = append(reasons, fmt.Sprintf("%s passes over most goals of a kind that it seldom proves, as not worth its cost (it has proved %d of %d in all)",
				l.Name, l.Proofs, l.Attempts))
		}
	}
	return reasons
}
