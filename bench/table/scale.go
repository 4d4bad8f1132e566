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

// found is a generated project whose goals have been read.
type found struct {
	user
	goals []listing
	cost
}

func (b *bench) read(ctx context.Context, generate func(goals int) (string, error), goals int) (f found, err error) {
	project, err := generate(goals)
	if err != nil {
		return f, err
	}
	if f.user, err = b.newUser(project); err != nil {
		return f, err
	}
	if err := shedMemory(); err != nil {
		return f, err
	}
	if f.goals, f.cost, err = ask[[]listing](ctx, f.user, "goals"); err == nil && len(f.goals) != goals {
		err = fmt.Errorf("it found %d goals of %d", len(f.goals), goals)
	}
	return f, err
}

// readTenfold compares the first reading of a project with that of a tenth of it.
func (b *bench) readTenfold(ctx context.Context, what string, generate func(goals int) (string, error), goals int) (found, error) {
	usual, err := b.read(ctx, generate, goals/10)
	if err != nil {
		return usual, err
	}
	tenfold, err := b.read(ctx, generate, goals)
	if err == nil {
		b.add(growth(fmt.Sprintf("Finding %d %s", goals, what), usual.cost, tenfold.cost))
	}
	return tenfold, err
}

func (b *bench) longFiles(ctx context.Context) error {
	_, err := b.readTenfold(ctx, "goals in one file", func(goals int) (string, error) { return b.lakeProject(1, goals) }, 5000)
	return err
}

func (b *bench) largePools(ctx context.Context) error {
	manyFiles := func(goals int) (string, error) { return b.lakeProject(goals/goalsPerFile, goalsPerFile) }
	return errors.Join(b.queryLargePool(ctx, "goals", manyFiles), b.queryLargePool(ctx, "unsorry goals", b.unsorryProject))
}

func (b *bench) queryLargePool(ctx context.Context, what string, generate func(goals int) (string, error)) error {
	f, err := b.readTenfold(ctx, what, generate, largePool)
	if err != nil {
		return err
	}
	what = fmt.Sprintf("%d %s", largePool, what)
	if err := f.timeQueries(ctx, what+", no node running", "status", "show", "goals"); err != nil {
		return err
	}
	if _, err := f.remember(largePool, func(i int) string { return f.goals[i].ID }); err != nil {
		return err
	}
	what += " and as many records"
	if err := f.timeQueries(ctx, what+", no node running", "status", "goals"); err != nil {
		return err
	}
	// An anchor proves nothing, so the queries have the machine to themselves.
	anchor, err := f.start(ctx, "anchor", "--listen", loopback, "--strict", "*")
	if err != nil {
		return err
	}
	defer anchor.stop()
	if err := anchor.await(ctx, func(status) bool { return true }); err != nil {
		return err
	}
	return errors.Join(f.timeQueries(ctx, what+", its node running", "status", "show", "goals", "lease"), f.timeDashboard(ctx, what, f.goals[0].ID))
}

// timeQueries gives each command that takes a goal another one each time.
func (f found) timeQueries(ctx context.Context, when string, commands ...string) error {
	for _, command := range commands {
		asked := 0
		took, err := typical(func() error {
			asked++
			switch goal := f.goals[len(f.goals)-asked].ID; command {
			case "show":
				return f.do(ctx, "show", goal)
			case "lease":
				return f.do(ctx, "lease", "acquire", goal, "--owner", fmt.Sprint("owner", asked))
			}
			return f.do(ctx, command)
		})
		if err != nil {
			return err
		}
		limit := queryLimit
		if command == "goals" {
			limit = time.Second
		}
		f.add(within(fmt.Sprintf("`%s` at %s", command, when), took, limit))
	}
	return nil
}
