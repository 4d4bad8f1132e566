package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/prover/route"
)

// lane is a Lane with how it is doing.
type lane struct {
	Lane
	running                  int // attempts
	attempts, proofs, faults int // of this run
	outage                   outage
}

// outage is a lane's run of faults.
type outage struct {
	fault   route.Fault
	reason  string
	inARow  int
	until   crdt.Time // never, once the rest is over
	awaited bool      // a node that is otherwise idle waits for its end
}

func (l *lane) resting() bool { return l.outage.until != never }

type laneTable struct {
	all []*lane // the workers' lane, and then the models by tier
}

func newLaneTable(config Config) laneTable {
	all := []*lane{{Lane: config.Lane}}
	for _, model := range config.Models {
		all = append(all, &lane{Lane: model})
	}
	slices.SortStableFunc(all[1:], func(a, b *lane) int { return cmp.Compare(a.Tier, b.Tier) })
	return laneTable{all: all}
}

// goalRoute is where a goal stands among the lanes.
type goalRoute struct {
	lane *lane // that takes it next, or nil
}

// wakeLanes puts back to work the lanes whose rest is over.
func (n *Node) wakeLanes() {
	for _, l := range n.lanes.all {
		if l.resting() && n.due(l.outage.until) {
			l.outage.until = never
		}
	}
}

// awaitsLanes keeps an idle node running while a lane is about to come back.
func (n *Node) awaitsLanes() bool {
	return slices.ContainsFunc(n.lanes.all, func(l *lane) bool { return l.resting() && l.outage.awaited })
}

// LaneStatus is how one lane has done in this run.
type LaneStatus struct {
	Name     string     `json:"name"`
	Tier     route.Tier `json:"tier"`
	Running  int        `json:"running"`
	Attempts int        `json:"attempts"` // that ran their course
	Proofs   int        `json:"proofs"`
	Faults   int        `json:"faults"`
	// Resting says why the lane is out of service, and is empty if it is not.
	Resting string `json:"resting,omitempty"`
}

// Lanes describes the node's lanes, cheapest first.
func (n *Node) Lanes() []LaneStatus {
	statuses := make([]LaneStatus, len(n.lanes.all))
	for i, l := range n.lanes.all {
		statuses[i] = LaneStatus{
			Name: l.Name, Tier: l.Tier, Running: l.running,
			Attempts: l.attempts, Proofs: l.proofs, Faults: l.faults, Resting: n.whyResting(l),
		}
	}
	return statuses
}

func (n *Node) whyResting(l *lane) string {
	if !l.resting() {
		return ""
	}
	rest := l.outage.until.Sub(n.now).Round(time.Second)
	return fmt.Sprintf("%s rests for %v (%v): %s", l.Name, rest, l.outage.fault, l.outage.reason)
}

// laneReasons says why lanes are not at work.
func (n *Node) laneReasons() (reasons []string) {
	for _, l := range n.lanes.all {
		if l.resting() {
			reasons = append(reasons, n.whyResting(l))
		}
	}
	return reasons
}
