package simnet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/shard"
)

// depths is what deep attempts can do in a world.
type depths struct {
	enabled bool
	success float64 // the chance that one seed proves one goal
}

func deepFeature() feature {
	return feature{
		verbs: []verb{{"deepen SUCCESS%", func(ws *words) func(*world) {
			success := ws.share()
			return func(w *world) { *part[depths](w) = depths{true, success} }
		}}},
		checks: []check{
			{"repeats <=|>=|= PERCENT%", func(ws *words) func(*world) error {
				within := parseBound(ws, func(ws *words) float64 { return 100 * ws.share() })
				return func(w *world) error { return within(100 * measure(w.deepAttempts(), w.now).DuplicateRatio()) }
			}},
			counted("deep-attempts", func(*words) func(*world) int {
				return func(w *world) int {
					return len(slices.DeleteFunc(w.deepAttempts(), func(a *attempt) bool { return !a.endedBy(w.now, Proved, Failed) }))
				}
			}),
		},
		mix: func(x *mixer) {
			x.some(func() { x.line("deepen %d%%", pick(x, 0, 30)) })
		},
		configure: func(w *world, _ *machine, config *node.Config) {
			if part[depths](w).enabled {
				config.Lane.Patience = node.DefaultPatience * config.Lane.Budget
			}
		},
		stepped: func(w *world, m *machine, _ []node.Event, effects *node.Effects) {
			for _, j := range m.jobs {
				j.held = slices.Contains(effects.Suspend, j.ID) || j.held && !slices.Contains(effects.Resume, j.ID)
			}
			if len(effects.Suspend)+len(effects.Resume) > 0 {
				m.pace()
			}
			if err := checkSpare(m, effects); err != nil {
				w.violate("workers", m, "%v", err)
			}
		},
	}
}

func (w *world) deepAttempts() []*attempt {
	return slices.DeleteFunc(slices.Clone(w.history()), func(a *attempt) bool { return a.seed == 0 })
}

// deepFate depends only on the goal and the seed, as a real search does.
func (m *machine) deepFate(order node.Job) fate {
	dice := rand.New(rand.NewPCG(uint64(shard.PointOf(order.Goal.Binding[:]))+m.w.seed, uint64(order.Seed)))
	takes := time.Duration(float64(order.Budget) / m.speed)
	if dice.Float64() < part[depths](m.w).success {
		return fate{ending: Proved, takes: time.Duration(dice.Float64() * float64(takes)).Round(time.Millisecond)}
	}
	return fate{ending: Failed, takes: takes.Round(time.Millisecond)}
}

// checkSpare lets deep attempts run only on workers that are allowed, and that no other job has.
func checkSpare(m *machine, effects *node.Effects) error {
	resting := map[node.JobID]bool{}
	for _, j := range m.jobs {
		resting[j.ID] = j.held || j.cancelled || slices.Contains(effects.Cancel, j.ID)
	}
	deep := countJobs(effects.Start, m.jobs, func(j node.Job) bool { return j.IsDeep() && !resting[j.ID] })
	if others := countJobs(effects.Start, m.jobs, m.takesWorker); deep > 0 && deep+others > m.belief.workers {
		return fmt.Errorf("it runs %d deep attempts beside %d other jobs on %d workers", deep, others, m.belief.workers)
	}
	return nil
}
