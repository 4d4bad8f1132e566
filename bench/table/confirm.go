package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// provingAtLength gives every goal the default budget, in a copy of the pool, and applies
// the proofs there. It counts only those that Lean, run without qedmesh, confirms.
func (b *bench) provingAtLength(ctx context.Context) error {
	if b.pool == "" {
		return nil
	}
	project, err := os.MkdirTemp(b.scratch, "pool")
	if err != nil {
		return err
	}
	if err := os.CopyFS(project, os.DirFS(b.pool)); err != nil {
		return err
	}
	u, err := b.newUser(project)
	if err != nil {
		return err
	}
	total, proved := 0, map[string]bool{}
	node := u.invoke(ctx, "run", "--until-idle")
	err = watch(node, func(e event) bool {
		total = e.Goals // the summary comes last
		if e.Event == "proved" {
			proved[e.Goal] = true
		}
		return true
	})
	if err != nil {
		return err
	}
	goals := slices.Sorted(maps.Keys(proved))
	log.Printf("proved: %s", strings.Join(goals, " "))
	confirmed, err := u.confirm(ctx, goals)
	if err != nil {
		return err
	}
	spent := node.ProcessState.UserTime() + node.ProcessState.SystemTime()
	b.add(row{work: fmt.Sprintf("Goals of %d proved at the default budget, in %s of CPU", total, brief(spent)), ours: fmt.Sprint(confirmed)})
	if confirmed != len(goals) {
		return fmt.Errorf("%d of %d proofs were confirmed", confirmed, len(goals))
	}
	return nil
}

// standardAxioms matches a report of no axioms but Lean's three.
var standardAxioms = regexp.MustCompile(`does not depend on any axioms|depends on axioms: \[((propext|Classical\.choice|Quot\.sound)[,\s]*)+\]`)

// confirm applies and builds the proofs, and counts the goals that then rest on standard axioms only.
func (u user) confirm(ctx context.Context, goals []string) (int, error) {
	if err := u.do(ctx, "apply"); err != nil {
		return 0, err
	}
	built, _, err := finish(u.command(ctx, u.project, u.lean.Bin("lake"), "build"))
	if err != nil {
		return 0, err
	}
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
	reports, _, err := finish(audit)
	return len(standardAxioms.FindAll(reports, -1)), err
}
