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
	founder, _ := b.poolUser(ctx)
	guest, _ := b.poolUser(ctx)
	var alone, paired int
	flags = append(everySecondFile(goals), flags...)
	one := timed(func() { alone = loner.runOnCore(ctx, 0, func() {}, flags...) })
	two := timed(func() { paired = runPair(ctx, founder, guest, flags) })
	b.add(faster(fmt.Sprintf("Two nodes on two cores, at %s (%d proved)", budget, paired), two,
		fmt.Sprintf("one on one (%d proved)", alone), one, 1.8))
}

func runPair(ctx context.Context, founder, guest user, flags []string) (proved int) {
	up := make(chan struct{})
	must.Together(func() {
		proved = founder.runOnCore(ctx, 0, func() { close(up) }, slices.Concat(flags, []string{"--listen", loopback})...)
	}, func() {
		<-up
		guest.runOnCore(ctx, 1, func() {}, slices.Concat(flags, []string{"--invite", founder.invite(ctx)})...)
	})
	return proved
}

// runOnCore runs a node on one core until it is idle. It calls up once: at the node's first event, or else at its end.
func (u user) runOnCore(ctx context.Context, core int, up func(), flags ...string) (proved int) {
	up = sync.OnceFunc(up)
	defer up()
	taskset := must.Get(exec.LookPath("taskset"))
	node := u.invoke(ctx, append([]string{"run", "--until-idle", "--workers", "1"}, flags...)...)
	node.Path, node.Args = taskset, append([]string{taskset, "--cpu-list", fmt.Sprint(core)}, node.Args...)
	watch(node, func(e event) bool {
		up()
		proved = e.Proved // the summary comes last
		return true
	})
	return proved
}
