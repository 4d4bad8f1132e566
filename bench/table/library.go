package main

import (
	"context"
	"fmt"
	"strings"
)

// manyLemmas proves a goal that needs one lemma of the project's, among ever more lemmas and modules.
func (b *bench) manyLemmas(ctx context.Context) {
	const modules, lemmas = 5, 500
	usual := b.proveAmong(ctx, modules, lemmas)
	b.add(growth(fmt.Sprintf("`prove` among %d lemmas", 10*lemmas), usual, b.proveAmong(ctx, modules, 10*lemmas)),
		growth(fmt.Sprintf("`prove` with %d imports of the project's", 10*modules), usual, b.proveAmong(ctx, 10*modules, lemmas)))
}

// proveAmong returns what `prove` costs with no node running, once the imports are built.
func (b *bench) proveAmong(ctx context.Context, modules, lemmas int) cost {
	files := map[string]string{}
	var goal strings.Builder
	for module := range modules {
		var text strings.Builder
		for k := module; k < lemmas; k += modules {
			fmt.Fprintf(&text, "@[irreducible] def f%d (n : Nat) : Nat := n\ntheorem f%[1]d_le (n : Nat) : f%[1]d n ≤ n := by unfold f%[1]d; exact Nat.le_refl n\n", k)
		}
		files[fmt.Sprintf("Work/Part%d.lean", module)] = text.String()
		fmt.Fprintf(&goal, "import Work.Part%d\n", module)
	}
	files["Work/Goal.lean"] = goal.String() + "\ntheorem wanted (n : Nat) : f1 (f2 n) ≤ n := by\n  sorry\n"
	u := b.newUser(b.newProject(files))
	u.build(ctx)
	resetPeakMemory()
	_, spent := finish(u.invoke(ctx, "prove", "Work.Goal:wanted"))
	return spent
}
