// Package anchor owns the lease ledger, the one authority for strict goals. The
// ledger is a pure state machine: Step takes a clock reading and a batch of
// requests, and returns the answers with the write that must be durable first.
//
// Package anchor/store keeps the ledger, and anchor/service drives and serves it.
package anchor
