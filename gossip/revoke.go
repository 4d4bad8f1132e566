package gossip

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// applyRevocations adds up the founder's revocations among records, and reports whether there were any.
func (g *gate) applyRevocations(records []*crdt.Record) (found bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, record := range records {
		revocation, ok := record.Body.(crdt.Revocation)
		if !ok || !g.isFounder(record.Author) {
			continue
		}
		found = true
		include(g.removed, revocation.Removed)
		include(g.closed, revocation.Invites)
		include(g.kept, revocation.Kept)
		g.closedBefore = max(g.closedBefore, revocation.IssuedBefore)
	}
	return found
}

func include(set map[crdt.Key]bool, keys []crdt.Key) {
	for _, key := range keys {
		set[key] = true
	}
}

func (g *gate) isFounder(key crdt.Key) bool {
	return g.membership.credential != nil && key == g.membership.credential.Founder
}

func (g *gate) actsAsFounder() bool { return g.hasFounderKey || g.isFounder(g.self) }

// revocationOf returns why a member with a valid ticket is no longer admitted, or zero if it still is.
func (g *gate) revocationOf(member crdt.Key, held ticket) refusal {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	switch {
	case g.isFounder(member):
		return 0
	case g.removed[member]:
		return memberRemoved
	case !g.kept[member] && (g.closed[held.Invite] || held.Issued < g.closedBefore):
		return inviteClosed
	}
	return 0
}

func (g *gate) isRemoved(member crdt.Key) bool {
	return g.revocationOf(member, ticket{}) == memberRemoved
}

// disconnectRevoked disconnects the peers that would no longer be admitted.
func (h *Host) disconnectRevoked() {
	for _, id := range h.p2p.Network().Peers() {
		if key := memberKey(id); h.gate.revocationOf(key, h.book.ticketOf(key)) != 0 {
			_ = h.p2p.Network().ClosePeer(id) // it is closed, whatever the error
		}
	}
}

// CanInvite returns an error if an invite from this node would admit nobody.
func (h *Host) CanInvite() error {
	credential := h.gate.membership.credential
	if credential == nil || h.gate.actsAsFounder() || h.gate.revocationOf(crdt.Key{}, credential.ticket()) == 0 {
		return nil
	}
	return fault.Refusedf("this node's invite was revoked, so it cannot be passed on: ask the founder for a new one")
}

// RevokeInvite returns the records to publish, in order, so that the invite
// with this id admits nobody new. Those who have already joined stay.
func (h *Host) RevokeInvite(id crdt.Key) ([]crdt.Revocation, error) {
	return h.revoke(crdt.Revocation{Invites: []crdt.Key{id}})
}

// RemoveMember returns the records to publish, in order, that shut a member out
// and revoke its invite. If it never connected to this node, which invite that
// was is unknown, and the last record's IssuedBefore revokes all issued so far.
func (h *Host) RemoveMember(member crdt.Key) ([]crdt.Revocation, error) {
	if h.gate.isFounder(member) {
		return nil, fault.Usagef("the founder cannot be removed")
	}
	revocation := crdt.Revocation{Removed: []crdt.Key{member}}
	if held := h.book.ticketOf(member); held != (ticket{}) {
		revocation.Invites = []crdt.Key{held.Invite}
	} else {
		revocation.IssuedBefore = now() + 1
	}
	return h.revoke(revocation)
}

// revoke adds to a revocation the members that it must not shut out.
func (h *Host) revoke(last crdt.Revocation) (revocations []crdt.Revocation, _ error) {
	if !h.gate.actsAsFounder() {
		return nil, fault.Refusedf("only the founder of a private mesh can revoke an invite or remove a member")
	}
	members := h.Members()
	if !h.gate.isFounder(h.gate.self) { // to others it is a member like any
		members = append(members, h.gate.self)
	}
	h.gate.mutex.Lock()
	defer h.gate.mutex.Unlock()
	members = slices.DeleteFunc(members, func(member crdt.Key) bool {
		return h.gate.kept[member] || slices.Contains(last.Removed, member)
	})
	room := crdt.MaxRevocationKeys - len(last.Removed) - len(last.Invites)
	for ; len(members) > room; members = members[room:] {
		revocations = append(revocations, crdt.Revocation{Kept: members[:room]})
	}
	last.Kept = members
	return append(revocations, last), nil
}

// Members returns, in order, the other members that this node has met or heard
// of in the last month, but for those removed.
func (h *Host) Members() []crdt.Key { return slices.DeleteFunc(h.book.members(), h.gate.isRemoved) }

// MembersCalled returns the members, running or not, that last gave themselves this name.
func (h *Host) MembersCalled(agent string) []crdt.Key {
	return slices.DeleteFunc(h.Members(), func(key crdt.Key) bool { return agent == "" || h.book.agentOf(key) != agent })
}
