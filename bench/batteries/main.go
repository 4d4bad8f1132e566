// Command batteries blanks the proofs of random theorems of leanprover-community/batteries, or of any
// other Lake project, and compares the tactic lane with Lean's own automation on them, at equal CPU time.
//
//	go run ./batteries -checkout DIR -work DIR
//	go run ./batteries -checkout DIR -work DIR -folders Lib/Data,Lib/Order -all -provers qedmesh
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/bench/searchlog"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/node"
)

var (
	checkout = flag.String("checkout", "", "a checkout of the project, which is only read")
	folders  = flag.String("folders", "Batteries", "those of its folders whose theorems are picked from")
	work     = flag.String("work", "", "where to copy it; a copy that is there is used again")
	count    = flag.Int("n", 300, "how many theorems")
	seed     = flag.Uint64("seed", 1, "picks them")
	dev      = flag.Bool("dev", false, "pick from the development half, and not from the test half")
	whole    = flag.Bool("all", false, "pick from both halves")
	rivals   = flag.Int("rivals", 0, "if set, run the provers other than ours on only so many of them, picked at random")
	only     = flag.String("only", "", "of those picked, run the ones whose file:name matches this")
	budget   = flag.Duration("budget", 10*time.Second, "CPU time for each goal and prover")
	names    = flag.String("provers", "qedmesh,list,try?", "which to run; aesop needs a project that can import Aesop")
	jobs     = flag.Int("jobs", runtime.NumCPU(), "how many files to work on at once")
	blank    = flag.Bool("blank", false, "only write the project with its holes to -work")
)

// maxPerJob keeps one long file from being all that is left to run.
const maxPerJob = 16

// shortProof is the most lines that an author's proof has if it does not count as long.
const shortProof = 3

// result is one prover's attempt at one theorem.
type result struct {
	Theorem string  `json:"theorem"`
	Prover  string  `json:"prover"`
	Lines   int     `json:"lines"` // of the author's proof
	Raced   bool    `json:"raced"` // every prover ran on it
	Proved  bool    `json:"proved"`
	Seconds float64 `json:"seconds"`
	Proof   string  `json:"proof,omitempty"`
	Remark  string  `json:"remark,omitempty"`
}

func main() {
	flag.Parse()
	if *checkout == "" || *work == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := must.Try(run); err != nil {
		log.Fatal(err)
	}
}

// run prints each result as a line of JSON, and a table of them all to stderr.
func run() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	files := prepare()
	if *blank {
		return
	}
	slices.SortStableFunc(files, func(a, b []theorem) int { return len(b) - len(a) })
	results := make([][]result, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(*jobs)
	for i, theorems := range files {
		group.Go(func() error {
			return must.Try(func() { must.About(theorems[0].path, func() { results[i] = race(ctx, theorems) }) })
		})
	}
	must.Do(group.Wait())
	must.Do(report(slices.Concat(results...)))
}

// prepare picks the theorems, and writes their holes into a copy of the checkout.
func prepare() [][]theorem {
	wanted, all := must.Get(regexp.Compile(*only)), must.Get(theoremsOf(*checkout, strings.Split(*folders, ",")))
	if fsutil.Missing(*work) {
		must.Do(os.CopyFS(*work, os.DirFS(*checkout)))
	}
	picked := sample(slices.DeleteFunc(slices.Clone(all), func(t theorem) bool { return !*whole && t.isForDevelopment() != *dev }), *seed, *count)
	for i := range picked {
		picked[i].raced = *rivals == 0 || i < *rivals
	}
	picked = slices.DeleteFunc(picked, func(t theorem) bool { return !wanted.MatchString(t.id()) })
	log.Printf("%d of %d theorems", len(picked), len(all))
	var files [][]theorem
	for _, theorems := range byFile(picked) {
		if *blank {
			files = append(files, theorems)
		} else {
			files = slices.AppendSeq(files, slices.Chunk(theorems, maxPerJob))
		}
	}
	for _, theorems := range files {
		if *blank {
			must.Do(fsutil.WriteFiles(*work, map[string]string{theorems[0].path: blanked(theorems)}))
		}
	}
	return files
}

