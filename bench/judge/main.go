// Command judge times the judge against the usual way to trust a proof: lake
// build, #print axioms and leanchecker. Both meet each proof once, in turn.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/check"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Each line that starts with "theorem" ends one file.
//
//go:embed proofs.lean
var corpus string

func main() {
	baseline := flag.Bool("baseline", true, "time the usual way too, which takes minutes")
	requests := flag.Int("requests", 2000, "how many requests to follow the workers' memory over")
	flag.Parse()
	if err := run(context.Background(), *baseline, *requests); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, baseline bool, requests int) error {
	lean, err := toolchain.Find("")
	if err = errors.Join(err, sandbox.Available()); err != nil {
		return err
	}
	project, err := os.MkdirTemp("", "qedmesh-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(project) }()
	authors, peer := &sandbox.Supervisor{}, &sandbox.Supervisor{}
	elaborators, err := worker.NewPool(ctx, worker.Config{Toolchain: lean, Supervisor: authors, Workers: 1, IdleTime: time.Hour})
	if err != nil {
		return err
	}
	defer func() { _ = elaborators.Close() }()
	judges, err := worker.NewPool(ctx, worker.Config{Toolchain: lean, Supervisor: peer})
	if err != nil {
		return err
	}
	defer func() { _ = judges.Close() }()
	checker := check.New(elaborators, nil, check.DefaultTimeout)

	files := files()
	var certificates []check.Certificates
	var judged, checked, usual []time.Duration
	var sizes []int
	for _, request := range files {
		start := time.Now()
		c, err := checker.Certify(ctx, request)
		if err != nil {
			return fmt.Errorf("%s: %w", request.Proof.Text, err)
		}
		certified := time.Now()
		if err := judge(ctx, judges, c); err != nil {
			return fmt.Errorf("%s: %w", request.Proof.Text, err)
		}
		judged, checked = append(judged, time.Since(certified)), append(checked, time.Since(start))
		certificates, sizes = append(certificates, c), append(sizes, len(c.Proof))
		if baseline {
			start = time.Now()
			if err := buildAndRecheck(ctx, lean, project, request.Proof.Text); err != nil {
				return err
			}
			usual = append(usual, time.Since(start))
		}
	}

	fmt.Printf("%d proofs on Lean %s, in %s; median certificate %d bytes\n", len(files), lean.Version, sandbox.Mechanism, percentile(sizes, 50))
	report("judge", judged)
	report("check, from source", checked)
	if baseline {
		report("lake build, #print axioms, leanchecker", usual)
		fmt.Printf("by medians, the judge is %.0f times as fast, and check %.0f times\n",
			float64(percentile(usual, 50))/float64(percentile(judged, 50)), float64(percentile(usual, 50))/float64(percentile(checked, 50)))
	}

	for i := range requests {
		verdict, err := checker.Check(ctx, files[i%len(files)])
		if err = errors.Join(err, refusal(verdict), judge(ctx, judges, certificates[i%len(files)])); err != nil {
			return err
		}
		if done := i + 1; done%250 == 0 {
			fmt.Printf("private memory after %4d requests: the judge %d MB, check's three workers together %d MB\n",
				done, peer.Usage().Memory>>20, authors.Usage().Memory>>20)
		}
	}
	return nil
}

func files() []check.Request {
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
	verdict, err := judges.Judge(ctx, c.Imports, c.Goal, c.Proof)
	if err != nil {
		return err
	}
	return refusal(verdict)
}

func refusal(verdict verify.Verdict) error {
	if verdict.Outcome != verify.Accept {
		return fmt.Errorf("%s: %s", verdict.Outcome, verdict.Reason)
	}
	return nil
}

// buildAndRecheck is the baseline at its best: the axioms are printed by the
// build itself, in a project that is otherwise built, with no sandbox.
func buildAndRecheck(ctx context.Context, lean toolchain.Toolchain, project, proof string) error {
	err := errors.Join(
		os.WriteFile(filepath.Join(project, "lakefile.toml"), []byte("name = \"bench\"\n[[lean_lib]]\nname = \"Proof\"\n"), 0o600),
		os.WriteFile(filepath.Join(project, "Proof.lean"), []byte(proof+"#print axioms target\n"), 0o600))
	if err != nil {
		return err
	}
	for _, args := range [][]string{{"lake", "build", "Proof"}, {"leanchecker", "Proof"}} {
		cmd := exec.CommandContext(ctx, lean.Bin(args[0]), args[1:]...)
		cmd.Dir, cmd.Env = project, append(lean.Env(), "LEAN_PATH=.lake/build/lib/lean")
		if output, err := cmd.CombinedOutput(); err != nil || bytes.Contains(output, []byte("sorryAx")) {
			return errors.Join(err, fmt.Errorf("%s refuses %s: %s", args[0], proof, output))
		}
	}
	return nil
}

func report(name string, times []time.Duration) {
	const unit = 10 * time.Microsecond
	fmt.Printf("%-40s median %9v   90th percentile %9v\n", name, percentile(times, 50).Round(unit), percentile(times, 90).Round(unit))
}

func percentile[T ~int | ~int64](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[len(values)*percent/100]
}
