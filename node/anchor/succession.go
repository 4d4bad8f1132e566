package anchor

import (
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// inherit queues the receipts that a retired key signed, to sign them again, so
// that the key can be struck from qedmesh.toml without losing a result.
func (l *Ledger) inherit(retired, successor crdt.Key) {
	if retired == l.config.Key && successor == retired {
		l.run.rival = "this anchor has retired: to serve again, run `qedmesh anchor rotate`, start it, and send new invites"
		return
	} else if retired == l.config.Key {
		l.run.rival = "this anchor's key has been retired in favour of another: start the anchor that has the new key"
		return
	}
	l.run.retired = append(slices.Clone(l.run.retired), retired)
	l.run.resign = nil
	for _, name := range slices.AppendSeq(slices.Clone(l.step.edited), maps.Keys(l.histories)) {
		if h := l.history(name); h != nil && slices.ContainsFunc(h.Attempts, l.inherited) {
			l.run.resign = append(l.run.resign, name)
		}
	}
	slices.Sort(l.run.resign)
	l.run.resign = slices.Compact(l.run.resign)
}

func (l *Ledger) inherited(a attempt) bool {
	return a.receipted() && slices.Contains(l.run.retired, *a.Signer)
}

func (l *Ledger) resign() {
	for ; len(l.run.resign) > 0 && len(l.step.edited) < l.room; l.run.resign = l.run.resign[1:] {
		for _, a := range l.history(l.run.resign[0]).Attempts {
			if l.inherited(a) {
				l.receipt(l.change(&a, func(a *attempt) { a.Signer = &l.config.Key }))
			}
		}
	}
}
