package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// newProject writes a Lake project whose library is Work, and returns its folder.
func (b *bench) newProject(files map[string]string) string {
	dir := must.Get(os.MkdirTemp(b.scratch, "project"))
	files["lakefile.toml"] = "name = \"work\"\n[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n"
	files["lean-toolchain"] = "leanprover/lean4:v" + b.lean.Version + "\n"
	must.Do(fsutil.WriteFiles(dir, files))
	return dir
}

// lakeProject writes a project with so many files of so many true goals.
func (b *bench) lakeProject(files, goalsEach int) string {
	random := rand.New(rand.NewPCG(uint64(files), uint64(goalsEach)))
	sources := map[string]string{}
	for file := range files {
		var text strings.Builder
		for goal := range goalsEach {
			fmt.Fprintf(&text, "theorem t%d_%d (a b : Nat) (h : a ≤ b) : a < b + %d := by\n  sorry\n\n", file, goal, 1+random.IntN(1_000_000))
		}
		sources[fmt.Sprintf("Work/Part%d.lean", file)] = text.String()
	}
	return b.newProject(sources)
}

const unsorryRecord = `𝔸5.1.goal.%[1]s@2026-06-24
γ≔unsorry.goal
⟦Ω:Goal⟧{
  id≜%[1]s
  phase≜prove
  status≜%[2]s
  difficulty≜2
}
⟦Λ:Artifact⟧{
  lean≜goals/%[1]s.lean
  sha≜∅
  aff≜%[3]d
}
⟦Ε⟧⟨δ≜0.60;τ≜◊⁺⟩
`

// unsorryProject writes an unsorry repository with so many open goals, and one that is not.
func (b *bench) unsorryProject(goals int) string {
	project := b.newProject(map[string]string{"goals/old.aisp": fmt.Sprintf(unsorryRecord, "old", "archived", 0)})
	for goal := range goals {
		id := fmt.Sprint("bound-of-a-sum-", goal)
		must.Do(fsutil.WriteFiles(project, map[string]string{
			"goals/" + id + ".aisp": fmt.Sprintf(unsorryRecord, id, "open", goal*7%11),
			"goals/" + id + ".lean": fmt.Sprintf("theorem bound_%d (a b : Nat) (h : a ≤ b) : a ≤ b + %[1]d := by\n  sorry\n", goal),
		}))
	}
	return project
}

// readUser returns a new user of a project, who has read its goals.
func (b *bench) readUser(ctx context.Context, project string) user {
	u := b.newUser(project)
	u.do(ctx, "goals")
	return u
}

// poolUser returns a new user of the pool, whose imports are built.
func (b *bench) poolUser(ctx context.Context) (user, []listing) {
	u := b.newUser(b.pool)
	goals, _ := ask[[]listing](ctx, u, "goals")
	return u, goals
}
