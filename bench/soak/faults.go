//go:build linux

package main

import (
	"context"
	"log"
	"math/rand/v2"
	"syscall"
	"time"
)

// The faults, by their names in the report.
const (
	killFault      = "kill -9"
	restartFault   = "restart"
	partitionFault = "partition"
	damageFault    = "damaged store"
	slowFault      = "slow link"
)

// injectFaults causes one fault after another until ctx ends. It leaves the mesh whole.
func (w *world) injectFaults(ctx context.Context, random *rand.Rand, gap time.Duration) {
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	kinds := []string{killFault, damageFault, slowFault, partitionFault, restartFault}
	for turn := 0; pause(ctx, between(gap*3/5, gap*7/5)); turn++ {
		kind, victim := kinds[turn%len(kinds)], w.members[steadyNodes+random.IntN(nodes-steadyNodes)]
		switch kind {
		case killFault:
			victim.awaitWork(ctx, []string{"attempt", "proved"}[random.IntN(2)])
			victim.restart(ctx, syscall.SIGKILL, between(0, 40*time.Second))
		case restartFault:
			victim.restart(ctx, syscall.SIGINT, between(0, 40*time.Second))
		case partitionFault:
			w.partition(ctx, random.Perm(nodes), 1+random.IntN(nodes/2), between(40*time.Second, 100*time.Second))
		case slowFault:
			bucket := []string{"rate 32kbit burst 4k latency 2s", "rate 256kbit burst 4k latency 400ms"}[random.IntN(2)]
			w.members[random.IntN(nodes)].slowDown(ctx, bucket, between(40*time.Second, 100*time.Second))
		case damageFault:
			if !w.damage(ctx, random) {
				kind = restartFault
			}
		}
		w.faults[kind]++
	}
}

// awaitWork returns at the node's next event of a kind, when a kill costs most, or after two arrivals of goals.
func (m *member) awaitWork(ctx context.Context, kind string) {
	ctx, cancel := context.WithTimeout(ctx, 2*arrivalInterval)
	defer cancel()
	for heard := ""; heard != kind; {
		select {
		case heard = <-m.events:
		case <-ctx.Done():
			return
		}
	}
}

func (m *member) restart(ctx context.Context, signal syscall.Signal, downtime time.Duration) {
	m.stop(signal)
	log.Printf("%s: %v, and down for %v", m.name, signal, downtime.Round(time.Second))
	pause(ctx, downtime)
	m.start()
}

// slowDown puts a token bucket on each direction of the node's link, for a time.
func (m *member) slowDown(ctx context.Context, bucket string, length time.Duration) {
	log.Printf("%s: behind %s for %v", m.name, bucket, length.Round(time.Second))
	m.host.tc("add", "tbf "+bucket)
	pause(ctx, length)
	m.host.tc("delete", "")
}

// partition parts the first few nodes of an order from the rest, for a time.
func (w *world) partition(ctx context.Context, order []int, few int, length time.Duration) {
	log.Printf("partition %v from %v for %v", order[:few], order[few:], length.Round(time.Second))
	var rest []string
	for _, i := range order[few:] {
		rest = append(rest, w.members[i].host.address)
	}
	for _, i := range order[:few] {
		w.members[i].host.cutOff(rest)
	}
	pause(ctx, length)
	for _, i := range order[:few] {
		w.members[i].host.heal()
	}
}
