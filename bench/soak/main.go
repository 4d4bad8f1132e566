//go:build linux

// Command soak runs five real nodes for a long time, with goals arriving, merges,
// restarts, partitions, damaged stores and slow links. It reports whether their use
// of the machine levels off, whether a process was orphaned, and whether a proof was lost.
//
// It needs root, ip, tc and nft. Every node is in a network namespace that has no
// link to the machine's network.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/bench/must"
)

// The first nodes are never restarted, since a restart would hide a leak.
const (
	nodes       = 5
	steadyNodes = 2
)

func main() {
	program := flag.String("qedmesh", "qedmesh", "the `program` to soak")
	length := flag.Duration("for", 45*time.Minute, "how long goals and faults go on")
	dir := flag.String("dir", "", "a new `folder` for the nodes' files and samples.csv (default: a temporary one)")
	gap := flag.Duration("gap", 35*time.Second, "the mean time between one fault and the next")
	seed := flag.Uint64("seed", 1, "picks the faults")
	flag.Parse()
	log.SetFlags(log.Ltime)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := must.Try(func() { soak(ctx, *program, *dir, *length, *gap, *seed) })
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// world is all that the soak has made.
type world struct {
	upstream *upstream
	members  []*member
	reaper   *reaper
	proofs   *acknowledged
	faults   map[string]int
	// handedOver holds those of the damaged node's proofs that the first node is known to have.
	handedOver map[proof]bool
}

func soak(ctx context.Context, program, dir string, length, gap time.Duration, seed uint64) {
	program, dir = must.Get(filepath.Abs(must.Get(exec.LookPath(program)))), newFolder(dir)
	log.Println("working in", dir)
	var lan network
	defer lan.remove()
	lan.build(nodes)
	w := &world{proofs: &acknowledged{by: map[proof]bool{}}, faults: map[string]int{}, handedOver: map[proof]bool{}, reaper: newReaper()}
	defer w.end()
	w.begin(ctx, program, dir, lan.hosts)

	var samples []sample
	busy, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	group, busy := errgroup.WithContext(busy)
	for _, job := range []func(){
		func() { every(busy, arrivalInterval, w.upstream.advance) },
		func() { w.injectFaults(busy, rand.New(rand.NewPCG(seed, 0)), gap) },
		func() { samples = w.record(busy, filepath.Join(dir, "samples.csv")) },
	} {
		group.Go(func() error { return must.Try(job) })
	}
	must.Do(errors.Join(group.Wait(), ctx.Err()))
	log.Println("letting the nodes settle")
	result := outcome{length: length, samples: samples, lost: w.audit(ctx)}
	w.end()
	w.report(result)
}

func newFolder(dir string) string {
	if dir == "" {
		return must.Get(os.MkdirTemp("", "qedmesh-soak-"))
	}
	must.Do(os.Mkdir(dir, 0o700))
	return must.Get(filepath.Abs(dir))
}

// begin makes the repository and the mesh.
func (w *world) begin(ctx context.Context, program, dir string, hosts []host) {
	w.upstream = newUpstream(dir)
	var invite string
	for i, host := range hosts {
		m := newMember(program, filepath.Join(dir, fmt.Sprint("n", i)), host, w.upstream.url, w.proofs)
		w.members = append(w.members, m)
		// One steady node and one that is restarted submit. They adopt the others' proofs.
		if i%steadyNodes == 0 && i < 2*steadyNodes {
			m.flags = append(m.flags, "--submit", "--adopt-after", "20s")
		}
		if i > 0 {
			m.flags = append(m.flags, "--invite", invite)
		}
		m.start()
		if i == 0 {
			invite = must.Get(m.invite(ctx))
		}
	}
}

// end stops the nodes, and then whatever they left behind.
func (w *world) end() {
	for _, m := range w.members {
		m.stop(syscall.SIGINT)
	}
	w.reaper.finish(w.members)
}

// every calls do now and after each interval, until ctx ends.
func every(ctx context.Context, interval time.Duration, do func()) {
	for ticks := time.Tick(interval); ; {
		do()
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// pause reports whether the whole time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// run runs a command to its end, and returns its output.
func run(command *exec.Cmd) (string, error) {
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(output), fmt.Errorf("%v: %w: %s", command, err, exit.Stderr)
	}
	return string(output), err
}
