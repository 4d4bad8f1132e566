package node

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// Status is what a node is doing, and why.
type Status struct {
	Agent   string        `json:"agent"`
	Key     crdt.Key      `json:"key"`
	Peers   int           `json:"peers"` // connected
	Members []Member      `json:"members"`
	Paused  bool          `json:"paused"`
	Reasons []string      `json:"reasons"` // why it is paused, slowed or idle
	Goals   map[State]int `json:"goals"`
	Parts   map[State]int `json:"parts"` // of goals that are split, which Goals leaves out
	Digest  crdt.Hash     `json:"digest"`
	Working []crdt.Task   `json:"working"`
	Checks  int           `json:"checks"`    // waiting or under way
	Failed  int           `json:"failed"`    // open goals that this node or a peer has tried
	Broken  int           `json:"set_aside"` // open goals whose attempts keep breaking down
	Strict  int           `json:"strict"`    // goals that need an anchor's lease
	Reading bool          `json:"reading"`   // the pool is still being read
	Lanes   []LaneStatus  `json:"lanes"`
	// Problems are the files that do not compile or cannot be read, which may hold more goals.
	Problems []Problem `json:"problems,omitempty"`
	// Outbox is nil unless the node submits.
	Outbox *outbox.Status `json:"outbox,omitempty"`
	Effort
	Backlog
}

// Proved counts the goals that are solved.
func (s Status) Proved() (count int) {
	for state, goals := range s.Goals {
		if state.Solved() {
			count += goals
		}
	}
	return count
}

// Member is a live node of the mesh.
type Member struct {
	Agent   string   `json:"agent"`
	Key     crdt.Key `json:"key"`
	Workers int      `json:"workers"`
}

// Status describes the node as of its last step.
func (n *Node) Status() Status {
	goals, parts := n.countStates()
	status := Status{
		Agent:   n.config.Agent,
		Key:     n.self.key,
		Peers:   len(n.links.peers),
		Members: []Member{},
		Paused:  n.limits.workers == 0 && n.config.Workers > 0,
		Goals:   map[State]int{},
		Parts:   parts,
		Failed:  n.goals.census.count(func(row censusRow) bool { return !row.part && (row.hold == failedHere || row.hold == deferred) }),
		Broken:  n.goals.census.count(func(row censusRow) bool { return !row.part && row.hold == setAside }),
		Strict:  n.strictGoals(),
		Digest:  n.records.shared.Digest(),
		Working: []crdt.Task{},
		Checks:  n.queue.load(),
		Reading: !n.goals.read,
		Lanes:   n.Lanes(),
		Outbox:  n.Outbox(),
		Effort:  n.jobs.effort,
		Backlog: n.backlog(),
	}
	status.Problems = n.Problems()
	for _, state := range States {
		status.Goals[state] = goals[state]
	}
	for _, peer := range n.roster.members {
		if heartbeat := peer.heartbeat.Body; peer.alive() {
			status.Members = append(status.Members, Member{Agent: heartbeat.Agent, Key: peer.key, Workers: int(heartbeat.Workers)})
		}
	}
	for _, running := range n.jobs.running {
		if running.Kind == Attempt {
			status.Working = append(status.Working, running.Goal.Task)
		} else {
			status.Checks++
		}
	}
	status.Reasons = slices.Concat(n.limits.reasons, n.leaseReasons(), n.laneReasons(), n.queueReasons())
	if !status.Paused && !n.throttled() && n.config.Workers > 0 && len(n.jobs.running)+len(n.claims.batches) == 0 {
		status.Reasons = append(status.Reasons, n.whyIdle())
	}
	if status.Reasons == nil {
		status.Reasons = []string{}
	}
	return status
}

func (n *Node) whyIdle() string {
	held := &n.goals.held
	switch {
	case n.life.stopping:
		return "stopping"
	case n.config.Leasing.Serving && n.goals.read:
		return "an anchor serves leases and checks proofs, but attempts no goal"
	case n.life.joining:
		return "catching up with the mesh"
	case !n.goals.read:
		return "reading the project"
	case len(n.goals.sources.outdated) > 0:
		return "reading the files that an edit has touched"
	case len(n.goals.byTask) == 0 && len(n.goals.sources.problems) > 0:
		return "no goal can be read: " + n.Problems()[0].String()
	case len(n.goals.byTask) == 0:
		return "the project has no open goals"
	case held[peerClaimed] > 0:
		return fmt.Sprintf("peers hold all the goals left to try (%d)", held[peerClaimed])
	case held[offered] > 0:
		return fmt.Sprintf("waiting for peers' proofs to arrive (%d)", held[offered])
	case held[resting] > 0:
		return fmt.Sprintf("waiting to retry goals that are locked on this machine or whose attempt broke down (%d)", held[resting])
	case held[unserved] > 0:
		return fmt.Sprintf("the goals left to try wait for a lane that rests (%d)", held[unserved])
	case held[unleased] > 0:
		return fmt.Sprintf("the goals left to try are strict, and have no lease (%d)", held[unleased])
	case held[solved] == len(n.goals.byTask):
		return "every goal is proved"
	case held[solved]+held[refuted] == len(n.goals.byTask):
		return "every goal is proved or refuted"
	case n.queue.wanted[postponed] > 0 && held[divided] > 0:
		return "waiting for a peer to put a goal together from its parts"
	}
	return "every goal is proved, blocked or has been tried; --goal or a larger --budget tries again"
}

// noteResult looks up, once for each review, what stateOf would for every goal in every answer.
func (n *Node) noteResult(g *goal) {
	g.result, g.leasedUntil = "", 0
	switch {
	case n.awaitsReading(g):
		g.result = Open
	case g.leader != nil && n.trials.of(*g.leader).finding(g) != crdt.Proved, g.rechecking:
		g.result = Certified
	case g.refutation != nil:
		g.result = Refuted
	case n.submitted(g):
		g.result = Submitted
	}
	for _, lease := range n.liveLeases(g.Task) {
		g.leasedUntil = max(g.leasedUntil, lease.Deadline)
	}
}

func (n *Node) stateOf(g *goal) State {
	state := censusRow{hold: g.hold, result: g.result}.state()
	if state == Blocked && g.hold == divided && g.attempt != nil {
		state = Open
	}
	if state == Open && (g.batch != nil || g.leasedUntil > n.now) {
		return Claimed
	}
	return state
}

func sortedKeys[K cmp.Ordered, V any](table map[K]V) []K { return slices.Sorted(maps.Keys(table)) }
