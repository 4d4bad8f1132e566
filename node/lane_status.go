package node

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/node/route"
)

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
func (n *Node) Lanes() []LaneStatus {
	statuses := make([]LaneStatus, len(n.lanes.all))
	for i, l := range n.lanes.all {
		statuses[i] = LaneStatus{
			Name: l.Name, Tier: l.Tier, Waiting: l.backlog() + l.unserved, Running: l.running,
			Attempts: l.attempts, Proofs: l.proofs, Faults: l.faults, Mean: l.mean, Resting: n.whyResting(l),
		}
		if l.resting() {
			statuses[i].Fault = l.outage.fault
		}
	}
	return statuses
}

// whyResting names a time of day, which stays true however long the node has been idle.
func (n *Node) whyResting(l *lane) string {
	const year = 366 * 24 * time.Hour
	if !l.resting() {
		return ""
	}
	end := "until " + l.outage.until.Std().UTC().Format("2 Jan 15:04:05 UTC")
	if l.outage.until > n.now.Add(year) {
		end = "for the rest of this run"
	}
	return fmt.Sprintf("%s rests %s (%v): %s", l.Name, end, l.outage.fault, l.outage.reason)
}

// laneReasons says why lanes are not at work.
func (n *Node) laneReasons() (reasons []string) {
	for _, l := range n.lanes.models() {
		if l.resting() {
			reasons = append(reasons, n.whyResting(l))
		}
		var poor route.Record
		for _, record := range l.records {
			if !(route.Option{Tier: l.Tier, Record: record, Draw: 1}).Admits(0) && record.Attempts() > poor.Attempts() {
				poor = record
			}
		}
		if poor.Attempts() > 0 {
			reasons = append(reasons, fmt.Sprintf("%s passes over most goals of a kind that it seldom proves, as not worth its cost (it has proved %d of %d in all)",
				l.Name, l.proofs, l.attempts))
		}
	}
	return reasons
}
