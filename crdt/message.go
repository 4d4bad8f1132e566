package crdt

// Message is what one node sends to one peer.
type Message struct {
	// Sync is one turn of range reconciliation.
	Sync Sync
	// Records are those that reconciliation found missing, and heartbeats.
	Records []*Record
	// WantRoster asks for every live heartbeat.
	WantRoster bool
	// WantStanding asks for a Standing.
	WantStanding bool
	Standing     *Standing
}

// Standing tells a peer whether its sender has anything left to say.
type Standing struct {
	Digest   Hash // of the durable records
	Checking bool // it may yet publish verifications
}

// Sync is one turn of range reconciliation. The zero value asks for nothing.
type Sync struct{}
