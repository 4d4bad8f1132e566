package project

import (
	"regexp"
	"time"
)

// Feedback is what Lean makes of some tactics at a hole.
type Feedback struct {
	// Closed says that the tactics prove the goal, and that our judge accepts the proof.
	Closed bool `json:"closed"`
	// Goals are those at each `sorry`, and those left at the end or at the first step that fails.
	Goals []string `json:"goals"`
	// Errors and Messages start with their LINE:COLUMN in the tactics, if they have one.
	Errors   []string `json:"errors"`
	Messages []string `json:"messages,omitempty"` // warnings, and suggestions such as those of `exact?`
	// TimedOut says that a limit stopped the tactics, so that they are not known to be wrong.
	TimedOut bool `json:"timed_out,omitempty"`
	// Spent is the CPU time that the tactics took, without that of reaching the hole.
	Spent time.Duration `json:"spent_ns,omitempty"`
}

// Lemma is a theorem that a hole's proof can use.
type Lemma struct {
	Name      string `json:"name"` // as the proof would write it
	Statement string `json:"statement"`
	Use       string `json:"use,omitempty"`      // a tactic that applies it to the goal, if one fits
	Unproved  bool   `json:"unproved,omitempty"` // it rests on a `sorry`
}

// WithoutBy blanks a `by` at the start of tactics, as after a theorem's `:=`. Their columns stay as they are.
func WithoutBy(source []byte) []byte {
	return leadingBy.ReplaceAll(source, []byte("${1}  ${2}"))
}

var leadingBy = regexp.MustCompile(`^(\s*)by(\s)`)
