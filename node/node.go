// Package node owns a node's decisions, as a pure state machine: Step takes the
// time and an event, and returns effects.
package node

// Node is one peer's state.
type Node struct{}
