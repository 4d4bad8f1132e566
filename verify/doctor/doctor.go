// Package doctor finds out whether a node can run on this machine, by trying
// each thing that it needs.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/check"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// State is how a check bears on running a node.
type State string

// The states of a check. Only Failed keeps a node from running.
const (
	OK      State = "ok"
	Warning State = "warning"
	Failed  State = "failed"
)

// Check is the result of one test.
type Check struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	// Status is the exit status that a failure calls for. Zero stands for a "no".
	Status fault.Status `json:"-"`
}

// Report sums up checks.
type Report struct {
	MayRun  bool     `json:"may_run"`
	Reasons []string `json:"reasons"`
	Checks  []Check  `json:"findings"`
	// Status is that of the first failure.
	Status fault.Status `json:"-"`
}

// Summarize says whether a node may run, and why not.
func Summarize(checks []Check) Report {
	report := Report{MayRun: true, Reasons: []string{}, Checks: checks}
	for _, result := range checks {
		if result.State != Failed {
			continue
		}
		if report.MayRun {
			report.MayRun, report.Status = false, max(result.Status, fault.No)
		}
		report.Reasons = append(report.Reasons, result.Detail)
	}
	return report
}

// Examine tests git, the network, the sandbox, and the Lean that dir asks for.
// If it must compile the workers, it tells how far it has come, unless tell is nil.
func Examine(ctx context.Context, dir string, tell func(string)) []Check {
	checks := []Check{examineGit(ctx), examineNetwork(ctx), examineSandbox()}
	lean, err := toolchain.Find(dir)
	checks = append(checks, found("lean", fmt.Sprintf("%s in %s", lean.Version, lean.Root), err))
	if err == nil {
		config := worker.Config{Toolchain: lean, Supervisor: &sandbox.Supervisor{}, Tell: tell}
		checks = append(checks, examineKernel(lean), examineWorkers(ctx, config))
	}
	return checks
}

func found(name, detail string, err error) Check {
	if err != nil {
		return Check{Name: name, State: Failed, Detail: err.Error(), Status: fault.StatusOf(err)}
	}
	return Check{Name: name, State: OK, Detail: detail}
}

func examineGit(ctx context.Context) Check {
	version, err := exec.CommandContext(ctx, "git", "--version").Output()
	if err != nil {
		err = fault.Usagef("git does not run (%w): install it, and put it on PATH", err)
	}
	return found("git", strings.TrimSpace(strings.TrimPrefix(string(version), "git version")), err)
}

// examineNetwork tests TCP on loopback. It only warns, since a node that works alone needs no network.
func examineNetwork(ctx context.Context) Check {
	if err := connectToSelf(ctx); err != nil {
		return Check{Name: "network", State: Warning, Detail: "no peer could reach this node: " + err.Error()}
	}
	return found("network", "listens and connects on loopback", nil)
}

func connectToSelf(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	dialer := net.Dialer{Timeout: 5 * time.Second}
	connection, err := dialer.DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	return connection.Close()
}

func examineSandbox() Check {
	if err := sandbox.Available(); err != nil {
		return Check{Name: "sandbox", State: Warning, Detail: err.Error() + "; a node will elaborate only its own tactics"}
	}
	return found("sandbox", sandbox.Mechanism+" kept a program from a file", nil)
}

// examineKernel looks for published faults in Lean's kernel. It only warns, since the repository chooses its Lean.
func examineKernel(lean toolchain.Toolchain) Check {
	switch lean.KernelFaults() {
	case toolchain.TypeFaults:
		return kernelWarning(lean, "forged declarations prove anything. qedmesh replays no such declaration, but `lake build` does")
	case toolchain.OverflowFaults:
		return kernelWarning(lean, "a proof that takes 18 GB of memory may prove anything. qedmesh gives a proof far less, but `lake build` sets no limit")
	}
	return found("kernel", "has the soundness fixes of Lean "+toolchain.Advised, nil)
}

func kernelWarning(lean toolchain.Toolchain, effect string) Check {
	return Check{Name: "kernel", State: Warning, Detail: fmt.Sprintf(
		"Lean %s has published bugs by which %s; move lean-toolchain to %s or a later release", lean.Version, effect, toolchain.Advised)}
}

// examineWorkers builds the workers and tries them. It warns if an optional part is left out.
func examineWorkers(ctx context.Context, config worker.Config) Check {
	workers, err := worker.NewPool(ctx, config)
	if err != nil {
		return found("workers", "", err)
	}
	defer func() { _ = workers.Close() }()
	detail, err := tryWorkers(ctx, workers)
	if warning := workers.Omitted().Warning(); err == nil && warning != "" {
		return Check{Name: "workers", State: Warning, Detail: warning}
	}
	return found("workers", detail, err)
}

// tryWorkers has the workers accept a proof and reject a sorry.
func tryWorkers(ctx context.Context, workers *worker.Pool) (string, error) {
	checker := check.New(workers, nil, check.DefaultTimeout)
	file := func(proof string) check.File {
		return check.File{Path: "Doctor.lean", Text: "theorem trial (a b : Nat) : a + b = b + a := " + proof}
	}
	for proof, want := range map[string]verify.Outcome{"Nat.add_comm a b": verify.Accept, "sorry": verify.Reject} {
		verdict, err := checker.Check(ctx, check.Request{Goal: file("sorry"), Proof: file(proof), Theorem: "trial"})
		if errors.Is(err, worker.ErrNoSandbox) {
			return "built; no proof was tried, for want of a sandbox", nil
		}
		if err != nil {
			return "", err
		}
		if verdict.Outcome != want {
			return "", fmt.Errorf("the workers answered %s to the proof `%s`: %s", verdict.Outcome, proof, verdict.Reason)
		}
	}
	return "accepted a proof and rejected a sorry, in the sandbox", nil
}
