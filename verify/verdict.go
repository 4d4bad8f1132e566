// Package verify owns the verdict of a check. Its sub-packages run Lean to reach one.
package verify

import "strings"

// Outcome is what a check decided.
type Outcome string

// A limit that is hit, a crash and silence are all Undecided, never Reject.
const (
	Accept    Outcome = "accept"
	Reject    Outcome = "reject"
	Undecided Outcome = "undecided"
)

// Verdict is an outcome with its reason, which is empty on Accept.
type Verdict struct {
	Outcome Outcome `json:"verdict"`
	Reason  string  `json:"reason"`
}

// NamesAxiom reports whether a reason is the judge's refusal of an axiom. Such a reason says what to do about it.
func NamesAxiom(reason string) bool {
	return strings.Contains(reason, " rests on the axiom") || strings.Contains(reason, ", an axiom that trusts compiled code")
}
