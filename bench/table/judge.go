package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/check"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Each line that starts with "theorem" ends one file.
//
//go:embed proofs.lean
var corpus string

// rival is another way to trust a proof.
type rival struct {
	name   string
	target float64
	every  int // a slow one meets only every so-manieth proof
	accept func(check.Request)

	ours, theirs []time.Duration
}

// judging has the judge and each rival meet each proof once, in turn.
func (b *bench) judging(ctx context.Context) {
	authors := must.Get(worker.NewPool(ctx, worker.Config{Toolchain: b.lean, Supervisor: &sandbox.Supervisor{}, IdleTime: time.Hour}))
	defer func() { _ = authors.Close() }()
	peer := &sandbox.Supervisor{}
	judges := must.Get(worker.NewPool(ctx, worker.Config{Toolchain: b.lean, Supervisor: peer}))
	defer func() { _ = judges.Close() }()
	var rivals []*rival
	if b.repl != "" {
		r := b.startREPL(ctx, "")
		defer r.close()
		imported := r.load(nil, "")
		rivals = append(rivals, &rival{name: "a warm REPL", target: 3, every: 1,
			accept: func(request check.Request) { r.check(imported, request.Proof.Text) }})
	}
	rivals = append(rivals, b.buildingRivals(ctx)...)

	checker := check.New(authors, nil, check.DefaultTimeout)
	var all []check.Certificates
	for i, request := range corpusFiles() {
		must.About(request.Proof.Text, func() {
			all = append(all, must.Get(checker.Certify(ctx, request)))
			ours := timed(func() { judge(ctx, judges, all[i]) })
			for _, r := range rivals {
				if i%r.every == 0 {
					r.ours, r.theirs = append(r.ours, ours), append(r.theirs, timed(func() { r.accept(request) }))
				}
			}
		})
	}
	for _, r := range rivals {
		b.add(faster(fmt.Sprintf("Replaying a peer's certificate, median of %d", len(r.ours)), median(r.ours), r.name, median(r.theirs), r.target))
	}

	before := peer.Usage().Memory
	const requests = 2000
	for i := range requests {
		judge(ctx, judges, all[i%len(all)])
	}
	b.add(row{
		work: fmt.Sprintf("The judge's private memory after %d more", requests),
		ours: fmt.Sprintf("%d MB", peer.Usage().Memory>>20), against: fmt.Sprintf("before: %d MB", before>>20),
	})
}

// buildingRivals returns the rivals that build each proof in a Lake project.
func (b *bench) buildingRivals(ctx context.Context) (rivals []*rival) {
	project := b.newProject(map[string]string{})
	if b.comparator != "" {
		rivals = append(rivals, &rival{name: "comparator", target: 200, every: 5,
			accept: func(request check.Request) { b.compare(ctx, project, request) }})
	}
	return append(rivals, &rival{name: "`lake build`, axioms, `leanchecker`", target: 150, every: 3,
		accept: func(request check.Request) { b.buildAndRecheck(ctx, project, request) }})
}

func corpusFiles() []check.Request {
	var all []check.Request
	var preamble string
	for line := range strings.Lines(corpus) {
		if !strings.HasPrefix(line, "theorem") {
			preamble += line
			continue
		}
		statement, _, _ := strings.Cut(line, " := ")
		all = append(all, check.Request{
			Goal:    check.File{Path: "Goal.lean", Text: preamble + statement + " := sorry"},
			Proof:   check.File{Path: "Proof.lean", Text: preamble + line},
			Theorem: "target",
		})
		preamble = ""
	}
	return all
}

func judge(ctx context.Context, judges *worker.Pool, c check.Certificates) {
	if verdict := must.Get(judges.Judge(ctx, c.Imports, worker.Case{Goal: c.Goal, Proof: c.Proof})); verdict.Outcome != verify.Accept {
		must.Failf("%s: %s", verdict.Outcome, verdict.Reason)
	}
}

// buildAndRecheck is the usual way at its best: the build itself prints the
// axioms, in a project that is otherwise built, with no sandbox.
func (b *bench) buildAndRecheck(ctx context.Context, project string, request check.Request) {
	must.Do(fsutil.WriteFiles(project, map[string]string{"Work/Proof.lean": request.Proof.Text + "#print axioms target\n"}))
	for _, args := range [][]string{{"lake", "build", "Work.Proof"}, {"leanchecker", "Work.Proof"}} {
		cmd := b.command(ctx, project, b.lean.Bin(args[0]), args[1:]...)
		cmd.Env = append(cmd.Env, "LEAN_PATH=.lake/build/lib/lean")
		if output, _ := finish(cmd); bytes.Contains(output, []byte("sorryAx")) {
			must.Failf("%s refuses it: %s", args[0], output)
		}
	}
}

func (b *bench) compare(ctx context.Context, project string, request check.Request) {
	must.Do(fsutil.WriteFiles(project, map[string]string{
		"Work/Challenge.lean": request.Goal.Text,
		"Work/Solution.lean":  request.Proof.Text,
		"compare.json": `{"challenge_module": "Work.Challenge", "solution_module": "Work.Solution", "theorem_names": ["target"],
			"permitted_axioms": ["propext", "Quot.sound", "Classical.choice"], "enable_nanoda": false}`,
	}))
	finish(b.command(ctx, project, b.lean.Bin("lake"), "env", b.comparator, "compare.json"))
}
