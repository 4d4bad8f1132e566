package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
)

// finding lists a project's goals with an empty cache, and again with nothing changed.
// The REPLs are told which files hold them.
func (b *bench) finding(ctx context.Context) {
	if b.holes == "" {
		return
	}
	u := b.newUser(b.holes)
	goals, first := ask[[]listing](ctx, u, "goals")
	again := typical(func() { u.do(ctx, "goals") })
	files := filesOf(goals)
	work := fmt.Sprintf("Finding %d goals in %d files of a built project", len(goals), len(files))
	found := row{work: work, ours: brief(first.wall)}
	if b.repl != "" {
		queue := make(chan string, len(files))
		for _, file := range files {
			queue <- file
		}
		close(queue)
		leanPath, _ := finish(b.command(ctx, b.holes, b.lean.Bin("lake"), "env", "printenv", "LEAN_PATH"))
		reader := func() {
			for file := range queue {
				must.About(file, func() { b.readInREPL(ctx, strings.TrimSpace(string(leanPath)), file) })
			}
		}
		found = faster(work, first.wall, "two REPLs", timed(func() { must.Together(reader, reader) }), 2)
	}
	b.add(found, within("Again, with nothing changed", again, 300*time.Millisecond))
}

// readInREPL gives a file a REPL of its own. One that imports a second time cannot map
// the imports again: it copies them, which takes longer, and keeps nearly a gigabyte for each file.
func (b *bench) readInREPL(ctx context.Context, leanPath, file string) {
	cmd := b.command(ctx, b.holes, b.repl)
	cmd.Env = append(cmd.Env, "LEAN_PATH="+leanPath)
	r := runREPL(cmd)
	defer r.close()
	if reply := r.send(replRequest{Path: file}); reply.Env == nil {
		must.Failf("%s", reply.Message)
	}
}
