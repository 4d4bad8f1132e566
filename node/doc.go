// Package node makes a node's decisions, as a pure state machine: [Node.Step] takes
// the time and events, and returns [Effects]. It has no I/O, goroutines or clock, and
// nothing depends on map order, so the daemon and the simulator run the same code.
//
// The state and the rules live in the parts, one package each. This package wires
// them together. A part imports only those above it in this list:
//
//	step     the node's identity, the time, and the effects asked for
//	peers    the members of the mesh, and reconciliation with them
//	trust    which keys are anchors, and which goals are strict
//	goals    the goals, their order, and which are due for a review
//	records  signed records, quotas, our verdicts, and blobs
//	jobs     the work that the driver has been asked for
//	waits    how long a peer's word may keep us off a goal
//	offers   which proof, refutation, reduction or sketch counts
//	lanes    tactics and models, and which takes a goal next
//	claims   which goals we work on
//	deep     long searches of failed goals, on spare workers
//	submit   what goes upstream
//	checks   fetching and judging offers
//	leases   the anchor's leases on strict goals
//	agents   the goals that agents and people have taken
//	view     answers for people; it only reads the others
//
// The example plays one goal from its hole to its merge, as docs/internals/architecture.md tells it.
package node
