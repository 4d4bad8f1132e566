// Package simnet runs the real state machine of package node on a seeded
// network, clock and disk, with proving and upstream's merge queue modelled.
//
// A [Scenario] says how large the mesh is, what goes wrong and when, and what
// is expected. It comes from [Parse], [Load] or [Random]. [Run] plays it on one
// goroutine, checks the invariants after every step of every node, and, once the
// faults have stopped, checks that the mesh finishes its goals and converges.
// The same scenario and seed always give the same [Result.Trace].
//
// [Sweep] runs many seeds, [Compare] runs each policy on the same goals, and
// [WriteReport] draws the results as one HTML page.
package simnet
