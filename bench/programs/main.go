// Command programs runs the tactic lane on sets of problems, and has Lake confirm what it settles.
// A set is a folder of Lean files, each with one `sorry` on a line of its own. Every third file
// of a set, by name, is set aside: tune on the rest, and run those only to report.
//
//	go run ./programs -problems DIR -work DIR
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/bench/searchlog"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/node"
)

var (
	problems = flag.String("problems", "", "a folder with a folder for each set, which is only read")
	work     = flag.String("work", "", "where to make a Lake project of them")
	budget   = flag.Duration("budget", 10*time.Second, "CPU time for each goal")
	aside    = flag.Bool("aside", false, "also run the third that is set aside")
	only     = flag.String("only", "", "run the problems whose SET/NAME matches this")
	build    = flag.Bool("build", true, "count only what `lake build` and the axioms confirm")
)

// problem is one file, and what came of it.
type problem struct {
	Set            string  `json:"set"`
	Name           string  `json:"name"`
	Aside          bool    `json:"aside"`
	Result         string  `json:"result,omitempty"` // proved or refuted
	Seconds        float64 `json:"seconds"`          // taken from the budget
	GoSeconds      float64 `json:"goSeconds"`        // all the CPU time of this process
	Seed           uint32  `json:"seed,omitempty"`   // of its last attempt
	Source         string  `json:"source,omitempty"`
	Counterexample string  `json:"counterexample,omitempty"`
	Lesson         string  `json:"lesson,omitempty"`

	text, declaration string
	confirmed         bool
}

func (p *problem) path() string { return filepath.Join("Problems", p.Set, p.Name+".lean") }

// isInTime errs on the strict side: Go's searches count twice, as the budget is charged for them too.
func (p *problem) isInTime() bool { return p.Seconds+p.GoSeconds <= wholeBudget().Seconds() }

func main() {
	flag.Parse()
	if *problems == "" || *work == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := must.Try(run); err != nil {
		log.Fatal(err)
	}
}

func run() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	all := prepare()
	attemptAll(ctx, all)
	if *build {
		confirm(ctx, all)
	}
	report(all)
}

// prepare copies the wanted problems into a Lake project.
func prepare() (all []*problem) {
	wanted := must.Get(regexp.Compile(*only))
	for _, set := range must.Get(os.ReadDir(*problems)) {
		for i, path := range must.Get(filepath.Glob(filepath.Join(*problems, set.Name(), "*.lean"))) {
			p := &problem{Set: set.Name(), Name: strings.TrimSuffix(filepath.Base(path), ".lean"), Aside: i%3 == 2}
			if wanted.MatchString(p.Set+"/"+p.Name) && (*aside || !p.Aside) {
				p.text = string(must.Get(os.ReadFile(path)))
				write(p.path(), p.text)
				all = append(all, p)
			}
		}
	}
	write("lakefile.toml", "name = \"problems\"\n\n[[lean_lib]]\nname = \"Problems\"\nglobs = [\"Problems.+\"]\n")
	return all
}

func write(path, text string) {
	path = filepath.Join(*work, path)
	must.Do(os.MkdirAll(filepath.Dir(path), 0o750))
	must.Do(os.WriteFile(path, []byte(text), 0o600))
}

// attemptAll prints each result as a line of JSON.
func attemptAll(ctx context.Context, all []*problem) {
	workspace := must.Get(lake.OpenWorkspace(ctx, lake.Options{Dir: *work, Data: filepath.Join(*work, ".lake", "qedmesh"), Workers: 1, Trusted: true}))
	defer func() { must.Do(workspace.Close()) }()
	for _, p := range all {
		if err := p.attempt(ctx, workspace); err != nil {
			must.Do(ctx.Err())
			p.Lesson = err.Error()
		}
		must.Do(json.NewEncoder(os.Stdout).Encode(p))
	}
}

func (p *problem) attempt(ctx context.Context, workspace *lake.Workspace) error {
	file, err := workspace.Read(ctx, filepath.ToSlash(p.path()))
	if err != nil {
		return err
	}
	if len(file.Goals) != 1 {
		return fmt.Errorf("it has %d goals: %s", len(file.Goals), file.Problem)
	}
	var hole project.Hole
	hole, err = file.Hole(ctx, project.Goal{Subject: file.Goals[0].Subject})
	if err != nil {
		return err
	}
	hole, save := searchlog.Trace(hole, p.Set+"/"+p.Name)
	defer save()
	before := ownCPU()
	result, seed, err := search(searchlog.Watch(ctx, p.Set+"/"+p.Name), hole)
	p.Seed = uint32(seed)
	_, p.declaration, _ = strings.Cut(string(file.Goals[0].Task), ":")
	p.Seconds, p.GoSeconds = result.Spent.Seconds(), (ownCPU() - before).Seconds()
	p.Result = map[node.ResultKind]string{node.ResultProof: "proved", node.ResultRefutation: "refuted"}[result.Kind]
	p.Source, p.Counterexample, p.Lesson = string(result.Source), result.Counterexample, result.Lesson
	return err
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	must.Do(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func report(all []*problem) {
	type row struct {
		problems, proved, refuted int
		seconds                   float64
	}
	var names []string
	rows := map[string]*row{}
	for _, p := range all {
		name := p.Set + map[bool]string{true: ", set aside"}[p.Aside]
		if rows[name] == nil {
			names, rows[name] = append(names, name), &row{}
		}
		r := rows[name]
		r.problems, r.seconds = r.problems+1, r.seconds+p.Seconds
		switch {
		case p.Result == "":
		case !p.isInTime() || *build && !p.confirmed:
			log.Printf("%s/%s is %s, but too late or not confirmed", p.Set, p.Name, p.Result)
		case p.Result == "proved":
			r.proved++
		default:
			r.refuted++
		}
	}
	slices.Sort(names)
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "set\tproblems\tproved\trefuted\tCPU in all")
	for _, name := range names {
		r := rows[name]
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%.0f s\n", name, r.problems, r.proved, r.refuted, r.seconds)
	}
	must.Do(table.Flush())
}
