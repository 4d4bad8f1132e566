package simnet

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

// refusalTime is how long a provider takes to say no.
const refusalTime = 200 * time.Millisecond

// plan is one machine's dealings with one model's provider.
type plan struct {
	fault     route.Fault // that every call meets, until faultEnds
	faultEnds time.Duration

	quota, used int // calls in a period
	period      time.Duration
	renews      time.Duration

	// What the running process has been told: not to call before this time.
	notBefore time.Duration
	skew      time.Duration // of its clock at its last step
}

func (m *machine) planWith(lane string) *plan {
	if m.plans[lane] == nil {
		m.plans[lane] = &plan{}
	}
	return m.plans[lane]
}

// call is an attempt by a model.
func (m *machine) call(order node.Job) fate {
	w, model, a := m.w, m.w.scenario.model(order.Lane), m.planWith(order.Lane)
	refuse := func(fault route.Fault, retryAfter, takes time.Duration, why string) fate {
		return fate{Refused, takes, &route.Error{Fault: fault, RetryAfter: retryAfter, Err: errors.New(why)}}
	}
	if w.now >= a.renews {
		a.used, a.renews = 0, w.now+a.period
	}
	switch down := w.now < a.faultEnds; {
	case !w.scenario.Routing.takes(w, *model, order.Goal):
		return fate{ending: Refused}
	case down && a.fault == route.Unknown:
		return refuse(a.fault, 0, order.Budget, "the call hung")
	case down:
		return refuse(a.fault, 0, refusalTime, "the provider is down")
	case a.period > 0 && a.used == a.quota:
		return refuse(route.Quota, a.renews-w.now-refusalTime, refusalTime, "the quota is spent")
	}
	a.used++
	return w.answer(*model, order.Goal)
}

// lanesAtWork says which of a node's models has yet to finish.
func (m *machine) lanesAtWork() error {
	for _, lane := range m.node.Lanes()[1:] {
		if lane.Waiting+lane.Running > 0 {
			return fmt.Errorf("%s's lane %s has goals left to try (%d)", m.name, lane.Name, lane.Waiting+lane.Running)
		}
	}
	return nil
}

// upToADay reads how long a lane is out. That runs on after the other faults
// have stopped, so it must be well short of what counts as starvation.
func (ws *words) upToADay() time.Duration {
	span := ws.duration()
	if span > day {
		ws.failf("%v is longer than 1d", span)
	}
	return span
}

// laneFeature gives the nodes their models, and the models their faults.
func laneFeature() feature {
	faults := map[string]route.Fault{"down": route.Transport, "hangs": route.Unknown, "logged-out": route.Environment}
	return feature{
		verbs: []verb{
			{"outage NODES TIER down|hangs|logged-out DURATION", func(ws *words) func(*world) {
				nodes, lane, fault, span := ws.nodes(), tierName(ws.tier()), faults[ws.oneOf("down", "hangs", "logged-out")], ws.upToADay()
				return nodes.each(func(m *machine) { m.planWith(lane).fault, m.planWith(lane).faultEnds = fault, m.w.now+span })
			}},
			{"ration NODES TIER CALLS PERIOD", func(ws *words) func(*world) {
				nodes, lane, calls, period := ws.nodes(), tierName(ws.tier()), ws.number(1, 1<<30), ws.upToADay()
				return nodes.each(func(m *machine) { *m.planWith(lane) = plan{quota: calls, period: period} })
			}},
		},
		checks: []check{
			counted("calls", func(*words) func(*world) int { return func(w *world) int { return w.spending().Calls } }),
			counted("refusals", func(*words) func(*world) int { return func(w *world) int { return w.spending().Refused } }),
		},
		mix: func(x *mixer) {
			if x.span > 5*time.Minute || x.dice.Float64() > x.often {
				return
			}
			x.line("model t1 30%% 2s\nmodel t3 70%% 5s\nrouting %s", pick(x, CheapFirst, CheapFirst, Thompson))
			outage := func() {
				x.at(x.moment(), "outage %s %s %s %v", x.someNodes(), pick(x, "t1", "t3"), pick(x, "down", "hangs", "logged-out"), x.moment())
			}
			x.some(outage, outage, outage, func() { x.line("ration all %s 2 20s", pick(x, "t1", "t3")) })
		},
		configure: func(w *world, m *machine, config *node.Config) {
			config.Routing = w.scenario.Routing.policy()
			for _, model := range w.scenario.Models {
				config.Models = append(config.Models, model.lane())
				m.planWith(tierName(model.Tier)).notBefore = 0
			}
		},
		stepped: func(w *world, m *machine, events []node.Event, effects *node.Effects) {
			for _, model := range w.scenario.Models { // a node cannot tell a clock that jumps ahead from time passing
				told := m.planWith(tierName(model.Tier))
				told.notBefore, told.skew = told.notBefore-max(0, m.skew-told.skew), m.skew
			}
			if err := errors.Join(checkBlameless(m, events, effects), checkCalls(m, effects)); err != nil {
				w.violate("lanes", m, "%v", err)
			}
		},
	}
}

// checkBlameless requires that a goal is called failed only after an attempt
// with a lane's whole budget has run its course.
func checkBlameless(m *machine, events []node.Event, effects *node.Effects) error {
	ranItsCourse := func(event node.Event) bool {
		ended, ok := event.(node.Attempted)
		return ok && ended.Outcome == node.NotFound
	}
	for _, record := range effects.Publish {
		failure, ok := record.Body.(crdt.Failure)
		if ok && (!slices.ContainsFunc(events, ranItsCourse) || failure.Lane == m.config.Lane.Name && failure.Budget < m.config.Lane.Budget) {
			return fmt.Errorf("it holds an outage or a pass against %s", failure.Subject.Task)
		}
	}
	return nil
}

// checkCalls holds a node to its models' concurrency, to a pause, and to what providers have said.
func checkCalls(m *machine, effects *node.Effects) error {
	for i, order := range effects.Start {
		if !m.w.scenario.isModel(order.Lane) {
			continue
		}
		calls := countJobs(effects.Start[:i+1], m.jobs, func(j node.Job) bool { return j.Lane == order.Lane })
		switch {
		case calls > modelConcurrency:
			return fmt.Errorf("it has %d calls to %s under way", calls, order.Lane)
		case m.belief.workers == 0:
			return fmt.Errorf("it calls %s while it is paused", order.Lane)
		case m.w.now < m.planWith(order.Lane).notBefore:
			return fmt.Errorf("it calls %s before the time that the provider named", order.Lane)
		}
	}
	return nil
}
