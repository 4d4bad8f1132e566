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

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/check"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// State is how a finding bears on running a node.
type State string

// The states of a finding. Only Failed keeps a node from running.
const (
	OK      State = "ok"
	Warning State = "warning"
	Failed  State = "failed"
)

// Finding is the result of one test.
type Finding struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	// Status is the exit status that a failure calls for. Zero stands for a "no".
	Status fault.Status `json:"-"`
}

// Report sums up findings.
type Report struct {
	MayRun   bool      `json:"may_run"`
	Reasons  []string  `json:"reasons"`
	Findings []Finding `json:"findings"`
	// Status is that of the first failure.
	Status fault.Status `json:"-"`
}

// Summarize says whether a node may run, and why not.
func Summarize(findings []Finding) Report {
	report := Report{MayRun: true, Reasons: []string{}, Findings: findings}
	for _, finding := range findings {
		if finding.State != Failed {
			continue
		}
		if report.MayRun {
			report.MayRun, report.Status = false, max(finding.Status, fault.No)
		}
		report.Reasons = append(report.Reasons, finding.Detail)
	}
	return report
}

// Examine tests git, the network, the sandbox, and the Lean that dir asks for.
// It calls building, unless that is nil, before it compiles the workers.
func Examine(ctx context.Context, dir string, building func()) []Finding {
	findings := []Finding{examineGit(ctx), examineNetwork(ctx), examineSandbox()}
	lean, err := toolchain.Find(dir)
	findings = append(findings, found("lean", fmt.Sprintf("%s in %s", lean.Version, lean.Root), err))
	if err == nil {
		findings = append(findings, examineKernel(lean))
		detail, err := tryWorkers(ctx, worker.Config{Toolchain: lean, Supervisor: &sandbox.Supervisor{}, Building: building})
		findings = append(findings, found("workers", detail, err))
	}
	return findings
}

func found(name, detail string, err error) Finding {
	if err != nil {
		return Finding{Name: name, State: Failed, Detail: err.Error(), Status: fault.StatusOf(err)}
	}
	return Finding{Name: name, State: OK, Detail: detail}
}

func examineGit(ctx context.Context) Finding {
	version, err := exec.CommandContext(ctx, "git", "--version").Output()
	if err != nil {
		err = fault.Usagef("git does not run (%w): install it, and put it on PATH", err)
	}
	return found("git", strings.TrimSpace(strings.TrimPrefix(string(version), "git version")), err)
}

// examineNetwork only warns, since a node that works alone needs no network.
func examineNetwork(ctx context.Context) Finding {
	if err := connectToSelf(ctx); err != nil {
		return Finding{Name: "network", State: Warning, Detail: "no peer could reach this node: " + err.Error()}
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

func examineSandbox() Finding {
	if err := sandbox.Available(); err != nil {
		return Finding{Name: "sandbox", State: Warning, Detail: err.Error() + "; a node will elaborate only its own tactics"}
	}
	return found("sandbox", sandbox.Mechanism+" kept a program from a file", nil)
}

// examineKernel only warns, since the repository chooses its Lean.
func examineKernel(lean toolchain.Toolchain) Finding {
	if !lean.KernelFlawed() {
		return found("kernel", "has the soundness fixes of Lean "+toolchain.KernelMended, nil)
	}
	return Finding{Name: "kernel", State: Warning, Detail: fmt.Sprintf(
		"Lean %s has published bugs by which forged declarations prove anything. qedmesh replays no such declaration, "+
			"but `lake build` does; move lean-toolchain to %s or a later release", lean.Version, toolchain.KernelMended)}
}

// tryWorkers has the workers accept a proof and reject a sorry.
func tryWorkers(ctx context.Context, config worker.Config) (string, error) {
	workers, err := worker.NewPool(ctx, config)
	if err != nil {
		return "", err
	}
	defer func() { _ = workers.Close() }()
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
