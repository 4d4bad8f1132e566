package simnet

import (
	"github.com/qedmesh/qedmesh/node"
)

// features lists every part of the simulated world. Hooks run in this order.
func features() []feature {
	return []feature{
		invariantFeature(),
		networkFeature(),
		machineFeature(),
		poolFeature(),
		upstreamFeature(),
		forgeFeature(),
		rogueFeature(),
		anchorFeature(),
		laneFeature(),
		splitFeature(),
		deepFeature(),
		outcomeFeature(),
	}
}

// A feature is one part of the simulated world, with its faults and its
// invariants. Every field is optional. Its state comes from [part].
type feature struct {
	// verbs may follow "at TIME" or "every PERIOD". Written bare, a verb takes
	// effect before any node starts.
	verbs []verb
	// checks may follow "expect".
	checks []check
	// mix adds lines to a random scenario.
	mix func(*mixer)

	// begin runs once, after the bare verbs and before any node starts.
	begin func(*world)
	// configure adjusts a node's configuration at each start.
	configure func(*world, *machine, *node.Config)
	// boot returns events for a node's first step, which follow the pool's.
	boot func(*world, *machine) []node.Event
	// stepped sees each step once its write is on disk, and before its jobs
	// start. It answers effects with machine.after, and reports with world.violate.
	stepped func(*world, *machine, []node.Event, *node.Effects)
	// answer may replace the answer to a job that has just ended.
	answer func(*world, *job, node.Event) node.Event
	// stopped runs when a node's process has ended, however it did.
	stopped func(*world, *machine)
	// calm ends the feature's faults.
	calm func(*world)
	// settled says what has yet to happen before the run may end. It is a
	// violation if that does not happen once all is calm.
	settled func(*world) error
}

// A verb is one kind of line in a scenario.
type verb struct {
	usage string // its name, then its arguments, as in "sleep NODES DURATION"
	parse func(*words) func(*world)
}

// A check is one kind of expectation.
type check struct {
	usage string
	parse func(*words) func(*world) error
}

// part returns the world's one value of type T, which starts as zero.
func part[T any](w *world) *T {
	for _, existing := range w.parts {
		if found, ok := existing.(*T); ok {
			return found
		}
	}
	created := new(T)
	w.parts = append(w.parts, created)
	return created
}
