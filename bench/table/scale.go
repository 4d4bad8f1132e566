package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
)

const (
	largePool    = 50_000
	goalsPerFile = 100
	queryLimit   = 200 * time.Millisecond
)

// found is a generated project whose goals have been read.
type found struct {
	user
	goals []listing
	cost
}

func (b *bench) read(ctx context.Context, generate func(goals int) string, goals int) found {
	f := found{user: b.newUser(generate(goals))}
	resetPeakMemory()
	f.goals, f.cost = ask[[]listing](ctx, f.user, "goals")
	if len(f.goals) != goals {
		must.Failf("it found %d goals of %d", len(f.goals), goals)
	}
	return f
}

// readTenfold compares the first reading of a project with that of a tenth of it.
func (b *bench) readTenfold(ctx context.Context, what string, generate func(goals int) string, goals int) found {
	usual, tenfold := b.read(ctx, generate, goals/10), b.read(ctx, generate, goals)
	b.add(growth(fmt.Sprintf("Finding %d %s", goals, what), usual.cost, tenfold.cost))
	return tenfold
}

func (b *bench) longFiles(ctx context.Context) {
	b.readTenfold(ctx, "goals in one file", func(goals int) string { return b.lakeProject(1, goals) }, 5000)
}

func (b *bench) largePools(ctx context.Context) {
	manyFiles := func(goals int) string { return b.lakeProject(goals/goalsPerFile, goalsPerFile) }
	must.Do(errors.Join(
		must.Try(func() { b.queryLargePool(ctx, "goals", manyFiles) }),
		must.Try(func() { b.queryLargePool(ctx, "unsorry goals", b.unsorryProject) })))
}

func (b *bench) queryLargePool(ctx context.Context, what string, generate func(goals int) string) {
	f := b.readTenfold(ctx, what, generate, largePool)
	what = fmt.Sprintf("%d %s", largePool, what)
	f.timeQueries(ctx, what+", no node running", "status", "show", "goals")
	f.remember(largePool, func(i int) string { return f.goals[i].ID })
	what += " and as many records"
	f.timeQueries(ctx, what+", no node running", "status", "goals")
	// An anchor proves nothing, so the queries have the machine to themselves.
	anchor := f.start(ctx, "anchor", "--listen", loopback, "--strict", "*")
	defer anchor.stop()
	anchor.await(ctx, func(status) bool { return true })
	f.timeQueries(ctx, what+", its node running", "status", "show", "goals", "lease")
	f.timeDashboard(ctx, what, f.goals[0].ID)
}

// timeQueries adds a row for each command. One that takes a goal gets another one each time.
func (f found) timeQueries(ctx context.Context, when string, commands ...string) {
	for _, command := range commands {
		asked := 0
		took := typical(func() {
			asked++
			switch goal := f.goals[len(f.goals)-asked].ID; command {
			case "show":
				f.do(ctx, "show", goal)
			case "lease":
				f.do(ctx, "lease", "acquire", goal, "--owner", fmt.Sprint("owner", asked))
			default:
				f.do(ctx, command)
			}
		})
		limit := queryLimit
		if command == "goals" {
			limit = time.Second
		}
		f.add(within(fmt.Sprintf("`%s` at %s", command, when), took, limit))
	}
}
