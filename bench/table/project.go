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

// generated returns a user of a new project with so many files of so many true goals.
func (b *bench) generated(files, goalsEach int) (user, error) {
	random := rand.New(rand.NewPCG(uint64(files), uint64(goalsEach)))
	sources := map[string]string{}
	for file := range files {
		var text strings.Builder
		for goal := range goalsEach {
			fmt.Fprintf(&text, "theorem t%d_%d (a b : Nat) (h : a ≤ b) : a < b + %d := by\n  sorry\n\n", file, goal, 1+random.IntN(1_000_000))
		}
		sources[fmt.Sprintf("Work/Part%d.lean", file)] = text.String()
	}
	project, err := b.newProject(sources)
	if err != nil {
		return user{}, err
	}
	return b.newUser(project)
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
