package node

import "github.com/qedmesh/qedmesh/crdt"

// LeaseEffects is what a step asks of the anchor.
type LeaseEffects struct{}

type leasing struct{}

// noteLeaseRecord sees each record that is kept, saved ones too.
func (*Node) noteLeaseRecord(*crdt.Record) {}

// keepLeases renews our leases, and fences attempts that have lost theirs.
func (*Node) keepLeases() {}

// holdIfUnleased keeps us off a strict goal that the anchor has refused us.
func (*Node) holdIfUnleased(*goal) (hold, crdt.Time) { return free, never }

// admit reports whether an attempt at a claimed goal may start now.
func (*Node) admit(*goal) bool { return true }

func (n *Node) attemptEpoch(*goal) crdt.Epoch { return n.nextEpoch() }

// endLease tells the anchor that an attempt is over, and of any proof.
func (*Node) endLease(*job, *crdt.Record) {}

// admitted reports whether a candidate may lead its goal.
func (*Node) admitted(*goal, candidate) bool { return true }

func (*Node) awaitsLeases() bool { return false }

func (*Node) leaseReasons() []string { return nil }
