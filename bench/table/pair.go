package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"

	"github.com/qedmesh/qedmesh/bench/must"
)

// everySecondFile returns the flags that select half of the pool, which keeps the runs to minutes.
func everySecondFile(goals []listing) (flags []string) {
	files := filesOf(goals)
	for _, goal := range goals {
		if slices.Index(files, goal.File)%2 == 0 {
			flags = append(flags, "--goal", goal.ID)
		}
	}
	return flags
}

// pairing measures at the default budget, and at a short one, where the mesh's overhead counts for more.
func (b *bench) pairing(ctx context.Context) {
	if b.pool != "" {
		must.Do(errors.Join(must.Try(func() { b.pairAt(ctx, "1 s a goal", "--budget", "1s") }), must.Try(func() { b.pairAt(ctx, "the default budget") })))
	}
}

// pairAt has one node work through half of the pool on one core, and then two nodes on a core each.
func (b *bench) pairAt(ctx context.Context, budget string, flags ...string) {
	loner, goals := b.poolUser(ctx)
	founder, guest := b.readUser(ctx, b.pool), b.readUser(ctx, b.pool)
	flags = slices.Concat(everySecondFile(goals), flags, []string{"--until-idle"})
	alone, paired := newTally(), newTally()
	one := timed(func() { loner.runOnCore(ctx, 0, func(e event) { alone.note(e) }, flags...) })
	two := timed(func() { runPair(ctx, founder, guest, func(e event) { paired.note(e) }, flags) })
	b.add(faster(fmt.Sprintf("Two nodes on two cores, at %s (%d settled)", budget, len(paired.goals)), two,
		fmt.Sprintf("one on one (%d settled)", len(alone.goals)), one, 1.9))
}

// runPair starts the guest at the founder's first event.
func runPair(ctx context.Context, founder, guest user, see func(event), flags []string) {
	started := make(chan struct{})
	up := sync.OnceFunc(func() { close(started) })
	must.Together(func() {
		defer up()
		founder.runOnCore(ctx, 0, func(e event) {
			up()
			see(e)
		}, slices.Concat(flags, []string{"--listen", loopback})...)
	}, func() {
		<-started
		guest.runOnCore(ctx, 1, see, slices.Concat(flags, []string{"--invite", founder.invite(ctx)})...)
	})
}

// runOnCore runs a node on one core until it ends, or ctx does.
func (u user) runOnCore(ctx context.Context, core int, see func(event), flags ...string) {
	taskset := must.Get(exec.LookPath("taskset"))
	node := u.invoke(ctx, append([]string{"run", "--workers", "1"}, flags...)...)
	node.Path, node.Args = taskset, append([]string{taskset, "--cpu-list", fmt.Sprint(core)}, node.Args...)
	watch(node, func(e event) bool {
		see(e)
		return true
	})
}
