package daemon

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/agent/offer"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/internal/repair"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// recordWait is how long a running node delays an answer until it has recorded the result.
	recordWait = time.Second
	// remakeLimit is the CPU time in which a refutation must work again in another text.
	remakeLimit = time.Minute
	// maxKnownProofs is how many of a goal's recorded proofs are tried before a search.
	maxKnownProofs = 2
)

func (d *Daemon) serveOneGoal() {
	ProveRoute.Serve(d.routes, d.prove)
	TryRoute.Serve(d.routes, d.try)
	SearchRoute.Serve(d.routes, d.search)
	ResolveRoute.Serve(d.routes, d.resolveAll)
}

func checkWait(what string, wait time.Duration) error {
	if wait < 0 || wait > MaxWait {
		return fault.Usagef("a %s must be above 0 and at most %s, and not %s", what, usertext.Duration(MaxWait), usertext.Duration(wait))
	}
	return nil
}

func (d *Daemon) try(ctx context.Context, request TryRequest) (feedback project.Feedback, err error) {
	if err := checkWait("timeout", request.Timeout); err != nil {
		return feedback, err
	}
	err = d.serveCaller(ctx, request.Caller, func(ctx context.Context) error {
		goal, err := d.openGoal(ctx, request.Target)
		if err == nil {
			defer d.atWork(goal.Task)()
			feedback, err = offer.Try(ctx, goal.Hole, request.Text, cmp.Or(request.Timeout, DefaultTryTimeout))
		}
		return err
	})
	feedback.Goals, feedback.Errors = append([]string{}, feedback.Goals...), append([]string{}, feedback.Errors...)
	return feedback, err
}

func (d *Daemon) search(ctx context.Context, request SearchRequest) (lemmas []project.Lemma, err error) {
	if request.Limit < 0 || request.Limit > MaxLemmas {
		return nil, fault.Usagef("a search lists from 1 to %d lemmas, and not %d", MaxLemmas, request.Limit)
	}
	err = d.serveCaller(ctx, request.Caller, func(ctx context.Context) error {
		goal, err := d.openGoal(ctx, request.Target)
		if err == nil {
			defer d.atWork(goal.Task)()
			lemmas, err = goal.Lemmas(ctx, request.Words, cmp.Or(request.Limit, DefaultLemmas))
		}
		return err
	})
	return lemmas, err
}

func (d *Daemon) prove(ctx context.Context, request ProveRequest) (answer Proving, err error) {
	guide := prover.Guide{Hint: request.Hint, Using: request.Using}
	if err := cmp.Or(checkWait("budget", request.Budget), guide.Check()); err != nil {
		return answer, err
	}
	var goal openedGoal
	var result node.Result
	var recorded bool
	// Searches take turns among themselves, so that a long one keeps no `try` waiting.
	err = d.serveInTurn(ctx, &d.searchTurns, request.Caller, func(ctx context.Context) (err error) {
		goal, err = d.openGoal(ctx, request.Target)
		if err == nil {
			result, recorded, err = d.settle(ctx, goal, guide, cmp.Or(request.Budget, DefaultBudget))
		}
		if err == nil {
			answer, err = d.describeProving(ctx, goal, result)
		}
		return err
	})
	if err != nil {
		return answer, err
	}
	if guide.Hint == "" || result.Kind != node.NoResult { // a model is told of a failure as tactics' own work
		d.failures.Note(goal.Subject, result)
	}
	answer.MayQuotePeers = d.mayQuotePeers(ctx, goal.Task, result)
	answer.Recorded = recorded || result.Kind != node.NoResult && d.record(ctx, goal.Goal, result)
	d.post(node.Learned{Goal: goal.Goal, Hints: result.Learned})
	return answer, nil
}

