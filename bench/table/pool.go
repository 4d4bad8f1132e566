package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

var stockTactics = []string{"rfl", "omega", "simp", "decide", "grind"}

// provingInFixedTime gives a node the CPU time that a REPL takes to try the stock tactics on each goal.
func (b *bench) provingInFixedTime(ctx context.Context) error {
	if b.pool == "" || b.repl == "" {
		return nil
	}
	u, goals, err := b.poolUser(ctx)
	if err != nil {
		return err
	}
	theirs, limit, err := b.tryStockTactics(ctx, filesOf(goals))
	if err != nil {
		return err
	}
	ours := 0
	node := u.invoke(ctx, "run", "--until-idle")
	err = watch(node, func(e event) bool {
		inTime := cpuUnder(node.Process.Pid) <= limit
		if inTime && e.Event == "proved" {
			ours++
		}
		return inTime
	})
	b.add(row{
		work: fmt.Sprintf("Goals of %d proved in %s of CPU", len(goals), brief(limit)),
		ours: fmt.Sprint(ours), against: fmt.Sprintf("a warm REPL with the stock tactics: %d", theirs),
	}.atLeast(float64(ours)/float64(theirs), 4))
	return err
}

func filesOf(goals []listing) []string {
	var files []string
	for _, goal := range goals {
		files = append(files, goal.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// tryStockTactics counts only the tactics' time, and not that of reading the files.
func (b *bench) tryStockTactics(ctx context.Context, files []string) (proved int, spent time.Duration, err error) {
	r, err := b.startREPL(ctx, b.pool)
	if err != nil {
		return 0, 0, err
	}
	defer r.close()
	for _, file := range files {
		read, err := r.send(replRequest{Path: file})
		if err != nil {
			return 0, 0, err
		}
		before := cpuUnder(r.cmd.Process.Pid)
		for _, hole := range read.Sorries {
			for _, tactic := range stockTactics {
				reply, err := r.send(replRequest{Tactic: tactic, ProofState: hole.ProofState})
				if err != nil {
					return 0, 0, fmt.Errorf("%s in %s: %w", tactic, file, err)
				}
				if reply.ProofStatus == "Completed" {
					proved++
					break
				}
			}
		}
		spent += cpuUnder(r.cmd.Process.Pid) - before
	}
	return proved, spent, nil
}

// starting times a node that has no data directory yet, in a project whose imports are built.
func (b *bench) starting(ctx context.Context) error {
	if b.pool == "" {
		return nil
	}
	if _, _, err := b.poolUser(ctx); err != nil {
		return err
	}
	var waits []time.Duration
	const runs = 3
	for range runs {
		u, err := b.newUser(b.pool)
		if err != nil {
			return err
		}
		started := time.Now()
		err = watch(u.invoke(ctx, "run", "--until-idle"), func(e event) bool {
			if e.Event == "proved" {
				waits = append(waits, time.Since(started))
			}
			return e.Event != "proved"
		})
		if err != nil {
			return err
		}
	}
	if len(waits) < runs {
		return errors.New("the node proved no goal of the pool")
	}
	b.add(within("From `run` to the first proof", median(waits), 2*time.Second))
	return nil
}
