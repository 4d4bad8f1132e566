package main

import (
	"context"
	"fmt"
	"time"
)

// finding lists a project's goals with an empty cache, and again with nothing changed.
// The REPLs are told which files hold them.
func (b *bench) finding(ctx context.Context) error {
	if b.holes == "" {
		return nil
	}
	u, err := b.newUser(b.holes)
	if err != nil {
		return err
	}
	goals, first, err := ask[[]listing](ctx, u, "goals")
	if err != nil {
		return err
	}
	again, err := typical(func() error { return u.do(ctx, "goals") })
	if err != nil {
		return err
	}
	files := filesOf(goals)
	work := fmt.Sprintf("Finding %d goals in %d files of a built project", len(goals), len(files))
	found := row{work: work, ours: brief(first.wall)}
	if b.repl != "" {
		queue := make(chan string, len(files))
		for _, file := range files {
			queue <- file
		}
		close(queue)
		reader := func() error { return b.readInREPL(ctx, queue) }
		theirs, err := timed(func() error { return together(reader, reader) })
		if err != nil {
			return err
		}
		found = faster(work, first.wall, "two REPLs", theirs, 2)
	}
	b.add(found, within("Again, with nothing changed", again, 300*time.Millisecond))
	return nil
}

func (b *bench) readInREPL(ctx context.Context, files <-chan string) error {
	r, err := b.startREPL(ctx, b.holes)
	if err != nil {
		return err
	}
	defer r.close()
	for file := range files {
		if reply, err := r.send(replRequest{Path: file}); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		} else if reply.Env == nil {
			return fmt.Errorf("%s: %s", file, reply.Message)
		}
	}
	return nil
}
