package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
		leanPath, _, err := finish(b.command(ctx, b.holes, b.lean.Bin("lake"), "env", "printenv", "LEAN_PATH"))
		if err != nil {
			return err
		}
		reader := func() error {
			for file := range queue {
				if err := b.readInREPL(ctx, strings.TrimSpace(string(leanPath)), file); err != nil {
					return fmt.Errorf("%s: %w", file, err)
				}
			}
			return nil
		}
		theirs, err := timed(func() error { return together(reader, reader) })
		if err != nil {
			return err
		}
		found = faster(work, first.wall, "two REPLs", theirs, 2)
	}
	b.add(found, within("Again, with nothing changed", again, 300*time.Millisecond))
	return nil
}

// readInREPL gives a file a REPL of its own. One that imports a second time cannot map
// the imports again: it copies them, which takes longer, and keeps nearly a gigabyte for each file.
func (b *bench) readInREPL(ctx context.Context, leanPath, file string) error {
	cmd := b.command(ctx, b.holes, b.repl)
	cmd.Env = append(cmd.Env, "LEAN_PATH="+leanPath)
	r, err := runREPL(cmd)
	if err != nil {
		return err
	}
	defer r.close()
	reply, err := r.send(replRequest{Path: file})
	if err == nil && reply.Env == nil {
		err = errors.New(reply.Message)
	}
	return err
}
