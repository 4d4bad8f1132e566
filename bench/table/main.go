// Command table measures qedmesh beside its alternatives, and prints one table.
// Outside programs and inputs are given by path; a row that lacks its own is left out.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// bench is what all sections share.
type bench struct {
	qedmesh, repl, comparator string // programs
	pool, holes, hard         string // Lake projects
	files, applied            int    // of the sections on a library of Mathlib's size

	lean    toolchain.Toolchain
	scratch string
}

// section is a group of rows, which -only selects by its name.
type section struct {
	name    string
	measure func(*bench, context.Context)
}

var sections = []section{
	{"judge", (*bench).judging},
	{"check", (*bench).checking},
	{"pool", (*bench).provingInFixedTime},
	{"proved", (*bench).provingAtLength},
	{"find", (*bench).finding},
	{"cold", (*bench).startingCold},
	{"start", (*bench).starting},
	{"editor", (*bench).editing},
	{"agents", (*bench).agentsMemory},
	{"crowd", (*bench).manyAgents},
	{"pair", (*bench).pairing},
	{"hard", (*bench).pairingOnHardGoals},
	{"apply", (*bench).applying},
	{"repair", (*bench).repairing},
	{"lemmas", (*bench).manyLemmas},
	{"large", (*bench).largePools},
	{"file", (*bench).longFiles},
	{"records", (*bench).manyRecords},
	{"peers", (*bench).manyPeers},
	{"mathlib-unsorry", (*bench).unsorryOnMathlib},
	{"mathlib-query", (*bench).lakeOnMathlib},
	{"mathlib-setup-file", (*bench).olderLakeOnMathlib},
}

func main() {
	var b bench
	pathFlag(&b.qedmesh, "qedmesh", "the `program` to measure")
	pathFlag(&b.repl, "repl", "the `program` of leanprover-community/repl")
	pathFlag(&b.comparator, "comparator", "the `program` of leanprover/comparator, with landrun and lean4export on PATH")
	pathFlag(&b.pool, "pool", "a Lake `project` of goals to prove")
	pathFlag(&b.holes, "holes", "a built Lake `project` of many files, some with holes")
	pathFlag(&b.hard, "hard", "a Lake `project` of goals that take seconds to prove")
	flag.IntVar(&b.files, "files", 1000, "the `number` of one-goal files that import a library of Mathlib's size")
	flag.IntVar(&b.applied, "applied", 10, "the `number` of those whose proofs are applied, which builds each")
	only := flag.String("only", "", "measure just these `sections`, with commas between")
	flag.Parse()
	log.SetFlags(log.Ltime)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := must.Try(func() { b.run(ctx, strings.FieldsFunc(*only, func(r rune) bool { return r == ',' })) })
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func pathFlag(path *string, name, usage string) {
	flag.Func(name, usage, func(value string) (err error) {
		if value != "" {
			*path, err = filepath.Abs(value)
		}
		return err
	})
}

// run measures the chosen sections. It goes on past one that fails, since the others take long to repeat.
func (b *bench) run(ctx context.Context, only []string) {
	if b.qedmesh == "" {
		must.Failf("name the program to measure with -qedmesh, or use `make bench`")
	}
	for _, name := range only {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name }) {
			must.Failf("there is no section %q; docs/internals/measuring.md lists them", name)
		}
	}
	b.lean = must.Get(toolchain.Find(""))
	must.Get(worker.Build(ctx, &sandbox.Supervisor{}, b.lean, nil))
	b.scratch = must.Get(os.MkdirTemp("", "qedmesh-bench-"))
	defer func() { _ = os.RemoveAll(b.scratch) }()
	fmt.Println(tableHead)
	var failures []error
	for _, s := range sections {
		if ctx.Err() == nil && (len(only) == 0 || slices.Contains(only, s.name)) {
			log.Printf("measuring %s", s.name)
			failures = append(failures, must.Try(func() { must.About(s.name, func() { s.measure(b, ctx) }) }))
		}
	}
	must.Do(errors.Join(failures...))
}

// add prints rows as soon as they are measured, so that a run that is cut short keeps them.
func (b *bench) add(rows ...row) {
	for _, r := range rows {
		fmt.Println(r)
	}
}
