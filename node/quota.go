package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// crowd bounds the records of one kind on one task, from one author or from
// all strangers together, since every review of a goal reads them all.
const crowd = 64

// account is what one author has stored here, and what it has shown.
type account struct {
	bytes    int
	known    bool // it is trusted, or it was the first to prove some goal here
	held     int  // candidates that our checks accepted
	rejected int
	name     string // that it last went by, for when it is not on the roster
}

type quotaTable struct {
	accounts         map[crdt.Key]*account
	total, strangers int            // bytes
	evictable        []*crdt.Record // strangers' records, oldest first
}

func newQuotaTable(config Config) quotaTable {
	accounts := map[crdt.Key]*account{config.Signer.Key(): {known: true}}
	for _, key := range slices.Concat(config.Trusted, config.Leasing.Anchors) {
		accounts[key] = &account{known: true}
	}
	return quotaTable{accounts: accounts}
}

func (t *quotaTable) known(author crdt.Key) bool {
	account := t.accounts[author]
	return account != nil && account.known
}

func (t *quotaTable) charge(record *crdt.Record) {
	if t.accounts[record.Author] == nil {
		t.accounts[record.Author] = &account{}
	}
	account, size := t.accounts[record.Author], len(record.Bytes())
	account.bytes += size
	t.total += size
	if offer, ok := record.Offer(); ok && account.name == "" {
		account.name = offer.Agent
	}
	if !account.known {
		t.strangers += size
		at, _ := slices.BinarySearchFunc(t.evictable, record, (*crdt.Record).Compare)
		t.evictable = slices.Insert(t.evictable, at, record)
	}
}

func (t *quotaTable) refund(record *crdt.Record) {
	account, size := t.accounts[record.Author], len(record.Bytes())
	account.bytes -= size
	t.total -= size
	if !account.known {
		t.strangers -= size
		if at, found := slices.BinarySearchFunc(t.evictable, record, (*crdt.Record).Compare); found {
			t.evictable = slices.Delete(t.evictable, at, at+1)
		}
		if account.bytes == 0 {
			delete(t.accounts, record.Author)
		}
	}
}

// strike takes records that are about to be refunded off the evictable, in one pass and not one each.
func (t *quotaTable) strike(records []*crdt.Record) {
	struck := make(map[*crdt.Record]bool, len(records))
	for _, record := range records {
		struck[record] = true
	}
	t.evictable = slices.DeleteFunc(t.evictable, func(record *crdt.Record) bool { return struck[record] })
}

// judged credits or debits an author with our verdict on its candidate.
func (t *quotaTable) judged(author crdt.Key, verdict crdt.Verdict) {
	account := t.accounts[author]
	if verdict.Finding.Rejected() {
		account.rejected++
		return
	}
	account.held++
	if verdict.First {
		t.trust(author)
	}
}

// trust keeps an author's records from being evicted.
func (t *quotaTable) trust(author crdt.Key) {
	if t.accounts[author] == nil {
		t.accounts[author] = &account{}
	}
	if account := t.accounts[author]; !account.known {
		account.known = true
		t.strangers -= account.bytes
		t.evictable = slices.DeleteFunc(t.evictable, func(record *crdt.Record) bool { return record.Author == author })
	}
}

// makeRoom reports whether a peer's record may be kept. Where room is short the
// newest records stay. Every node draws that line in the same place, so they
// stop sending each other what they have dropped, and a flood that has ended
// locks nobody out.
func (n *Node) makeRoom(record *crdt.Record) bool {
	quota, limit, size := &n.quota, n.config.Quota, len(record.Bytes())
	known := quota.known(record.Author)
	// Failures and passes are only advice, and far outnumber proofs. They must leave room for those.
	if known && (record.Kind == crdt.KindFailure || record.Kind == crdt.KindPass) {
		if limit.Author /= 2; quota.total-quota.strangers+size > limit.Total/2 {
			return false
		}
	}
	if known && quota.accounts[record.Author].bytes+size > limit.Author {
		return false
	}
	for _, task := range record.Tasks() {
		if n.records.view.Count(task) >= crowd && !n.anchorsGrant(record) && !n.thinCrowd(task, record) {
			return false
		}
	}
	for quota.total+size > limit.Total || !known && quota.strangers+size > limit.Strangers {
		if len(quota.evictable) == 0 || !known && record.Compare(quota.evictable[0]) < 0 {
			return false
		}
		n.drop(quota.evictable[0])
	}
	return true
}

// thinCrowd makes room for a record among those like it on a task, and reports
// whether it could. A connected peer is no part of the strangers' crowd, so
// that a newcomer's first proof gets a hearing in a flood.
func (n *Node) thinCrowd(task crdt.Task, record *crdt.Record) bool {
	apart := func(author crdt.Key) bool { return n.quota.known(author) || n.links.to(author) != nil }
	alone, g := apart(record.Author), n.goals.byTask[task]
	like := slices.DeleteFunc(n.records.view.Records(task), func(other *crdt.Record) bool {
		return other.Kind != record.Kind || g.restsOn(other) ||
			other.Author != record.Author && (alone || apart(other.Author))
	})
	if len(like) < crowd {
		return true
	}
	if record.Compare(like[0]) < 0 {
		return false
	}
	n.drop(like[0])
	return true
}
