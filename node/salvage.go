package node

import (
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// StoreRepaired says that the store was rebuilt after damage while the node ran.
type StoreRepaired struct {
	Missing []crdt.Hash // those of the node's Blobs that it does not hold
}

// Blobs returns the blobs that the node wants kept.
func (n *Node) Blobs() []crdt.Hash {
	return slices.SortedFunc(maps.Keys(n.trials.pins), crdt.Hash.Compare)
}

// apply saves again all that the node holds in memory, and stops counting the
// offers whose blobs are gone, so that they are fetched or found again.
func (e StoreRepaired) apply(n *Node) {
	write := &n.out.Write
	write.Records = append(write.Records, slices.DeleteFunc(slices.Collect(n.records.shared.All()), n.passing)...)
	write.Withheld = slices.AppendSeq(write.Withheld, n.records.withheld.All())
	missing := make(map[crdt.Hash]bool, len(e.Missing))
	for _, blob := range e.Missing {
		missing[blob] = true
	}
	for _, id := range slices.SortedFunc(maps.Keys(n.trials.byID), crdt.Hash.Compare) {
		offer, _ := asOffer(n.records.get(id))
		trial := n.trials.of(offer)
		if trial.fetched && (missing[offer.Body.Source] || missing[offer.Body.Certificate]) {
			trial.fetched, trial.verdict.Finding = false, crdt.Unchecked
			n.touch(offer.Tasks())
		} else if trial.verdict.Finding != crdt.Unchecked {
			write.Verdicts = append(write.Verdicts, trial.verdict)
		}
	}
}