// mayQuotePeers reports whether a result is one that the node of a mesh already had. Even its own proofs may be built from peers' parts.
func (d *Daemon) mayQuotePeers(ctx context.Context, task crdt.Task, result node.Result) bool {
	if d.mesh.kind == node.Alone || result.Kind == node.NoResult {
		return false
	}
	known, err := ask(ctx, d, func(n *node.Node) bool {
		story, _ := n.Story(task)
		return story.State == node.Refuted || slices.ContainsFunc(story.Proofs, func(proof node.Proof) bool { return proof.Source == crdt.Sum(result.Source) })
	})
	return known || err != nil
}

// settle returns the result that the node has recorded for a goal, or else searches for one. A user's advice asks for a new search first.
func (d *Daemon) settle(ctx context.Context, goal openedGoal, guide prover.Guide, budget time.Duration) (result node.Result, recorded bool, err error) {
	if d.scanner.onDemand { // the node has yet to hear of the file that was just read
		if err := d.rescan(ctx); err != nil {
			return node.Result{}, false, err
		}
	}
	advised := guide.Hint != "" || len(guide.Using) > 0
	if !advised {
		result, recorded, err = d.knownResult(ctx, goal)
		if result.Kind != node.NoResult || err != nil {
			return result, recorded, err
		}
	}
	api.Progress(ctx, fmt.Sprintf("searching for a proof of %s, for up to %s of CPU time", goal.Task, usertext.Duration(budget)))
	hints, _ := ask(ctx, d, func(n *node.Node) []crdt.Hint { return n.Hints(goal.Task) }) // a node that has stopped has none
	result, err = prover.Prover{Hole: goal.Hole, Hints: hints}.Guided(ctx, guide, repair.Search, budget)
	if advised && result.Kind == node.NoResult && err == nil {
		if known, recorded, err := d.knownResult(ctx, goal); known.Kind != node.NoResult || err != nil {
			known.Errors, known.Learned = result.Errors, result.Learned
			return known, recorded, err
		}
	}
	return result, false, err
}

// knownResult returns the node's refutation of a goal, or one of its proofs that works in this hole. That is recorded unless it was of another statement.
func (d *Daemon) knownResult(ctx context.Context, goal openedGoal) (_ node.Result, recorded bool, err error) {
	story, err := ask(ctx, d, func(n *node.Node) node.Story {
		story, _ := n.Story(goal.Task)
		return story
	})
	if story.State == node.Refuted && story.Binding == goal.Binding {
		return node.Result{Kind: node.ResultRefutation, Counterexample: story.Counterexample}, true, err
	}
	proofs := slices.DeleteFunc(story.Proofs, func(proof node.Proof) bool {
		return proof.Verdict.Finding.Rejected() || !proof.Leads && proof.Author != d.key()
	})
	slices.Reverse(proofs)
	if leader := slices.IndexFunc(proofs, func(proof node.Proof) bool { return proof.Leads }); leader > 0 {
		proofs[0], proofs[leader] = proofs[leader], proofs[0]
	}
	for _, proof := range proofs[:min(len(proofs), maxKnownProofs)] {
		if source, err := d.store.Blob(proof.Source); err == nil {
			if result, _, _ := goal.CheckProof(ctx, source); result.Kind == node.ResultProof { // otherwise the search may find another
				result.Engine = proof.Lane
				return result, proof.Subject == goal.Subject && (proof.Leads || !d.scanner.onDemand), nil
			}
		}
	}
	return node.Result{}, false, err
}

func (d *Daemon) describeProving(ctx context.Context, goal openedGoal, result node.Result) (answer Proving, err error) {
	answer = Proving{
		Goal: goal.Task, File: goal.File, Path: filepath.Join(d.repo.Root, goal.File), Range: goal.Range,
		Counterexample: result.Counterexample, Note: result.Note, HintErrors: result.Errors,
	}
	edit := &answer.Edit
	switch {
	case result.Kind == node.ResultProof:
		answer.State, answer.Source = node.Proved, prooftext.Unmarked(string(result.Source))
	case result.Kind == node.ResultRefutation:
		answer.State = node.Refuted
	case goal.Blocker != "":
		answer.State, answer.Cause = node.Blocked, fmt.Sprintf("its statement rests on the hole %s, which must be filled first", goal.Blocker)
	case goal.Unfillable() != "":
		answer.State, answer.Cause = node.Blocked, cmp.Or(goal.Goal.Unfillable, goal.Unfillable())
	default:
		answer.State, answer.Failure, edit = node.Open, failureOf(result), &answer.PartialEdit
		answer.Cause = cmp.Or(answer.Cause, result.Lesson)
	}
	answer.Reason = answer.Cause
	if answer.State == node.Open {
		answer.Reason = d.withoutFalseAdvice(ctx, result)
	}
	if goal.editable != nil {
		*edit, err = goal.editable.Edit(ctx, result)
	}
	return answer, err
}

