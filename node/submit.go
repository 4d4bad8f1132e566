package node

// ForgeEffects is what a step asks of the forge.
type ForgeEffects struct{}
