// Package offer judges what an agent or a person hands in for a hole: a proof, a sketch or a disproof.
// The text runs only through the hole's own methods, which check that it is inert and keep it in the sandbox.
package offer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/model/answer"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// sketchShare divides the timeout for a sketch, since splitting it and checking each part's proof run it many times.
const sketchShare = 6

// Offer is a text, and the terms on which it is judged.
type Offer struct {
	Text     string
	Disproof bool          // the text is meant only for the goal's negation
	Timeout  time.Duration // the CPU time for running it
	Repair   time.Duration // the tactic lane's CPU time for its holes
	NoSplit  string        // why it cannot count as a sketch, if it cannot
}

// Judgement is a verdict on an offer.
type Judgement struct {
	verify.Verdict
	Result  node.Result // if it is accepted
	Tactics string      // the text as it was read, which the positions in Errors refer to
	Errors  []string
	Goals   []string // those that it leaves open
}

func refusal(outcome verify.Outcome, reason string) Judgement {
	return Judgement{Verdict: verify.Verdict{Outcome: outcome, Reason: project.OneLine(reason)}}
}

// Judge judges an offer. Tactics fill only its `sorry`s: a step that fails is for its author to mend.
func Judge(ctx context.Context, hole project.Hole, offer Offer) (Judgement, error) {
	if reason := hole.Unfillable(); reason != "" {
		return refusal(verify.Reject, "no proof can go here: "+reason), nil
	}
	read, err := readText(ctx, hole, offer.Text)
	if err != nil {
		return Judgement{}, err
	}
	if read.refusal != nil {
		return refusal(verify.Reject, read.refusal.Error()), nil
	}
	judged, err := offer.judgeTactics(ctx, hole, read.tactics)
	if err != nil || read.term == "" || !startsWithUnknownTactic(judged) {
		return judged, err
	}
	asTerm, err := offer.judgeTactics(ctx, hole, read.term)
	if asTerm.Outcome == verify.Reject {
		return judged, err
	}
	return asTerm, err
}

// Try is the hole's Try for any text that an offer may be. Plain tactics run as they stand, so that errors keep their positions.
func Try(ctx context.Context, hole project.Hole, text string, limit time.Duration) (project.Feedback, error) {
	if !answer.IsWrapped(text) {
		return hole.Try(ctx, []byte(text), limit)
	}
	switch read, err := readText(ctx, hole, text); {
	case err != nil:
		return project.Feedback{}, err
	case read.refusal != nil:
		return project.Feedback{Errors: []string{read.refusal.Error()}}, nil
	default:
		return hole.Try(ctx, []byte(read.tactics), limit)
	}
}

// reading is what answer.Offered makes of a text.
type reading struct {
	tactics, term string
	refusal       error
}

func readText(ctx context.Context, hole project.Hole, text string) (read reading, err error) {
	read.tactics, read.term, read.refusal = answer.Offered(text, func() answer.Place {
		var brief project.Brief
		brief, err = hole.Brief(ctx)
		return answer.Place{Declaration: brief.Declaration, Above: brief.Before}
	})
	return read, err
}

func startsWithUnknownTactic(judged Judgement) bool {
	return judged.Outcome == verify.Reject && slices.ContainsFunc(judged.Errors, func(text string) bool {
		return strings.HasPrefix(text, "1:") && (strings.Contains(text, "unknown tactic") || strings.Contains(text, "expected"))
	})
}

// judgeTactics tries a tactic block on the goal, and if it fails there, on the goal's negation.
func (o Offer) judgeTactics(ctx context.Context, hole project.Hole, tactics string) (judged Judgement, err error) {
	if o.Disproof {
		judged, err = o.disprove(ctx, hole, []byte(tactics))
	} else {
		judged, err = o.prove(ctx, hole, []byte(tactics))
	}
	if !o.Disproof && judged.Outcome == verify.Reject && err == nil && !prooftext.HoleWord.MatchString(tactics) {
		var disproved Judgement
		disproved, err = o.disprove(ctx, hole, []byte(tactics))
		if disproved.Outcome == verify.Accept {
			judged = disproved
		}
	}
	judged.Tactics = tactics
	return judged, err
}

func (o Offer) prove(ctx context.Context, hole project.Hole, source []byte) (judged Judgement, err error) {
	said, err := hole.Try(ctx, source, o.Timeout)
	switch {
	case err != nil:
		return Judgement{}, err
	case said.Closed:
		judged.Result, judged.Verdict, err = hole.CheckProof(ctx, source)
		judged.Errors = listOf(judged.Result.Errors)
		return judged, err
	case said.TimedOut:
		judged = refusal(verify.Undecided, "a limit stopped the check, so the text may or may not be right")
	case len(said.Errors) > 0:
		judged = refusal(verify.Reject, said.Errors[0])
	case !prooftext.HoleWord.Match(source):
		judged = refusal(verify.Reject, "the tactics leave a goal open; put `sorry` there to offer them as a sketch")
	case said.Spent > o.Timeout/sketchShare:
		judged = refusal(verify.Undecided, fmt.Sprintf(
			"the sketch takes %.1f s of CPU time, and would run again for each hole, so it may take only 1/%d of the timeout: make its slow steps faster, or allow %.0f s",
			said.Spent.Seconds(), sketchShare, math.Ceil((sketchShare+1)*said.Spent.Seconds())))
	default:
		return o.sketch(ctx, hole, source)
	}
	judged.Errors, judged.Goals = slices.Compact(said.Errors), said.Goals
	return judged, nil
}

// sketch has tactics close what they can of a source's holes. The rest become the goal's parts.
func (o Offer) sketch(ctx context.Context, hole project.Hole, source []byte) (Judgement, error) {
	result, err := prover.Prover{Hole: hole, MaySplit: o.NoSplit == ""}.Offer(ctx, source, o.Repair)
	if result.Kind != node.NoResult || err != nil {
		return Judgement{Verdict: verify.Verdict{Outcome: verify.Accept}, Result: result}, err
	}
	reason := result.Lesson
	if len(result.Stuck) > 0 {
		reason = "tactics could not close every hole, and " + cmp.Or(o.NoSplit, "the rest do not split the goal")
	}
	judged := refusal(verify.Reject, reason)
	judged.Errors = listOf(result.Errors)
	return judged, nil
}

func (o Offer) disprove(ctx context.Context, hole project.Hole, source []byte) (judged Judgement, err error) {
	judged.Result, judged.Verdict, err = hole.CheckRefutation(ctx, source, o.Timeout)
	judged.Reason = strings.TrimPrefix(judged.Reason, "<proof>:")
	judged.Errors, judged.Goals = listOf(strings.ReplaceAll(judged.Result.Errors, "<proof>:", "")), judged.Result.Stuck
	return judged, err
}

func listOf(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}
