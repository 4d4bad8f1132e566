package main

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
)

// pairBudget keeps the two runs to minutes. It makes the mesh's overhead count for more than the default would.
const pairBudget = "1s"

// pairing has one node work through the pool on one core, and then two nodes on a core each.
func (b *bench) pairing(ctx context.Context) error {
	if b.pool == "" {
		return nil
	}
	var users [3]user
	for i := range users {
		var err error
		if users[i], _, err = b.poolUser(ctx); err != nil {
			return err
		}
	}
	var alone, paired int
	one, err := timed(func() error { return users[0].runOnCore(ctx, 0, &alone, func() {}) })
	if err != nil {
		return err
	}
	two, err := timed(func() error { return runPair(ctx, users[1], users[2], &paired) })
	if err != nil {
		return err
	}
	b.add(faster(fmt.Sprintf("Two nodes on two cores, at %s a goal (%d proved)", pairBudget, paired), two,
		fmt.Sprintf("one on one (%d proved)", alone), one, 1.8))
	return nil
}

func runPair(ctx context.Context, founder, guest user, proved *int) error {
	up := make(chan struct{})
	return together(
		func() error {
			return founder.runOnCore(ctx, 0, proved, func() { close(up) }, "--listen", "/ip4/127.0.0.1/tcp/0")
		},
		func() error {
			<-up
			invitation, _, err := ask[struct{ Invite string }](ctx, founder, "invite")
			if err != nil {
				return err
			}
			return guest.runOnCore(ctx, 1, new(int), func() {}, "--invite", invitation.Invite)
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
