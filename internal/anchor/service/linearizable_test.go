package service_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/etcdtest"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// slots is one goal in the sequential specification.
type slots struct {
	holders [2]crdt.Epoch // zero if free
	highest crdt.Epoch
	done    bool
}

type operation struct {
	goal int
	anchor.Request
}

// next allows an answer only if one ledger, taking one request at a time, would give it.
func (s slots) next(op operation, answer *anchor.Answer) (bool, slots) {
	holders := s.holders[:capOf(op.goal)]
	switch op.Op {
	case anchor.Inspect:
		var seen [2]crdt.Epoch
		for _, holder := range answer.Holders {
			seen[holder.Slot-1] = holder.Epoch
		}
		return seen == s.holders && len(answer.Holders) <= len(holders), s
	case anchor.Acquire:
		free := slices.Index(holders, 0)
		switch {
		case s.done:
			return answer.Refusal == anchor.Done, s
		case free < 0:
			return answer.Refusal == anchor.Held, s
		case answer.Refusal != "" || answer.Lease.Epoch <= s.highest:
			return false, s
		}
		holders[free], s.highest = answer.Lease.Epoch, answer.Lease.Epoch
		return true, s
	default:
		held := slices.Index(holders, op.Epoch)
		if held < 0 {
			return answer.Refusal == anchor.Fenced, s
		}
		if op.Op != anchor.Renew {
			holders[held], s.done = 0, s.done || op.Op == anchor.Submit
		}
		return answer.Refusal == "", s
	}
}

var model = porcupine.Model{
	Init: func() any { return slots{} },
	Step: func(state, input, output any) (bool, any) {
		return state.(slots).next(input.(operation), output.(*anchor.Answer))
	},
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byGoal := map[int][]porcupine.Operation{}
		for _, op := range history {
			byGoal[op.Input.(operation).goal] = append(byGoal[op.Input.(operation).goal], op)
		}
		return slices.Collect(maps.Values(byGoal))
	},
}

// workload has callers contend for one goal after another, and records what they see.
type workload struct {
	t       *testing.T
	callers []*caller
	began   time.Time
	ctx     context.Context
	running sync.WaitGroup
	// tokens lets the callers make one more request each time it is read.
	tokens chan struct{}

	mu      sync.Mutex
	history []porcupine.Operation
}

func startWorkload(t *testing.T, anchors []*anchorProcess) *workload {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	w := &workload{t: t, began: time.Now(), ctx: ctx, tokens: make(chan struct{})}
	for i := range 6 {
		w.callers = append(w.callers, newCaller(t, i, anchors))
	}
	for i := range w.callers {
		w.running.Go(func() { w.contend(i) })
	}
	return w
}

// advance returns once the callers have started this many more requests, some of which are then in flight.
func (w *workload) advance() {
	for range 150 {
		select {
		case w.tokens <- struct{}{}:
		case <-w.ctx.Done():
			require.Fail(w.t, "the anchors stopped deciding requests")
		}
	}
}

func (w *workload) contend(i int) {
	dice := rand.New(rand.NewPCG(uint64(i), 0))
	var held *operation
	for turn := 0; ; turn++ {
		if _, open := <-w.tokens; !open {
			return
		}
		op := w.choose(dice, held, fmt.Sprint("owner", turn))
		if op.Task = goalName(op.goal); dice.IntN(2) == 0 {
			op.Task = aliasName(op.goal)
		}
		called := time.Since(w.began)
		answer := w.callers[i].decide(w.ctx, op.Request)
		if answer == nil {
			return
		}
		w.mu.Lock()
		w.history = append(w.history, porcupine.Operation{ClientId: i, Input: op, Output: answer, Call: int64(called), Return: int64(time.Since(w.began))})
		w.mu.Unlock()
		switch {
		case op.Op == anchor.Acquire && answer.Refusal == "":
			held, op.Epoch = &op, answer.Lease.Epoch
		case op.Op == anchor.Release || op.Op == anchor.Submit:
			held = nil
		}
	}
}

