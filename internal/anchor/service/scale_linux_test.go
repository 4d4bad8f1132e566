package service_test

import (
	"errors"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// BenchmarkALargeLedger measures a process that holds the ledger, badger, the
// list of goals and a libp2p host. The one in bench/anchor adds the node and its checkout.
func BenchmarkALargeLedger(b *testing.B) {
	const leases, clients = 100_000, 64
	anchors := startAnchors(b, 1, leases, "badger")
	c := newCaller(b, 0, anchors)
	var asking errgroup.Group
	for client := range clients {
		asking.Go(func() error {
			for i := client; i < leases; i += clients {
				request := anchor.Request{Op: anchor.Acquire, Task: goalName(i), Owner: "ann", Profile: crdt.Person}
				if answer := c.decide(b.Context(), request); answer.Refusal != "" {
					return errors.New(answer.Reason)
				}
			}
			return nil
		})
	}
	require.NoError(b, asking.Wait())
	reportPeak := func(unit string) {
		process, err := procfs.NewProc(anchors[0].command.Process.Pid)
		require.NoError(b, err)
		status, err := process.NewStatus()
		require.NoError(b, err)
		b.ReportMetric(float64(status.VmHWM)/1e6, unit)
	}
	reportPeak("peak-MB")

	anchors[0].kill(b)
	killed := time.Now()
	anchors[0].start(b)
	renewed := c.decide(b.Context(), anchor.Request{Op: anchor.Renew, Task: goalName(leases - 1), Owner: "ann"})
	require.Empty(b, renewed.Refusal)
	b.ReportMetric(time.Since(killed).Seconds(), "s-to-restart")
	reportPeak("restart-peak-MB")
	anchors[0].kill(b)
	state := anchors[0].command.ProcessState
	b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "restart-cpu-s")
	b.ReportMetric(0, "ns/op")
}