// race runs the provers on one file's theorems. Ours goes first, so that the
// lemmas that Lean derives on demand are never at the others' expense.
func race(ctx context.Context, theorems []theorem) (results []result) {
	workspace := must.Get(lake.OpenWorkspace(ctx, lake.Options{Dir: *work, Data: filepath.Join(*work, ".lake", "qedmesh"), Workers: 1, Trusted: true}))
	defer func() { must.Do(workspace.Close()) }()
	files := map[string]*lake.File{} // by the import that is added
	for _, c := range contestants {
		entered := slices.DeleteFunc(slices.Clone(theorems), func(t theorem) bool { return !t.raced && c.name != ours })
		if !slices.Contains(strings.Split(*names, ","), c.name) || len(entered) == 0 {
			continue
		}
		if files[c.imports] == nil {
			path := shadowPath(entered, c.imports)
			must.Do(fsutil.WriteFiles(*work, map[string]string{path: importing(c.imports, shadowed(entered))}))
			files[c.imports] = must.Get(workspace.Read(ctx, path))
		}
		file, cold := files[c.imports], true
		for _, t := range entered {
			r := result{Prover: c.name, Remark: "its copy makes no goal: " + file.Problem}
			i := slices.IndexFunc(file.Goals, func(g node.Goal) bool { return strings.HasSuffix(string(g.Task), t.shadowSuffix()) })
			if i >= 0 && file.Goals[i].Unfillable == "" {
				r = must.Get(c.attempt(searchlog.Watch(ctx, t.id()), file, file.Goals[i], cold))
				cold = r.Remark == stopped
			}
			r.Theorem, r.Lines, r.Raced = t.id(), t.lines(), t.raced
			must.Do(json.NewEncoder(os.Stdout).Encode(r))
			results = append(results, r)
		}
	}
	return results
}

const warmUpBudget = 5 * time.Minute

func (c contestant) attempt(ctx context.Context, file *lake.File, goal node.Goal, cold bool) (result, error) {
	var hole project.Hole
	hole, err := file.Hole(ctx, project.Goal{Subject: goal.Subject})
	if err != nil {
		return result{}, err
	}
	if reason := hole.Unfillable(); reason != "" {
		return result{}, errors.New(reason)
	}
	if cold && c.warmUp != "" {
		session := hole.Explore(warmUpBudget)
		_, err := session.Try(ctx, nil, project.Trial{Tactic: c.warmUp})
		session.Close()
		if err != nil {
			return result{}, err
		}
	}
	hole, save := searchlog.Trace(hole, c.name+"/"+string(goal.Task))
	defer save()
	r, session := result{Prover: c.name}, hole.Explore(*budget)
	r.Proof, r.Remark, err = c.prove(ctx, session, *budget)
	spent, _ := session.Close()
	r.Proved, r.Seconds = r.Proof != "" && spent <= *budget, spent.Seconds()
	return r, err
}

func report(results []result) error {
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "prover\ttheorems\tproved in %v\tin a tenth of that\twith a long proof\tof those, proved\tCPU in all\n", *budget)
	row := func(title string, wanted func(result) bool) {
		rs := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return !wanted(r) })
		count := func(test func(result) bool) int { return len(rs) - len(slices.DeleteFunc(slices.Clone(rs), test)) }
		var seconds float64
		for _, r := range rs {
			seconds += r.Seconds
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%.0f s\n", title, len(rs),
			count(func(r result) bool { return r.Proved }), count(func(r result) bool { return r.Proved && r.Seconds <= budget.Seconds()/10 }),
			count(func(r result) bool { return r.Lines > shortProof }), count(func(r result) bool { return r.Lines > shortProof && r.Proved }), seconds)
	}
	for name := range strings.SplitSeq(*names, ",") {
		row(name, func(r result) bool { return r.Prover == name })
		if name == ours && *rivals > 0 {
			row(name+", on the rivals' theorems", func(r result) bool { return r.Prover == name && r.Raced })
		}
	}
	return table.Flush()
}
