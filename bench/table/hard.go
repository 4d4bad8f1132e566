package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
)

// hardFor is how long one node works at the hard goals.
const hardFor = 5 * time.Minute

// tally is the goals that some nodes have settled.
type tally struct {
	mu      sync.Mutex
	started time.Time
	goals   map[string]bool
	last    time.Duration // when the latest was
}

func newTally() *tally { return &tally{started: time.Now(), goals: map[string]bool{}} }

// note returns how many are settled.
func (t *tally) note(e event) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if (e.Event == "proved" || e.Event == "refuted") && !t.goals[e.Goal] {
		t.goals[e.Goal], t.last = true, time.Since(t.started)
	}
	return len(t.goals)
}

// pairingOnHardGoals sees how many goals one node settles, and how soon two have as many. The short budget leaves most of them to longer searches.
func (b *bench) pairingOnHardGoals(ctx context.Context) {
	if b.hard == "" {
		return
	}
	flags := []string{"--budget", "1s"}
	loner, founder, guest := b.readUser(ctx, b.hard), b.readUser(ctx, b.hard), b.readUser(ctx, b.hard)
	race := func(run func(context.Context, func(event)), wanted int) *tally {
		ctx, stop := context.WithTimeout(ctx, hardFor)
		defer stop()
		t := newTally()
		run(ctx, func(e event) {
			if t.note(e) == wanted {
				stop()
			}
		})
		return t
	}
	one := race(func(ctx context.Context, see func(event)) { loner.runOnCore(ctx, 0, see, flags...) }, -1)
	two := race(func(ctx context.Context, see func(event)) { runPair(ctx, founder, guest, see, flags) }, len(one.goals))
	if len(two.goals) < len(one.goals) {
		must.Failf("two nodes settled %d goals, and one %d", len(two.goals), len(one.goals))
	}
	b.add(faster(fmt.Sprintf("Two nodes settle %d hard goals", len(one.goals)), two.last, "one", one.last, 1/0.6))
}
