package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// build is what `lake build` takes in the user's project.
func (u user) build(ctx context.Context) cost {
	_, spent := finish(u.command(ctx, u.project, u.lean.Bin("lake"), "build", "Work"))
	return spent
}

// applying writes one proof into each of some files that import all of Lean. Lake then builds the same files.
func (b *bench) applying(ctx context.Context) {
	for _, count := range []int{2, 20} {
		files := map[string]string{}
		for i := range count {
			files[fmt.Sprintf("Work/Part%d.lean", i)] = fmt.Sprintf("import Lean\n\ntheorem easy%d (a b : Nat) (h : a ≤ b) : a < b + %[1]d + 1 := by\n  sorry\n", i)
		}
		u := b.newUser(b.newProject(files))
		u.do(ctx, "run", "--until-idle")
		applied, ours := ask[struct{ Filled []string }](ctx, u, "apply")
		if len(applied.Filled) != count {
			must.Failf("apply filled %d goals of %d", len(applied.Filled), count)
		}
		b.add(costsAtMost(fmt.Sprintf("`apply` in %d files that import Lean", count), ours, "`lake build`", u.build(ctx), 1.2))
	}
}

// repairing breaks the last proof of a built file. The time of the search is not taken off.
func (b *bench) repairing(ctx context.Context) {
	const path, last = "Work/Lists.lean", "theorem last (xs ys : List Nat) : (xs ++ ys).length = xs.length + ys.length := by\n  rw [%s]\n"
	for _, families := range []int{10, 100} {
		above := sharedPreamble(families)
		u := b.newUser(b.newProject(map[string]string{path: above + fmt.Sprintf(last, "List.length_append")}))
		u.build(ctx)
		must.Do(fsutil.WriteFiles(u.project, map[string]string{path: "-- After a bump.\n" + above + fmt.Sprintf(last, "List.append_length")}))
		_, ours := finish(u.invoke(ctx, "repair"))
		work := fmt.Sprintf("`repair` of one proof in %d lines, with its search", strings.Count(above, "\n"))
		b.add(costsAtMost(work, ours, "`lake build`", u.build(ctx), 2))
	}
}
