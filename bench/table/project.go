package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// newProject writes a Lake project whose library is Work, and returns its folder.
func (b *bench) newProject(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.scratch, "project")
	if err != nil {
		return "", err
	}
	files["lakefile.toml"] = "name = \"work\"\n[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n"
	files["lean-toolchain"] = "leanprover/lean4:v" + b.lean.Version + "\n"
	return dir, writeFiles(dir, files)
}

func writeFiles(dir string, files map[string]string) (err error) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600))
	}
	return err
}

// lakeProject writes a project with so many files of so many true goals.
func (b *bench) lakeProject(files, goalsEach int) (string, error) {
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
func (b *bench) unsorryProject(goals int) (string, error) {
	project, err := b.newProject(map[string]string{"goals/old.aisp": fmt.Sprintf(unsorryRecord, "old", "archived", 0)})
	for goal := 0; goal < goals && err == nil; goal++ {
		id := fmt.Sprint("bound-of-a-sum-", goal)
		err = writeFiles(project, map[string]string{
			"goals/" + id + ".aisp": fmt.Sprintf(unsorryRecord, id, "open", goal*7%11),
			"goals/" + id + ".lean": fmt.Sprintf("theorem bound_%d (a b : Nat) (h : a ≤ b) : a ≤ b + %[1]d := by\n  sorry\n", goal),
		})
	}
	return project, err
}

// poolUser returns a new user of the pool, whose imports are built.
func (b *bench) poolUser(ctx context.Context) (user, []listing, error) {
	u, err := b.newUser(b.pool)
	if err != nil {
		return u, nil, err
	}
	goals, _, err := ask[[]listing](ctx, u, "goals")
	return u, goals, err
}
