package node

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify/backpressure"
)

// leastCost stands for a check too quick to time.
const leastCost = time.Millisecond

// kindOfCheck is what is assumed of each kind before any has been timed, and
// its risk with the worst of authors. A bad certificate leaves a goal unproved;
// behind a bad source there is still a proof.
var kindOfCheck = map[JobKind]struct {
	cost time.Duration
	risk float64
}{
	Fetch:    {leastCost, 1},
	Judge:    {20 * time.Millisecond, 1},
	Place:    {time.Second, 0.5},
	Assemble: {time.Second, 1},
}

// checkCosts holds the running means that the node has timed for itself. Nothing
// that an offer says of itself goes into its place in the queue.
type checkCosts map[costKey]time.Duration

// costKey names the checks of one kind in one file, or with no file, in all.
type costKey struct {
	kind JobKind
	file string
}

func (c checkCosts) note(ended *job, spent time.Duration) {
	const smoothing = 4
	for _, key := range []costKey{{ended.Kind, ended.goal.File}, {kind: ended.Kind}} {
		mean := cmp.Or(c[key], spent)
		c[key] = mean + (spent-mean)/smoothing
	}
}

// trackRecord returns how many of an author's candidates have held and failed here.
func (n *Node) trackRecord(author crdt.Key) (held, rejected int) {
	if account := n.quota.accounts[author]; account != nil {
		return account.held, account.rejected
	}
	return 0, 0
}

// suspects reports whether an author has yet to show that its proofs mostly hold.
func (n *Node) suspects(author crdt.Key) bool {
	held, rejected := n.trackRecord(author)
	return !n.quota.known(author) || rejected > held
}

func (n *Node) measure(t *ticket) backpressure.Item {
	const leastRisk = 0.05 // no record, however good, makes a check pointless
	g, costs := t.goal, n.queue.costs
	kind := g.check.kind
	held, rejected := n.trackRecord(g.check.offer.Author)
	failureRate := float64(rejected+1) / float64(held+rejected+2)
	uncertainty, diversity := n.weighFindings(g)
	return backpressure.Item{
		ID:          t.ID,
		Age:         n.queue.pace.window - t.since,
		Risk:        kindOfCheck[kind].risk * max(failureRate, leastRisk),
		Uncertainty: uncertainty,
		Diversity:   diversity,
		Impact:      math.Log2(1 + float64(n.goals.graph.Dependents(g.Task))),
		Cost:        cmp.Or(costs[costKey{kind, g.File}], costs[costKey{kind: kind}], kindOfCheck[kind].cost).Seconds(),
	}
}

// weighFindings weighs the published findings on the candidate that a goal is to
// check. Its author's and suspects' count for nothing, since keys are free.
func (n *Node) weighFindings(g *goal) (uncertainty, diversity float64) {
	offer := g.check.offer
	var verifiers []crdt.Key
	var runtimes [][2]string
	for result := range crdt.About[crdt.Verification](n.records.view, g.Task) {
		if result.Body.Candidate != offer.ID || result.Author == offer.Author || n.suspects(result.Author) {
			continue
		}
		if result.Body.Finding.Rejected() {
			return 1, 0
		}
		if slices.Contains(verifiers, result.Author) || len(verifiers) == verifierCount {
			continue
		}
		verifiers = append(verifiers, result.Author)
		if runtime := [2]string{result.Body.Toolchain, result.Body.Platform}; !slices.Contains(runtimes, runtime) {
			runtimes = append(runtimes, runtime)
		}
	}
	return 1 / float64(1+len(verifiers)), float64(len(runtimes)) / verifierCount
}
