//go:build linux

package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
)

// allowedRise is the share by which a level may rise from the middle third of the run to the last.
const allowedRise = 0.1

type outcome struct {
	length  time.Duration
	samples []sample
	lost    []string
}

// trend is one node's median of a measure in each third of the run.
type trend [3]float64

func (o outcome) trendOf(node, measure int) trend {
	return o.medians(node, func(s sample) float64 { return s.values[measure] })
}

func (o outcome) medians(node int, of func(sample) float64) (t trend) {
	var thirds [len(t)][]float64
	for _, s := range o.samples {
		if value := of(s); s.node == node && !math.IsNaN(value) {
			third := min(int(3*s.at/o.length), 2)
			thirds[third] = append(thirds[third], value)
		}
	}
	for i, values := range thirds {
		t[i] = math.NaN()
		if len(values) > 0 {
			slices.Sort(values)
			t[i] = values[len(values)/2]
		}
	}
	return t
}

// levels is false too for a measure that could not be had.
func (t trend) levels(noise float64) bool { return t[2]-t[1] <= max(allowedRise*t[1], noise) }

// keepsPace reports whether it grew, for the work done, no faster at the end than earlier did before.
// Time is no yardstick, since a loaded machine does less in it.
func (t trend) keepsPace(earlier, work trend, noise float64) bool {
	expected := max(earlier[1]-earlier[0], 0) * (work[2] - work[1]) / max(work[1]-work[0], 1)
	return t[2]-t[1] <= (1+allowedRise)*expected+noise
}

// speedsUp reports whether a node's history outgrew its earlier pace. A rebuilt store
// sheds its waste, which hides that pace, so it may keep a steady node's.
func (o outcome) speedsUp(node, measure int) bool {
	t, work := o.trendOf(node, measure), o.medians(node, func(s sample) float64 { return s.work })
	noise := measures[measure].noise
	rebuilt := node == damagedNode && measures[measure].name == proofsOnDisk
	return !t.keepsPace(t, work, noise) && (!rebuilt || !t.keepsPace(o.trendOf(0, measure), work, noise))
}

// report prints the results, and fails unless all are good.
func (w *world) report(o outcome) {
	fmt.Printf("\n%v: %d easy goals, %d proofs announced, %d merges; faults %v\n\n",
		o.length, len(w.upstream.easyGoals()), len(w.proofs.all()), w.upstream.merges.Load(), w.faults)
	rising := w.printTrends(o)

	var crashes []string
	warnings := 0
	for _, m := range w.members {
		crashes, warnings = append(crashes, m.crashes...), warnings+m.warnings
	}
	var usage syscall.Rusage
	must.Do(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	fmt.Printf("\nCPU time: %v\nwarnings: %d\n", time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Round(time.Second), warnings)
	failures := list("still rising, or for history speeding up", rising) + list("orphaned processes", slices.Sorted(maps.Values(w.reaper.orphans))) +
		list("crashes", crashes) + list("proofs lost or missing", o.lost)
	if failures > 0 {
		must.Failf("the soak failed")
	}
}

func (w *world) printTrends(o outcome) (rising []string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	defer table.Flush()
	fmt.Fprint(table, "median in each third")
	for i, m := range w.members {
		fmt.Fprint(table, "\t", m.name)
		if i < steadyNodes {
			fmt.Fprint(table, " (never restarted)")
		}
	}
	for i, measure := range measures {
		fmt.Fprint(table, "\n", measure.name)
		growth := 0.0
		for node, m := range w.members {
			t := o.trendOf(node, i)
			fmt.Fprintf(table, "\t%.3g %.3g %.3g", t[0], t[1], t[2])
			growth += t[2] - t[0]
			if !t.levels(measure.noise) && (!measure.history || o.speedsUp(node, i)) {
				rising = append(rising, m.name+": "+measure.name)
			}
		}
		if measure.history { // the medians are two thirds of the run apart
			fmt.Fprintf(table, "\tgrows by %.1f kB a proof", 1000*growth/nodes/(float64(len(w.proofs.all()))*2/3))
		}
	}
	fmt.Fprintln(table)
	return rising
}

func list(title string, items []string) int {
	fmt.Printf("%s: %d\n", title, len(items))
	for _, item := range items {
		fmt.Println("   ", item)
	}
	return len(items)
}