// choose has a holder go on using its epoch, which others may have resolved meanwhile.
func (w *workload) choose(dice *rand.Rand, held *operation, owner string) operation {
	w.mu.Lock()
	defer w.mu.Unlock()
	if held != nil {
		op := operation{held.goal, anchor.Request{Owner: held.Owner, Epoch: held.Epoch}}
		op.Op = []anchor.Op{anchor.Renew, anchor.Renew, anchor.Renew, anchor.Release, anchor.Release, anchor.Release, anchor.Submit}[dice.IntN(7)]
		op.Candidate = new(crdt.Sum(fmt.Append(nil, held.Epoch)))
		return op
	}
	goal := len(w.history) / 25
	if dice.IntN(4) > 0 {
		return operation{goal, anchor.Request{Op: anchor.Acquire, Profile: crdt.Person, Owner: owner}}
	}
	for _, past := range slices.Backward(w.history[max(0, len(w.history)-4):]) {
		if op, answer := past.Input.(operation), past.Output.(*anchor.Answer); op.Op == anchor.Acquire && answer.Refusal == "" {
			return operation{op.goal, anchor.Request{Op: anchor.Resolve, Owner: owner, Epoch: answer.Lease.Epoch}}
		}
	}
	return operation{goal, anchor.Request{Op: anchor.Inspect}}
}

// loseAnswers cuts half the callers off one way, so that their requests take effect unknown to them.
func (w *workload) loseAnswers() {
	for _, deaf := range []bool{true, false} {
		for _, c := range w.callers[:len(w.callers)/2] {
			c.deaf.Store(deaf)
		}
		w.advance()
	}
}

func (w *workload) check() {
	close(w.tokens)
	w.running.Wait()
	require.NoError(w.t, w.ctx.Err())
	counts := map[string]int{}
	for _, op := range w.history {
		counts[fmt.Sprint(op.Input.(operation).Op, " ", op.Output.(*anchor.Answer).Refusal)]++
	}
	w.t.Log(len(w.history), "operations:", counts)
	for _, kind := range []string{"acquire ", "acquire held", "renew ", "renew fenced", "submit "} {
		require.Positive(w.t, counts[kind], "the history has no %q", kind)
	}
	require.True(w.t, porcupine.CheckOperations(model, w.history), "the history is not linearizable")

	// The checker has teeth: it finds one stale write that is made to look accepted.
	stale := slices.IndexFunc(w.history, func(op porcupine.Operation) bool {
		return op.Input.(operation).Op == anchor.Acquire && op.Output.(*anchor.Answer).Refusal == ""
	})
	forged := w.history[stale]
	forged.Input = operation{forged.Input.(operation).goal, anchor.Request{Op: anchor.Renew, Epoch: 1}}
	require.False(w.t, porcupine.CheckOperations(model, append(w.history, forged)))
}

func TestBadgerIsLinearizableUnderKillsAndPartitions(t *testing.T) {
	t.Parallel()
	anchors := startAnchors(t, 1, goalCount, "badger")
	w := startWorkload(t, anchors)
	for range 3 {
		w.loseAnswers()
		anchors[0].kill(t)
		anchors[0].start(t)
		w.advance()
	}
	w.check()
}

func TestEtcdIsLinearizableUnderKillsPartitionsAndALostMember(t *testing.T) {
	t.Parallel()
	cluster := etcdtest.Start(t, 3, false)
	anchors := startAnchors(t, 2, goalCount, cluster.Location)
	w := startWorkload(t, anchors)
	during := func(signal func(syscall.Signal) error) {
		require.NoError(t, signal(syscall.SIGSTOP))
		w.advance()
		require.NoError(t, signal(syscall.SIGCONT))
		w.advance()
	}
	w.loseAnswers()
	during(func(signal syscall.Signal) error { return anchors[0].command.Process.Signal(signal) })
	during(func(signal syscall.Signal) error { return cluster.Signal(0, signal) })
	for _, a := range anchors {
		a.kill(t)
		w.advance()
		a.start(t)
	}
	require.NoError(t, cluster.Signal(0, syscall.SIGKILL))
	w.advance()
	w.loseAnswers()
	w.check()
}
