package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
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
func (b *bench) pairing(ctx context.Context) error {
	if b.pool == "" {
		return nil
	}
	return errors.Join(b.pairAt(ctx, "1 s a goal", "--budget", "1s"), b.pairAt(ctx, "the default budget"))
}

// pairAt has one node work through half of the pool on one core, and then two nodes on a core each.
func (b *bench) pairAt(ctx context.Context, budget string, flags ...string) error {
	var users [3]user
	var goals []listing
	for i := range users {
		var err error
		if users[i], goals, err = b.poolUser(ctx); err != nil {
			return err
		}
	}
	var alone, paired int
	flags = append(everySecondFile(goals), flags...)
	one, err := timed(func() error { return users[0].runOnCore(ctx, 0, &alone, func() {}, flags...) })
	if err != nil {
		return err
	}
	two, err := timed(func() error { return runPair(ctx, users[1], users[2], &paired, flags) })
	if err != nil {
		return err
	}
	b.add(faster(fmt.Sprintf("Two nodes on two cores, at %s (%d proved)", budget, paired), two,
		fmt.Sprintf("one on one (%d proved)", alone), one, 1.8))
	return nil
}

func runPair(ctx context.Context, founder, guest user, proved *int, flags []string) error {
	up := make(chan struct{})
	return together(
		func() error {
			return founder.runOnCore(ctx, 0, proved, func() { close(up) }, slices.Concat(flags, []string{"--listen", "/ip4/127.0.0.1/tcp/0"})...)
		},
		func() error {
			<-up
			invitation, _, err := ask[struct{ Invite string }](ctx, founder, "invite")
			if err != nil {
				return err
			}
			return guest.runOnCore(ctx, 1, new(int), func() {}, slices.Concat(flags, []string{"--invite", invitation.Invite})...)
		})
}

// runOnCore calls up once: at the node's first event, or else at its end.
func (u user) runOnCore(ctx context.Context, core int, proved *int, up func(), flags ...string) error {
	taskset, err := exec.LookPath("taskset")
	up = sync.OnceFunc(up)
	defer up()
	if err != nil {
		return err
	}
	node := u.invoke(ctx, append([]string{"run", "--until-idle", "--workers", "1"}, flags...)...)
	node.Path, node.Args = taskset, append([]string{taskset, "--cpu-list", fmt.Sprint(core)}, node.Args...)
	return watch(node, func(e event) bool {
		up()
		*proved = e.Proved // the summary comes last
		return true
	})
}
