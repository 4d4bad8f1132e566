// Command priors fits the table of internal/prover/priors.go to logged searches, and finds its idle rows.
// The benchmarks batteries and programs write such logs with -log.
//
//	go run ./priors LOG...                     print the fit, and what each row has done
//	go run ./priors -write FILE LOG...         also put the fit into priors.go
//	go run ./priors -ablate 'COMMAND' LOG      run a benchmark again without each rarely used row
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/bench/searchlog"
	"github.com/qedmesh/qedmesh/internal/prover"
)

var (
	write  = flag.String("write", "", "the path of priors.go, to put the fit into. The logs must be of the table as it is")
	ablate = flag.String("ablate", "", "the command that wrote the log, without -log and -only; it is split at spaces")
	rare   = flag.Int("rare", 2, "ablate the rows that are in the proofs of at most so many goals")
)

func main() {
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := must.Try(run); err != nil {
		log.Fatal(err)
	}
}

func run() {
	var searches []searchlog.Search
	for _, path := range flag.Args() {
		searches = append(searches, read(path)...)
	}
	rows := total(searches)
	if *ablate != "" {
		ablateRare(strings.Fields(*ablate), rows)
		return
	}
	fitted := fit(rows, prover.Priors)
	report(rows, fitted)
	if *write != "" {
		must.Do(os.WriteFile(*write, must.Get(rewrite(must.Get(os.ReadFile(*write)), fitted)), 0o600))
	}
}

func read(path string) []searchlog.Search {
	file := must.Get(os.Open(path))
	defer func() { must.Do(file.Close()) }()
	return must.Get(searchlog.Read(file))
}

func report(rows map[string]*row, fitted map[string]prover.Prior) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "row\ttries\twins\tgoals\tCPU\tchance\tfitted\tpromise\tfitted\t")
	for _, name := range slices.Sorted(maps.Keys(fitted)) {
		r, was, is := rows[name], prover.Priors[name], fitted[name]
		remark := ""
		if r.isIdle() {
			remark = "idle"
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%v\t%g\t%g\t%g\t%g\t%s\n",
			name, r.Tries, r.Wins, len(r.goals), r.Spent.Round(time.Millisecond), was.Chance, is.Chance, was.Promise, is.Promise, remark)
	}
	must.Do(table.Flush())
}
