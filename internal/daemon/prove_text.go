package daemon

import (
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// NoLemmas is what to say when a search has found nothing.
const NoLemmas = "No lemma that this goal can use matches. Fewer or shorter words find more."

// slowTactics is the CPU time from which an answer mentions it.
const slowTactics = 3 * time.Second

// FeedbackText returns the answer to a TryRequest as the command line prints it.
func FeedbackText(feedback project.Feedback) string {
	var p page
	list := func(title string, texts []string) {
		for _, text := range texts {
			p.line("%s", title)
			p.block(indented, text)
		}
	}
	switch {
	case feedback.Closed:
		p.line("Closed.")
	case feedback.TimedOut:
		p.line("Not closed: a limit stopped the tactics.")
	case len(feedback.Errors) > 0:
		p.line("Not closed: %s.", english.Plural(len(feedback.Errors), "error", ""))
	default:
		p.line("Not closed: %s left.", english.Plural(len(feedback.Goals), "goal", ""))
	}
	if feedback.Spent >= slowTactics {
		p.line("The tactics are slow: they took %.0f s of CPU time.", feedback.Spent.Seconds())
	}
	list("Error:", feedback.Errors)
	list("Lean says:", feedback.Messages)
	list("Goal:", feedback.Goals)
	return p.String()
}

// LemmasText returns the answer to a SearchRequest as the command line prints it.
func LemmasText(lemmas []project.Lemma) string {
	var p page
	for _, lemma := range lemmas {
		p.line("%s : %s", lemma.Name, strings.Join(strings.Fields(lemma.Statement), " "))
		if lemma.Unproved {
			p.line("%sit rests on a `sorry`", indented)
		}
		p.block(indented, lemma.Use)
	}
	return p.String()
}

// Text returns the answer for an agent. Its first word is the goal's state.
func (a Proving) Text() string {
	var p page
	switch a.State {
	case node.Proved:
		p.line("%s: %s", a.State, a.Goal)
		p.section("The proof:", indented, a.Source)
	case node.Refuted:
		p.line("%s: %s is %s", a.State, a.Goal, strings.TrimSuffix("false at "+a.Counterexample, " at "))
	default:
		p.line("%s: %s is not proved: %s", a.State, a.Goal, a.Reason)
		p.section("The best partial proof:", indented, a.Partial)
		p.section("It is stuck at:", indented, a.Stuck...)
	}
	p.section("The hint fails:", indented, a.HintErrors)
	return p.String()
}
