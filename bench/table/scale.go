package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	largePool    = 50_000
	goalsPerFile = 100
	queryLimit   = 200 * time.Millisecond
)

// read returns a generated project's user and goals, and what finding them cost.
func (b *bench) read(ctx context.Context, files, goalsEach int) (user, []listing, cost, error) {
	u, err := b.generated(files, goalsEach)
	if err != nil {
		return u, nil, cost{}, err
	}
	goals, spent, err := ask[[]listing](ctx, u, "goals")
	if err == nil && len(goals) != files*goalsEach {
		err = fmt.Errorf("it found %d goals of %d", len(goals), files*goalsEach)
	}
	return u, goals, spent, err
}

func (b *bench) longFiles(ctx context.Context) error {
	const usual = 500
	_, _, short, err := b.read(ctx, 1, usual)
	if err != nil {
		return err
	}
	_, _, long, err := b.read(ctx, 1, 10*usual)
	b.add(growth(fmt.Sprintf("Finding %d goals in one file", 10*usual), short, long))
	return err
}

func (b *bench) largePools(ctx context.Context) error {
	_, _, usual, err := b.read(ctx, largePool/10/goalsPerFile, goalsPerFile)
	if err != nil {
		return err
	}
	u, goals, tenfold, err := b.read(ctx, largePool/goalsPerFile, goalsPerFile)
	if err != nil {
		return err
	}
	b.add(growth(fmt.Sprintf("Finding %d goals", largePool), usual, tenfold))
	last := goals[len(goals)-1].ID
	if err := u.timeQueries(ctx, "no node running", []query{{time.Second, []string{"goals"}}}); err != nil {
		return err
	}

	// An anchor proves nothing, so the queries have the machine to themselves.
	running, stop := context.WithCancel(ctx)
	anchor := u.invoke(running, "anchor", "--listen", "/ip4/127.0.0.1/tcp/0", "--strict", "*")
	if err := anchor.Start(); err != nil {
		stop()
		return err
	}
	defer func() { stop(); _ = anchor.Wait() }()
	return errors.Join(u.awaitPool(ctx), u.timeQueries(ctx, "its node running", []query{
		{queryLimit, []string{"status"}},
		{time.Second, []string{"goals"}},
		{queryLimit, []string{"show", last}},
		{queryLimit, []string{"lease", "acquire", last}},
	}), u.timeDashboard(ctx, last))
}

// awaitPool returns once the node runs, and has read every file.
func (u user) awaitPool(ctx context.Context) error {
	for range time.Tick(500 * time.Millisecond) {
		status, _, err := ask[struct{ Running, Reading bool }](ctx, u, "status")
		if err != nil || status.Running && !status.Reading {
			return err
		}
	}
	return nil
}

type query struct {
	limit time.Duration
	args  []string
}

func (u user) timeQueries(ctx context.Context, when string, queries []query) error {
	for _, q := range queries {
		took, err := typical(func() error { return u.do(ctx, q.args...) })
		if err != nil {
			return err
		}
		u.add(within(fmt.Sprintf("`%s` at %d goals, %s", q.args[0], largePool, when), took, q.limit))
	}
	return nil
}

// manyPeers takes what one node pays from a simulation of them all.
func (b *bench) manyPeers(ctx context.Context) error {
	const usual, goals = 25, 500
	var each [2]cost
	for i, nodes := range []int{usual, 10 * usual} {
		_, all, err := finish(b.command(ctx, b.scratch, b.qedmesh, "sim", "--nodes", fmt.Sprint(nodes), "--goals", fmt.Sprint(goals)))
		if err != nil {
			return err
		}
		each[i] = cost{cpu: all.cpu / time.Duration(nodes), memory: all.memory / int64(nodes)}
	}
	b.add(growth(fmt.Sprintf("A simulated node among %d, over %d goals", 10*usual, goals), each[0], each[1]))
	return nil
}
