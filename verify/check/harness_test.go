package check

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// All tests share warm workers, as the requests of one stream do.
var (
	lean       toolchain.Toolchain
	workers    *worker.Pool
	workersDir string
)

func TestMain(m *testing.M) {
	if err := runWithWorkers(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithWorkers(m *testing.M) error {
	var err error
	if lean, err = (toolchain.Pin{Name: toolchain.Default}).Find(); err != nil {
		return err
	}
	if workersDir, err = os.MkdirTemp("", "qedmesh-check-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(workersDir) }()
	config := worker.Config{Toolchain: lean, Supervisor: &sandbox.Supervisor{}, Project: workersDir}
	if workers, err = worker.NewPool(context.Background(), config); err != nil {
		return err
	}
	defer func() { _ = workers.Close() }()
	m.Run()
	return nil
}

func request(goal, proof string) Request {
	return Request{Goal: File{"Goal.lean", goal}, Proof: File{"Proof.lean", proof}, Theorem: "target"}
}

func newChecker() *Checker { return New(workers, nil, DefaultTimeout) }

func verdictOn(t *testing.T, c *Checker, goal, proof string) verify.Verdict {
	t.Helper()
	verdict, err := c.Check(t.Context(), request(goal, proof))
	require.NoError(t, err)
	return verdict
}

func requireVerdict(t *testing.T, outcome verify.Outcome, reason string, verdict verify.Verdict) {
	t.Helper()
	require.Equal(t, outcome, verdict.Outcome, verdict.Reason)
	require.Contains(t, verdict.Reason, reason)
}
