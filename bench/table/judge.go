package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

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
	accept func(check.Request) error

	ours, theirs []time.Duration
}

// judging has the judge and each rival meet each proof once, in turn.
func (b *bench) judging(ctx context.Context) error {
	authors, err := worker.NewPool(ctx, worker.Config{Toolchain: b.lean, Supervisor: &sandbox.Supervisor{}, IdleTime: time.Hour})
	if err != nil {
		return err
	}
	defer func() { _ = authors.Close() }()
	peer := &sandbox.Supervisor{}
	judges, err := worker.NewPool(ctx, worker.Config{Toolchain: b.lean, Supervisor: peer})
	if err != nil {
		return err
	}
	defer func() { _ = judges.Close() }()
	rivals, stop, err := b.judgeRivals(ctx)
	if err != nil {
		return err
	}
	defer stop()

	checker := check.New(authors, nil, check.DefaultTimeout)
	var all []check.Certificates
	for i, request := range corpusFiles() {
		certificates, err := checker.Certify(ctx, request)
		if err != nil {
			return fmt.Errorf("%s: %w", request.Proof.Text, err)
		}
		all = append(all, certificates)
		ours, err := timed(func() error { return judge(ctx, judges, certificates) })
		for _, r := range rivals {
			if i%r.every == 0 {
				theirs, refusal := timed(func() error { return r.accept(request) })
				r.ours, r.theirs, err = append(r.ours, ours), append(r.theirs, theirs), errors.Join(err, refusal)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", request.Proof.Text, err)
		}
	}
	for _, r := range rivals {
		b.add(faster(fmt.Sprintf("Judging a peer's proof, median of %d", len(r.ours)), median(r.ours), r.name, median(r.theirs), r.target))
	}

	before := peer.Usage().Memory
	const requests = 2000
	for i := range requests {
		if err := judge(ctx, judges, all[i%len(all)]); err != nil {
			return err
		}
	}
	b.add(row{
		work: fmt.Sprintf("The judge's private memory after %d more", requests),
		ours: fmt.Sprintf("%d MB", peer.Usage().Memory>>20), against: fmt.Sprintf("before: %d MB", before>>20),
	})
	return nil
}

func (b *bench) judgeRivals(ctx context.Context) (rivals []*rival, stop func(), err error) {
	stop = func() {}
	project, err := b.newProject(map[string]string{})
	if err != nil {
		return nil, stop, err
	}
	if b.repl != "" {
		r, err := b.startREPL(ctx, "")
		if err != nil {
			return nil, stop, err
		}
		stop = r.close
		imported, err := r.load(nil, "")
		if err != nil {
			return nil, stop, err
		}
		rivals = append(rivals, &rival{name: "a warm REPL", target: 3, every: 1,
			accept: func(request check.Request) error { return r.check(imported, request.Proof.Text) }})
	}
	if b.comparator != "" {
		rivals = append(rivals, &rival{name: "comparator", target: 200, every: 5,
			accept: func(request check.Request) error { return b.compare(ctx, project, request) }})
	}
	return append(rivals, &rival{name: "`lake build`, axioms, `leanchecker`", target: 150, every: 3,
		accept: func(request check.Request) error { return b.buildAndRecheck(ctx, project, request) }}), stop, nil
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

func judge(ctx context.Context, judges *worker.Pool, c check.Certificates) error {
	verdict, err := judges.Judge(ctx, c.Imports, worker.Case{Goal: c.Goal, Proof: c.Proof})
	if err == nil && verdict.Outcome != verify.Accept {
		return fmt.Errorf("%s: %s", verdict.Outcome, verdict.Reason)
	}
	return err
}

// buildAndRecheck is the usual way at its best: the build itself prints the
// axioms, in a project that is otherwise built, with no sandbox.
func (b *bench) buildAndRecheck(ctx context.Context, project string, request check.Request) error {
	if err := writeFiles(project, map[string]string{"Work/Proof.lean": request.Proof.Text + "#print axioms target\n"}); err != nil {
		return err
	}
	for _, args := range [][]string{{"lake", "build", "Work.Proof"}, {"leanchecker", "Work.Proof"}} {
		cmd := b.command(ctx, project, b.lean.Bin(args[0]), args[1:]...)
		cmd.Env = append(cmd.Env, "LEAN_PATH=.lake/build/lib/lean")
		if output, _, err := finish(cmd); err != nil || bytes.Contains(output, []byte("sorryAx")) {
			return errors.Join(err, fmt.Errorf("%s refuses it: %s", args[0], output))
		}
	}
	return nil
}

func (b *bench) compare(ctx context.Context, project string, request check.Request) error {
	err := writeFiles(project, map[string]string{
		"Work/Challenge.lean": request.Goal.Text,
		"Work/Solution.lean":  request.Proof.Text,
		"compare.json": `{"challenge_module": "Work.Challenge", "solution_module": "Work.Solution", "theorem_names": ["target"],
			"permitted_axioms": ["propext", "Quot.sound", "Classical.choice"], "enable_nanoda": false}`,
	})
	if err == nil {
		_, _, err = finish(b.command(ctx, project, b.lean.Bin("lake"), "env", b.comparator, "compare.json"))
	}
	return err
}
