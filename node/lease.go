package node

// LeaseEffects is what a step asks of the anchor.
type LeaseEffects struct{}
