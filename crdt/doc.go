// Package crdt owns the mesh's replicated state: immutable signed records, the
// set that merges them by union, the views folded from them, and the range
// reconciliation that makes two sets converge. It does no I/O; package
// crdt/store keeps records on disk.
package crdt
