package node

// ForgeEffects is what a step asks of the forge.
type ForgeEffects struct{}

type submitting struct{}

// reviewSubmission runs in each review, once the goal's leader is known.
func (*Node) reviewSubmission(*goal) {}

// submitProofs runs in each step.
func (*Node) submitProofs() {}

// aboutToSubmit reports whether we would submit the candidate once it is placed.
func (*Node) aboutToSubmit(*goal, candidate) bool { return false }

func (*Node) submitted(*goal) bool { return false }

func (*Node) awaitsForge() bool { return false }
