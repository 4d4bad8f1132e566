package node

import "github.com/qedmesh/qedmesh/crdt"

// account is what one author has stored here, and what it has shown.
type account struct {
	bytes    int
	known    bool // it is trusted, or one of its proofs has held here
	held     int  // candidates that our checks accepted
	rejected int
}

type quotaTable struct {
	accounts         map[crdt.Key]*account
	total, strangers int            // bytes
	arrivals         []*crdt.Record // strangers' records, oldest first; some have gone since
	arrivalBytes     int
}

func newQuotaTable(config Config) quotaTable {
	accounts := map[crdt.Key]*account{config.Signer.Key(): {known: true}}
	for _, key := range config.Trusted {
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
	if !account.known {
		t.strangers += size
		t.arrivals = append(t.arrivals, record)
		t.arrivalBytes += size
	}
}

func (t *quotaTable) refund(record *crdt.Record) {
	account, size := t.accounts[record.Author], len(record.Bytes())
	account.bytes -= size
	t.total -= size
	if !account.known {
		t.strangers -= size
		if account.bytes == 0 {
			delete(t.accounts, record.Author)
		}
	}
}

// judged credits or debits an author with our finding on its candidate.
func (t *quotaTable) judged(author crdt.Key, finding crdt.Finding) {
	account := t.accounts[author]
	if finding.Rejected() {
		account.rejected++
		return
	}
	account.held++
	if !account.known {
		account.known = true
		t.strangers -= account.bytes
	}
}

// makeRoom reports whether a peer's record may be kept. Strangers' oldest
// records make way for it, so a flood cannot lock a newcomer out.
func (n *Node) makeRoom(record *crdt.Record) bool {
	quota, limit, size := &n.quota, n.config.Quota, len(record.Bytes())
	if account := quota.accounts[record.Author]; account != nil && account.bytes+size > limit.Author {
		return false
	}
	n.forgetDeparted()
	for len(quota.arrivals) > 0 && (quota.strangers+size > limit.Strangers || quota.total+size > limit.Total) {
		oldest := quota.arrivals[0]
		quota.arrivals, quota.arrivalBytes = quota.arrivals[1:], quota.arrivalBytes-len(oldest.Bytes())
		if !quota.known(oldest.Author) {
			n.drop(oldest)
		}
	}
	return quota.total+size <= limit.Total
}

// forgetDeparted keeps the list of arrivals in proportion to the records in it that remain.
func (n *Node) forgetDeparted() {
	const slack = 16 << 10
	quota := &n.quota
	if quota.arrivalBytes <= 2*quota.strangers+slack {
		return
	}
	var remaining []*crdt.Record
	for _, record := range quota.arrivals {
		if !quota.known(record.Author) && n.records.get(record.ID) == record {
			remaining = append(remaining, record)
		}
	}
	quota.arrivals, quota.arrivalBytes = remaining, quota.strangers
}
