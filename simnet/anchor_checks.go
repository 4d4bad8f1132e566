package simnet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// leaseChecks is what a scenario can expect of anchors.
func leaseChecks() []check {
	count := func(usage string, measure func(*anchorage, crdt.Task) int) check {
		return counted(usage, func(ws *words) func(*world) int {
			task := ws.task()
			return func(w *world) int { return measure(anchors(w), task) }
		})
	}
	holders := func(counts func(anchor.Status) bool) func(*anchorage, crdt.Task) int {
		return func(a *anchorage, task crdt.Task) int {
			holders := a.operate(anchor.Request{Op: anchor.Inspect, Task: task}).Holders
			return len(slices.DeleteFunc(holders, func(s anchor.Status) bool { return !counts(s) }))
		}
	}
	return []check{
		count("leases GOAL", holders(func(s anchor.Status) bool { return s.Phase.Writes() })),
		count("unresolved GOAL", holders(func(s anchor.Status) bool { return s.Phase == anchor.Revoked })),
		count("attempts GOAL", func(a *anchorage, task crdt.Task) int { return a.audit.started[task] }),
		{"refused GOAL REFUSAL", func(ws *words) func(*world) error {
			task, refusal := ws.task(), anchor.Refusal(ws.next("a refusal, such as held"))
			return func(w *world) error {
				if seen := anchors(w).audit.refusals[task]; !slices.Contains(seen, refusal) {
					return fmt.Errorf("its refusals were %v", seen)
				}
				return nil
			}
		}},
		counted("logged GOAL EVENT", func(ws *words) func(*world) int {
			task, kind := ws.task(), anchor.EventType(ws.next("an event, such as salvaged"))
			return func(w *world) int { return anchors(w).logged(task, kind) }
		}),
		{"waiting NODES", func(ws *words) func(*world) error {
			return ws.nodes().all(func(m *machine) error {
				if reasons := strings.Join(m.node.Status().Reasons, "; "); !strings.Contains(reasons, "strict goal") {
					return fmt.Errorf("the reasons are %q", reasons)
				}
				return nil
			})
		}},
		{"rivals NODES", func(ws *words) func(*world) error {
			return ws.nodes().all(func(m *machine) error {
				if d := anchors(m.w).deskOf(m); d == nil || !d.rival {
					return errors.New("no anchor has stopped for a rival")
				}
				return nil
			})
		}},
	}
}

func (a *anchorage) logged(task crdt.Task, kind anchor.EventType) (count int) {
	for request, more := (anchor.Request{Op: anchor.Events}), true; more; {
		page := a.operate(request)
		for _, event := range page.Events {
			request.After = event.ID
			if event.Task == task && event.Type == kind {
				count++
			}
		}
		more = page.More
	}
	return count
}
