package daemon

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/agent/offer"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// How long an answer waits for the anchor's receipt, and for a goal to be put together from its parts.
const receiptWait, assemblyWait = 15 * time.Second, time.Minute

var offerKinds = map[node.ResultKind]OfferKind{node.ResultProof: OfferedProof, node.ResultSketch: OfferedSketch, node.ResultRefutation: OfferedDisproof}

func (d *Daemon) offer(ctx context.Context, request OfferRequest) (Offering, error) {
	caller, err := request.caller()
	if len(request.Text) > prooftext.MaxSource {
		err = fault.Usagef("the text is over the limit of %d KiB", prooftext.MaxSource>>10)
	}
	if err := cmp.Or(err, checkWait("timeout", request.Timeout)); err != nil {
		return Offering{}, err
	}
	goal, err := d.nodesGoal(ctx, request.Target)
	if err != nil {
		return Offering{}, err
	}
	defer d.atWork(goal.Task)()
	judged, err := d.judgeOffer(ctx, request, goal)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return Offering{}, err
	}
	answer := Offering{Verdict: judged.Verdict, Goal: goal.Task, Source: judged.Tactics, Errors: judged.Errors, Goals: judged.Goals}
	if judged.Outcome == verify.Accept {
		answer, err = d.recordOffer(ctx, caller, goal, judged.Result)
	}
	if answer.Source == strings.TrimSpace(request.Text) {
		answer.Source = ""
	}
	return answer, err
}

func (d *Daemon) judgeOffer(ctx context.Context, request OfferRequest, goal *node.Handover) (judged offer.Judgement, err error) {
	turns := &d.quickTurns
	if prooftext.HoleWord.MatchString(request.Text) { // tactics will search its holes
		turns = &d.searchTurns
	}
	err = d.serveInTurn(ctx, turns, request.Caller, func(ctx context.Context) error {
		hole, err := d.hole(ctx, node.Job{Goal: goal.Subject, Ancestry: goal.Ancestry})
		if err != nil {
			return err
		}
		api.Progress(ctx, "checking the offer for "+string(goal.Task))
		judged, err = offer.Judge(ctx, hole, offer.Offer{
			Text: request.Text, Disproof: request.Disproof, Timeout: cmp.Or(request.Timeout, DefaultTryTimeout), Repair: d.options.Budget, NoSplit: goal.NoSplit,
		})
		return err
	})
	return judged, err
}

// recordOffer hands the node a result that our judge has accepted, and returns once it is on disk.
func (d *Daemon) recordOffer(ctx context.Context, caller node.Caller, goal *node.Handover, result node.Result) (Offering, error) {
	answer := Offering{Goal: goal.Task, Source: string(result.Source)}
	ended, blobs := finished(0, result)
	if ended.Kind == node.NoResult {
		answer.Verdict = verify.Verdict{Outcome: verify.Undecided, Reason: ended.Lesson}
		return answer, nil
	}
	// A proof without a `take` asks for its lease only now, so that a wrong one uses up none of a strict goal's attempts.
	if goal.Strict && d.isRunning() && result.Kind == node.ResultProof && (goal.Hold.Task == "" || !caller.Owns(goal.Hold)) {
		leased, err := d.claim(ctx, node.Take{Caller: caller, Task: goal.Task, Length: time.Minute})
		if err != nil {
			return Offering{}, err
		}
		caller.Token = cmp.Or(leased.Hold.Token, caller.Token)
	}
	reply, err := d.request(ctx, func(ticket node.Ticket) input {
		return input{event: node.Offered{Ticket: ticket, Caller: caller, Subject: goal.Subject, Context: goal.Context, Attempted: ended}, blobs: blobs}
	}, nil)
	if reply.Refusal != "" || err != nil {
		answer.Verdict = verify.Verdict{Outcome: verify.Undecided, Reason: "it was not recorded, because " + reply.Refusal}
		return answer, err
	}
	answer.Outcome, answer.Kind, answer.Counterexample, answer.Late = verify.Accept, offerKinds[result.Kind], result.Counterexample, reply.Late
	for _, part := range result.Parts {
		answer.Parts = append(answer.Parts, Part{part.Subject.Task, part.Statement})
	}
	switch {
	case goal.State.Solved():
		answer.Reason = string(goal.Task) + " was proved already, and the earlier proof is kept"
	case reply.Late:
		answer.Reason = "the goal is strict and you have no lease, so this is kept as late evidence; it counts once the anchor admits it, which `take` asks for"
	case result.Kind != node.ResultProof:
	case goal.Strict && d.awaitProved(ctx, goal.Task, receiptWait, func(*node.Handover) bool { return true }) == nil:
		answer.Late, answer.Reason = true, "the goal is strict, and this counts only once the anchor admits it, which it has not done so far"
	case goal.Parent != "":
		answer.Completes = d.awaitWholes(ctx, goal.Parent)
	}
	return answer, nil
}

// awaitWholes waits while the node puts a goal together from its parts, and so on upwards. It returns those that are then proved.
func (d *Daemon) awaitWholes(ctx context.Context, task crdt.Task) (proved []crdt.Task) {
	for task != "" {
		whole := d.awaitProved(ctx, task, assemblyWait, func(whole *node.Handover) bool { return whole.Assembling })
		if whole == nil {
			break
		}
		proved, task = append(proved, task), whole.Parent
	}
	return proved
}

// awaitProved returns a goal once it is proved. It returns nil if that takes longer than patience, or is no longer under way.
func (d *Daemon) awaitProved(ctx context.Context, task crdt.Task, patience time.Duration, underWay func(*node.Handover) bool) *node.Handover {
	const interval = 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		goal, _ := d.handover(ctx, task) // the offer is recorded, whatever ends the wait
		if goal == nil || goal.State.Solved() {
			return goal
		}
		if !underWay(goal) || ctx.Err() != nil {
			return nil
		}
		sleep(ctx, interval)
	}
}