// withoutFalseAdvice returns a failure's lesson, less any advice to prove a lemma that the node has refuted.
func (d *Daemon) withoutFalseAdvice(ctx context.Context, failed node.Result) string {
	lesson := failed.Lesson
	for _, lemma := range failed.Wants {
		refuted, _ := ask(ctx, d, func(n *node.Node) bool {
			story, _ := n.Story(lemma)
			return story.State == node.Refuted
		})
		if refuted {
			lesson = strings.TrimSuffix(lesson, fmt.Sprintf(node.AdviceFormat, lemma))
		}
	}
	return lesson
}

// record hands the node a result that was found for a caller, and reports whether it has taken it.
// If the node has yet to read the file, or must check the result in upstream's, that may go on after the answer.
func (d *Daemon) record(ctx context.Context, goal node.Goal, result node.Result) bool {
	if d.handIn(ctx, goal, result) {
		return true
	}
	taken := make(chan bool, 1)
	go func() {
		ctx, cancel := d.untilStopped()
		defer cancel()
		taken <- d.rescan(ctx) == nil && (d.handIn(ctx, goal, result) || d.checkAndHandIn(ctx, goal, result))
	}()
	var patience <-chan time.Time
	if d.isRunning() { // a node that a command has opened ends with the answer
		patience = time.After(recordWait)
	}
	select {
	case done := <-taken:
		return done
	case <-patience:
	case <-ctx.Done():
	}
	return false
}

// handIn records a result if the node has the goal just as it was worked on.
func (d *Daemon) handIn(ctx context.Context, goal node.Goal, result node.Result) bool {
	known, _ := ask(ctx, d, func(n *node.Node) *node.Workable { return n.Workable(goal.Task) })
	ended, blobs := finished(0, result)
	if known == nil || !known.SameText(goal) || ended.Outcome != node.Found {
		return false
	}
	d.enqueue(input{event: node.Solved{Subject: goal.Subject, Context: goal.Context, Attempted: ended}, blobs: blobs})
	stored, _ := ask(ctx, d, func(*node.Node) bool { return true })
	return stored
}

// checkAndHandIn records a result if the node has the same statement in another text, and the result holds there too.
// It records none that may quote a broken proof which that text lacks.
func (d *Daemon) checkAndHandIn(ctx context.Context, goal node.Goal, result node.Result) bool {
	known, _ := ask(ctx, d, func(n *node.Node) *node.Workable { return n.Workable(goal.Task) })
	if known == nil || known.Subject != goal.Subject || goal.Draft != "" && goal.Draft != known.Draft {
		return false
	}
	hole, err := d.hole(ctx, node.Job{Goal: goal.Subject, Ancestry: known.Ancestry})
	return err == nil && d.handIn(ctx, known.Spec, remake(ctx, hole, result))
}

// remake makes a proof or a refutation again from its source, so that its certificate holds nothing of
// the text that it was found in. After an error there is no result.
func remake(ctx context.Context, hole project.Hole, found node.Result) (remade node.Result) {
	if found.Kind == node.ResultRefutation {
		remade, _, _ = hole.CheckRefutation(ctx, found.Source, remakeLimit)
	} else {
		remade, _, _ = hole.CheckProof(ctx, found.Source)
	}
	remade.Spent, remade.Engine = found.Spent, found.Engine
	return remade
}

// untilStopped returns a context that ends after the node's last step.
func (d *Daemon) untilStopped() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		select {
		case <-d.loop.stopped:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
