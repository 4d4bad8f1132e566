// Package node owns a node's decisions, as a pure state machine: [Node.Step] takes
// the time and events, and returns [Effects]. It has no I/O, goroutines or clock, and
// nothing depends on map order, so the daemon and the simulator run the same code.
//
// A step has two halves. Each [Event] first notes what happened, in its apply method,
// and marks the goals that it touches as stale. Then the rules of node.go run in
// order: they review those goals, and act on what the reviews found.
//
// The example plays one goal from its hole to its merge. To follow it, read:
//
//	goal_table.go          the goal is learnt
//	review.go              nothing holds it, so it may be attempted
//	choose.go, claims.go   a node picks it, and claims it
//	attempts.go, jobs.go   it starts an attempt, and takes the answer
//	offers.go, records.go  it signs the proof, saves it and gossips it
//	leader.go, checks.go   a peer fetches the proof, judges it and tries it in place
//	submit.go              one of them opens the pull request
//	goal_table.go          upstream merges it, and the goal is forgotten
package node
