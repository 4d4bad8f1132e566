package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"sync"
)

// pairBudget keeps the two runs to minutes. It makes the mesh's overhead count for more than the default would.
const pairBudget = "1s"

// everySecondFile returns the flags that select half of the pool, for the same two reasons.
func everySecondFile(goals []listing) (flags []string) {
	files := filesOf(goals)
	for _, goal := range goals {
		if slices.Index(files, goal.File)%2 == 0 {
			flags = append(flags, "--goal", goal.ID)
		}
	}
	return flags
}

// pairing has one node work through half of the pool on one core, and then two nodes on a core each.
func (b *bench) pairing(ctx context.Context) error {
	if b.pool == "" {
		return nil
	}
	var users [3]user
	var goals []listing
	for i := range users {
		var err error
		if users[i], goals, err = b.poolUser(ctx); err != nil {
			return err
		}
	}
	var alone, paired int
	half := everySecondFile(goals)
	one, err := timed(func() error { return users[0].runOnCore(ctx, 0, &alone, func() {}, half...) })
	if err != nil {
		return err
	}
	two, err := timed(func() error { return runPair(ctx, users[1], users[2], &paired, half) })
	if err != nil {
		return err
	}
	b.add(faster(fmt.Sprintf("Two nodes on two cores, at %s a goal (%d proved)", pairBudget, paired), two,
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
	node := u.invoke(ctx, append([]string{"run", "--until-idle", "--workers", "1", "--budget", pairBudget}, flags...)...)
	node.Path, node.Args = taskset, append([]string{taskset, "--cpu-list", fmt.Sprint(core)}, node.Args...)
	return watch(node, func(e event) bool {
		up()
		*proved = e.Proved // the summary comes last
		return true
	})
}
