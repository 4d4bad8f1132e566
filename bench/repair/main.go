// Command repair measures `qedmesh repair` on a project that has been moved to a newer Lean.
// It edits the project, so give it a copy.
//
//	go run ./repair -project DIR           # the repairs, as `lake build` confirms them
//	go run ./repair -project DIR -blank    # and also what blanking each broken proof and searching achieves
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/internal/repair"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

var (
	dir    = flag.String("project", "", "a copy of the project, with the new Lean in its lean-toolchain")
	budget = flag.Duration("budget", 3*time.Second, "CPU time to search for each proof")
	blank  = flag.Bool("blank", false, "also blank each broken proof, and search")
)

func main() {
	flag.Parse()
	if *dir == "" {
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
	p := must.Get(lake.Open(ctx, lake.Options{Dir: *dir, Data: filepath.Clean(*dir) + ".data", Trusted: true, Workers: 1}))
	defer func() { must.Do(p.Close()) }()
	mend(ctx, p)
}

// provesBlanked searches a broken proof's goal, with every other broken theorem allowed as a lemma.
func provesBlanked(ctx context.Context, f *lake.File, goal node.Goal) bool {
	hole := must.Get(f.Hole(ctx, project.Goal{Subject: goal.Subject, Proved: func(crdt.Subject) bool { return true }}))
	return must.Get(prover.Prover{Hole: hole}.Search(ctx, *budget)).Kind == node.ResultProof
}

// mend prints the report as JSON, and then the figures.
func mend(ctx context.Context, p *lake.Project) {
	request := repair.Request{Budget: *budget, Tell: func(r repair.Repaired) { log.Println(r.Position(), r.Declaration, r.Way, r.Lines) }}
	if *blank {
		tried, proved := 0, 0
		defer func() { fmt.Printf("blanking and searching proves %d of %d broken proofs\n", proved, tried) }()
		request.Meet = func(f *lake.File) {
			for _, goal := range f.Goals {
				if !goal.Broken || goal.Blocker != "" || goal.Unfillable != "" {
					continue
				}
				found := provesBlanked(ctx, f, goal)
				tried++
				if found {
					proved++
				}
				log.Println(goal.Task, "blanked:", found)
			}
		}
	}
	report := must.Get(repair.Project(ctx, p, request))
	must.Do(json.NewEncoder(os.Stdout).Encode(report))
	root := p.Root().Repo
	must.Do(report.Patch.Write(root))

	// Lake gets to the files behind a proof that stays broken only once that is a `sorry`.
	blanks, left := map[string][]prooftext.Splice{}, 0
	for _, l := range report.Left {
		if l.StandIn.Text != "" {
			blanks[l.File], left = append(blanks[l.File], l.StandIn), left+1
		}
	}
	for file, splices := range blanks {
		path := filepath.Join(root, file)
		must.Do(os.WriteFile(path, prooftext.Apply(must.Get(os.ReadFile(path)), splices), 0o600))
	}
	var sizes []int
	mended, logs := 0, map[string]string{}
	for _, r := range report.Repaired {
		if r.Way == repair.Removed {
			continue
		}
		if _, built := logs[r.File]; !built {
			build := exec.CommandContext(ctx, p.Toolchain().Bin("lake"), "build", filepath.Join(root, r.File)+":olean")
			build.Dir, build.Env = p.Root().Lake, p.Toolchain().Env()
			output, _ := build.CombinedOutput() // its errors are read below
			logs[r.File] = string(output)
		}
		mended++
		if isConfirmed(r, string(must.Get(os.ReadFile(filepath.Join(root, r.File)))), logs[r.File]) {
			sizes = append(sizes, r.Lines)
		}
	}
	slices.Sort(sizes)
	fmt.Printf("%d broken proofs, %d mended, %d confirmed by lake build, with these lines changed: %v\n", mended+left, mended, len(sizes), sizes)
	fmt.Printf("%d duplicate theorems removed, %d other errors left\n", len(report.Repaired)-mended, len(report.Left)-left)
}

var lakeError = regexp.MustCompile(`(?m)^error: (\S+\.lean):(\d+):`)

// isConfirmed reports whether Lake got to the repair's file, and has no error in a declaration of its name.
func isConfirmed(r repair.Repaired, text, output string) bool {
	errs := lakeError.FindAllStringSubmatch(output, -1)
	if len(errs) == 0 {
		return strings.Contains(output, "Build completed successfully")
	}
	commands := leantext.Outline(text)
	return !slices.ContainsFunc(errs, func(match []string) bool {
		line := must.Get(strconv.Atoi(match[2]))
		return !strings.HasSuffix(r.File, match[1]) || slices.ContainsFunc(commands, func(c leantext.Command) bool {
			return c.FirstLine <= line && line <= c.LastLine && strings.HasSuffix(r.Declaration, c.Name)
		})
	})
}
