package anchor

import (
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const charterRefresh = 24 * time.Hour

// charter tells the mesh of the run and its rules, when they change and when the last word grows old.
func (l *Ledger) charter() {
	last := l.run.charter
	if last.Term == l.run.term && l.run.rules == l.rules && slices.Equal(last.Seen, l.run.seen) && l.now < l.run.chartered.Add(charterRefresh) {
		return
	}
	l.run.charter = crdt.Charter{Term: l.run.term, Serial: last.Serial + 1, Strict: l.rules.strict.Sources(), Seen: l.run.seen}
	l.run.chartered, l.run.rules = l.now, l.rules
	l.step.publish = append(l.step.publish, Announcement{l.run.charter, crdt.MaxLife})
}

// meet takes in another run's charter, and stops the anchor if that run is a rival's.
func (l *Ledger) meet(record *crdt.Record, charter crdt.Charter) {
	// A copied store knows its original's term, so a rival's term may look like our own past.
	rival := charter.Term == l.run.term && record.Incarnation != l.config.Incarnation ||
		slices.ContainsFunc(charter.Seen, func(term crdt.Epoch) bool { return slices.Contains(l.run.terms, term) })
	if !rival && (charter.Term <= l.head.TermFloor || slices.Contains(l.head.Terms, charter.Term)) {
		return
	}
	// Two hosts with one key share their peers' attention, so an exchange of charters
	// may never finish. The older run needs none: the other began while it was running.
	began := crdt.Time(l.instant(l.run.began))
	rival = rival || charter.Term > l.run.terms[0] && began < record.Time && record.Time <= l.read.Wall
	if i, found := slices.BinarySearch(l.run.seen, charter.Term); !found {
		seen := slices.Insert(slices.Clone(l.run.seen), i, charter.Term)
		l.run.seen = seen[max(0, len(seen)-crdt.MaxSeenTerms):]
	}
	l.forgot(charter.Term)
	if rival {
		l.run.rival = fmt.Sprintf("another anchor (key %s) is running on a separate store, so both have stopped: "+
			"start only one of them again, or put both on one etcd cluster, each with its own key", record.Author.Short())
	}
}
