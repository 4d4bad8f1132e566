package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/model/answer"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

// conversation is the state of one attempt.
type conversation struct {
	lane     *Lane
	task     Task
	question question
	reply    int // the most tokens in one
	offered  map[string]node.Result
	best     node.Result
	replies  uint8 // before the present one
}

// turn asks once, and takes the reply to Lean.
func (c *conversation) turn(ctx context.Context) error {
	said, err := c.ask(ctx)
	if err != nil {
		return err
	}
	proofs := answer.Proofs(said.text, answer.Place{Declaration: c.question.Declaration, Above: c.question.Before})
	c.question.Last = &feedback{CutShort: said.cutShort}
	if len(proofs) == 0 && c.best.Source == nil && len(c.offered) == 0 {
		c.best.Lesson = "the model's reply held no proof"
		if said.cutShort {
			c.best.Lesson = fmt.Sprintf("the model's reply was cut off at %d tokens, before any proof", c.reply)
		}
	}
	for i, proof := range proofs {
		if c.lane.secrets.appearIn(proof) || c.lane.runsCommands() && keyLike.MatchString(proof) {
			return failure(route.Breach, "its answer held a key, and was thrown away")
		}
		result, err := c.offer(ctx, proof, i == 0)
		if err != nil {
			return err
		}
		if i == 0 {
			c.question.Last.Proof, c.question.Last.Errors = proof, cmp.Or(result.Errors, result.Lesson)
		}
		if result.Kind == node.ResultProof || rank(result) > rank(c.best) || i == 0 && rank(result) == rank(c.best) {
			c.best = result
			c.best.Engine, c.best.Retries = c.lane.credit(said.model, proof, result), c.replies
		}
		if result.Kind == node.ResultProof {
			break
		}
	}
	c.replies++
	return nil
}

func rank(result node.Result) int {
	return slices.Index([]node.ResultKind{node.NoResult, node.ResultSketch}, result.Kind)
}

// ask makes one call, and a second, smaller one if the model has no room for the first.
func (c *conversation) ask(ctx context.Context) (reply, error) {
	said, err := c.lane.call(ctx, c.question.String(), c.reply)
	if errors.Is(err, route.ErrUnsuited) && c.question.Room == fullRoom {
		c.question.Room = smallRoom
		if !c.lane.runsCommands() { // a program's limit is fixed, and so is what it must set aside
			c.reply = min(c.reply, smallReply)
		}
		return c.ask(ctx)
	}
	return said, err
}

// offer has Lean try a proof, once. With mend set, tactics also close its holes.
func (c *conversation) offer(ctx context.Context, proof string, mend bool) (node.Result, error) {
	if known, ok := c.offered[proof]; ok {
		return known, nil
	}
	var result node.Result
	var err error
	if mend {
		result, err = c.mend(ctx, proof, maxUnknown)
	} else {
		result, err = c.task.Hole.Offer(ctx, []byte(proof), 0)
	}
	if result.Kind == node.ResultSketch && !c.task.MaySplit {
		result = node.Result{Lesson: result.Lesson, Errors: result.Errors}
	}
	c.offered[proof] = result
	return result, err
}

// maxUnknown is how many tactics that the file lacks one answer may use and still be mended.
const maxUnknown = 12

// mend lets the tactic lane close a proof's holes, and stand in for unknown tactics.
func (c *conversation) mend(ctx context.Context, proof string, unknown int) (node.Result, error) {
	result, err := c.task.Hole.Offer(ctx, []byte(proof), c.task.Repair)
	parsable, changed := answer.WithoutUnknown(proof, result.Errors)
	if !changed || parsable == "sorry" || unknown == 0 || err != nil {
		return result, err
	}
	mended, err := c.mend(ctx, parsable, unknown-1)
	mended.Errors = result.Errors + "\n\n" + mended.Errors
	return mended, err
}

// credit names the model that answered, which need not be the one that was asked,
// and the tactic lane for its share.
func (l *Lane) credit(answered, proof string, result node.Result) string {
	engine := l.spec.Provider + "/" + cmp.Or(label(l.secrets.line(answered)), label(l.spec.Model), "default")
	switch {
	case !result.Repaired:
		return engine
	case result.Kind != node.ResultProof || strings.Contains(string(result.Source), strings.Fields(proof)[0]):
		return engine + "+" + node.Tactics
	}
	return node.Tactics // not even the model's first step is left
}
