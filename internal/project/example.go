package project

// Examples are the finished proofs that a search of one goal may learn from. None is the
// goal's own, or stands below it.
type Examples struct {
	Declaration string    // the goal's
	Proofs      []Example // the nearest first
}

// Example is a finished proof, step by step.
type Example struct {
	Name  string        `json:"name"` // of its declaration
	Stop  int           `json:"stop"` // the byte of its file at which that ends
	Steps []ExampleStep `json:"steps"`
	// Foreign marks one that the mesh has accepted. Its text may be anyone's.
	Foreign bool `json:"-"`
}

// ExampleStep is a tactic, a block of them or a term, with the state that it was written for. A step comes before those inside it.
type ExampleStep struct {
	Situation
	// Text starts with the spaces that put it at its column. It is empty if the step is too long.
	Text string `json:"text"`
	// Opened is Text with a `?_` for each proof inside it, if it has any.
	Opened string `json:"opened"`
	Term   bool   `json:"term"`
	Closes bool   `json:"closes"` // it left nothing of its goal
}

// Situation is a state of a proof, in a form that can be compared with another.
type Situation struct {
	Target  []Feature `json:"target"`
	Context []Feature `json:"context"`
	Symbols []string  `json:"symbols"` // the last parts of its constants' names, the target's first
	Locals  []Local   `json:"locals"`  // for a step, only those that it mentions
}

// Feature is the hash of a symbol, alone or with the place in which it stands.
type Feature uint32

// Local is a variable or a hypothesis.
type Local struct {
	Name      string    `json:"name"`
	Features  []Feature `json:"features"`  // of its type
	Recursion bool      `json:"recursion"` // it is the theorem that is being proved
}
