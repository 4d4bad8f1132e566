// Package load drives a server with closed-loop clients, in the same way for
// the anchor and for etcd.
package load

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Clients is how many requests are under way at once.
const Clients = 64

// Result is one run's figures.
type Result struct {
	PerSecond float64
	P50, P99  time.Duration
}

// Run has the clients take the leases numbered from first up to end, one each at a time.
func Run(first, end int, grant func(client, lease int) error) (Result, error) {
	var next atomic.Int64
	var running sync.WaitGroup
	latencies, failures := make([]time.Duration, end-first), make([]error, Clients)
	began := time.Now()
	for client := range Clients {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(latencies) && failures[client] == nil; i = int(next.Add(1)) - 1 {
				asked := time.Now()
				failures[client] = grant(client, first+i)
				latencies[i] = time.Since(asked)
			}
		})
	}
	running.Wait()
	elapsed := time.Since(began)
	slices.Sort(latencies)
	count := len(latencies)
	return Result{float64(count) / elapsed.Seconds(), latencies[count/2], latencies[count*99/100]}, errors.Join(failures...)
}
