package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
)

const (
	streamProofs = 500
	replCount    = 2
	// Given whole files, a REPL takes the same time for each, so it is given only some.
	wholeFileEvery = 5
)

// sharedPreamble defines a family of sequences, each with a lemma.
func sharedPreamble(families int) string {
	var text strings.Builder
	for k := range families {
		fmt.Fprintf(&text, `/-- Counts up from %[1]d in steps of %[2]d. -/
def seq%[1]d : Nat → Nat
  | 0 => %[1]d
  | n + 1 => seq%[1]d n + %[2]d

theorem seq%[1]d_eq (n : Nat) : seq%[1]d n = %[1]d + %[2]d * n := by
  induction n with
  | zero => rfl
  | succ n ih => rw [seq%[1]d, ih]; omega

`, k, k+2)
	}
	return text.String()
}

// checking streams proofs that share a preamble of 300 lines. The time includes starting.
func (b *bench) checking(ctx context.Context) {
	const families = 30
	preamble := sharedPreamble(families)
	var stream bytes.Buffer
	var theorems []string
	for i := range streamProofs {
		j, k := i%families, i*7/families%families
		statement := fmt.Sprintf("theorem target (n : Nat) : n ≤ seq%d n + seq%d (n + %d) := by\n  ", j, k, i)
		theorems = append(theorems, statement+fmt.Sprintf("simp only [seq%d_eq, seq%d_eq]\n  omega\n", j, k))
		line := map[string]string{"goal": preamble + statement + "sorry\n", "proof": preamble + theorems[i], "theorem": "target"}
		must.Do(json.NewEncoder(&stream).Encode(line))
	}
	cmd := b.command(ctx, b.scratch, b.qedmesh, "check", "--stdin")
	cmd.Stdin = &stream
	_, ours := finish(cmd)
	work := fmt.Sprintf("`check --stdin`, %d proofs after one long preamble", streamProofs)
	if b.repl == "" {
		b.add(row{work: work, ours: brief(ours.wall)})
		return
	}

	var files []string
	for i := 0; i < streamProofs; i += wholeFileEvery {
		files = append(files, preamble+theorems[i])
	}
	whole, trusting := b.checkInREPLs(ctx, "", files), b.checkInREPLs(ctx, preamble, theorems)
	b.add(
		faster(work, ours.wall, fmt.Sprintf("two warm REPLs, from %d of the files", len(files)), whole*wholeFileEvery, 2),
		faster(work, ours.wall, "two warm REPLs that hold the preamble, and compare no statement", trusting, 1))
}

// checkInREPLs shares proofs among REPLs that have loaded what comes before them.
func (b *bench) checkInREPLs(ctx context.Context, before string, proofs []string) time.Duration {
	var shares []func()
	for first := range replCount {
		r := b.startREPL(ctx, "")
		defer r.close()
		env := r.load(nil, before)
		shares = append(shares, func() {
			for i := first; i < len(proofs); i += replCount {
				r.check(env, proofs[i])
			}
		})
	}
	return timed(func() { must.Together(shares...) })
}
