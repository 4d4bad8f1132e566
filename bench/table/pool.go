package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

var stockTactics = []string{"rfl", "omega", "simp", "decide", "grind"}

// poolTarget is how many of the pool's 419 goals are to be proved in the REPL's time.
const poolTarget = 300

// provingInFixedTime gives a node the CPU time that a REPL takes to try the stock tactics on each goal.
func (b *bench) provingInFixedTime(ctx context.Context) {
	if b.pool == "" || b.repl == "" {
		return
	}
	u, goals := b.poolUser(ctx)
	theirs, limit := b.tryStockTactics(ctx, filesOf(goals))
	ours := 0
	node := u.invoke(ctx, "run", "--until-idle")
	watch(node, func(e event) bool {
		inTime := sandbox.Measure(node.Process.Pid).CPU <= limit
		if inTime && e.Event == "proved" {
			ours++
		}
		return inTime
	})
	b.add(row{
		work: fmt.Sprintf("Goals of %d proved in %s of CPU", len(goals), brief(limit)),
		ours: fmt.Sprint(ours), against: fmt.Sprintf("a warm REPL with the stock tactics: %d", theirs),
		result: times(float64(ours) / float64(theirs)), target: fmt.Sprint(poolTarget, " goals"), met: ours >= poolTarget,
	})
}

func filesOf(goals []listing) []string {
	var files []string
	for _, goal := range goals {
		files = append(files, goal.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// tryStockTactics has a REPL try them on each hole. It counts only the tactics' time, and not that of reading the files.
func (b *bench) tryStockTactics(ctx context.Context, files []string) (proved int, spent time.Duration) {
	r := b.startREPL(ctx, b.pool)
	defer r.close()
	for _, file := range files {
		must.About(file, func() {
			holes := r.send(replRequest{Path: file}).Sorries
			before := sandbox.Measure(r.cmd.Process.Pid).CPU
			for _, hole := range holes {
				for _, tactic := range stockTactics {
					if r.send(replRequest{Tactic: tactic, ProofState: hole.ProofState}).ProofStatus == "Completed" {
						proved++
						break
					}
				}
			}
			spent += sandbox.Measure(r.cmd.Process.Pid).CPU - before
		})
	}
	return proved, spent
}

// starting times a node that has no data directory yet, in a project whose imports are built.
func (b *bench) starting(ctx context.Context) {
	if b.pool == "" {
		return
	}
	b.poolUser(ctx)
	var waits []time.Duration
	const runs = 3
	for range runs {
		u, started := b.newUser(b.pool), time.Now()
		watch(u.invoke(ctx, "run", "--until-idle"), func(e event) bool {
			if e.Event == "proved" {
				waits = append(waits, time.Since(started))
			}
			return e.Event != "proved"
		})
	}
	if len(waits) < runs {
		must.Failf("the node proved no goal of the pool")
	}
	b.add(within("From `run` to the first proof", median(waits), 2*time.Second))
}
