package node

import "github.com/qedmesh/qedmesh/crdt"

// Record returns a record that the node holds, shared or withheld, or nil.
func (n *Node) Record(id crdt.Hash) *crdt.Record { return n.records.get(id) }
