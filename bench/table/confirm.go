package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/bench/axioms"
	"github.com/qedmesh/qedmesh/bench/must"
)

// provingAtLength gives every goal the default budget, in a copy of the pool, and applies
// the proofs there. It counts only those that Lean, run without qedmesh, confirms.
func (b *bench) provingAtLength(ctx context.Context) {
	if b.pool == "" {
		return
	}
	u := b.newUser(must.Get(os.MkdirTemp(b.scratch, "pool")))
	must.Do(os.CopyFS(u.project, os.DirFS(b.pool)))
	total, proved := 0, map[string]bool{}
	node := u.invoke(ctx, "run", "--until-idle")
	watch(node, func(e event) bool {
		total = e.Goals // the summary comes last
		if e.Event == "proved" {
			proved[e.Goal] = true
		}
		return true
	})
	goals := slices.Sorted(maps.Keys(proved))
	log.Printf("proved: %s", strings.Join(goals, " "))
	confirmed := u.confirm(ctx, goals)
	b.add(row{work: fmt.Sprintf("Goals of %d proved at the default budget, in %s of CPU", total, brief(costOf(node).cpu)), ours: fmt.Sprint(confirmed)})
	if confirmed != len(goals) {
		must.Failf("%d of %d proofs were confirmed", confirmed, len(goals))
	}
}

// confirm applies and builds the proofs, and counts the goals that then rest on standard axioms only.
func (u user) confirm(ctx context.Context, goals []string) int {
	u.do(ctx, "apply")
	built, _ := finish(u.command(ctx, u.project, u.lean.Bin("lake"), "build"))
	for line := range strings.Lines(string(built)) {
		if strings.HasPrefix(line, "warning:") && !strings.Contains(line, "sorry") {
			log.Print(line)
		}
	}
	var imports, questions []string
	for _, goal := range goals {
		module, declaration, _ := strings.Cut(goal, ":")
		declaration, _, _ = strings.Cut(declaration, "#")
		imports, questions = append(imports, "import "+module), append(questions, "#print axioms "+declaration)
	}
	audit := u.command(ctx, u.project, u.lean.Bin("lake"), "env", "lean", "--stdin")
	audit.Stdin = strings.NewReader(strings.Join(append(slices.Compact(imports), questions...), "\n"))
	reports, _ := finish(audit)
	return len(axioms.Standard.FindAll(reports, -1))
}
