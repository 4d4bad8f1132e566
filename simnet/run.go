package simnet

import (
	"context"
	"runtime/debug"
	"time"
)

// Once the faults have stopped, the mesh may go this long without finishing a
// goal, and then has this long to agree.
const (
	starvationLimit  = 2 * day
	convergenceLimit = 6 * time.Hour
)

// faultsStop marks the end of a scenario's own lines.
const faultsStop = "the faults stop"

// Options are what may differ between runs of a scenario.
type Options struct {
	Seed uint64
	// Log, if set, gets a line for each fault and for each notice of each node.
	Log func(line string)
}

// Run plays a scenario. A broken invariant ends the run, and is in the result:
// an error means that the scenario is not valid, or that ctx ended.
func Run(ctx context.Context, s *Scenario, options Options) (*Result, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	started := time.Now()
	w := newWorld(s, options.Seed)
	w.log = options.Log
	w.play(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := w.result()
	result.Speedup = w.now.Seconds() / time.Since(started).Seconds()
	return result, nil
}

func (w *world) play(ctx context.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			w.violate("panic", nil, "%v\n%s", cause, debug.Stack())
		}
	}()
	s := w.scenario
	lastLine := w.begin()

	w.await(ctx, func() bool { return w.now >= max(lastLine, s.Duration) })
	if s.Duration == 0 {
		w.await(ctx, func() bool { return w.pool.untried() == nil || w.now > w.pool.progressed+starvationLimit })
	}

	w.calm = true
	w.mark(faultsStop)
	for _, f := range w.features {
		if f.calm != nil {
			f.calm(w)
		}
	}
	calmed := w.now
	w.require(ctx, "live", w.unfinished, func() time.Duration { return max(calmed, w.pool.progressed) + starvationLimit })

	dismissRogues(w)
	finished := w.now
	w.require(ctx, "converges", w.unsettled, func() time.Duration { return finished + convergenceLimit })

	for _, l := range s.lines {
		if !l.timed && l.expect != nil && len(w.violations) == 0 {
			w.perform(l)
		}
	}
}

// begin does the bare verbs, schedules the timed lines and starts the nodes.
// It returns the time of the last line.
func (w *world) begin() (last time.Duration) {
	for _, l := range w.scenario.lines {
		cuts := len(w.network.cuts)
		if !l.timed && l.act != nil {
			l.act(w)
		}
		if len(w.network.cuts) > cuts {
			w.mark(l.text)
		}
	}
	for _, f := range w.features {
		if f.begin != nil {
			f.begin(w)
		}
	}
	for _, m := range w.machines {
		if !m.absent {
			w.after(0, m.start)
		}
	}
	for _, l := range w.scenario.lines {
		var perform func()
		perform = func() {
			w.perform(l)
			if l.every > 0 && w.now+l.every <= w.scenario.Duration {
				w.after(l.every, perform)
			}
		}
		if l.timed {
			w.after(l.at, perform)
			last = max(last, l.at)
		}
	}
	return last
}

func (w *world) perform(l line) {
	if l.act != nil {
		w.mark(l.text)
		l.act(w)
	} else if err := l.expect(w); err != nil {
		w.violate("expect", nil, "%s:%d: %s: %v", w.scenario.Name, l.number, l.text, err)
	}
}

func (w *world) mark(text string) {
	w.tell("--", "%s", text)
	w.marks = append(w.marks, Mark{w.now, text})
}

// await plays until a condition holds. It looks less often as the wait grows.
func (w *world) await(ctx context.Context, done func() bool) {
	began := w.now
	w.advance(0)
	for len(w.violations) == 0 && ctx.Err() == nil && !done() {
		span := min(max(w.scenario.Profile.Median, (w.now-began)/16), 10*time.Minute).Round(time.Millisecond)
		if left := w.scenario.Duration - w.now; left > 0 {
			span = min(span, left)
		}
		w.advance(span)
	}
}

// require plays until nothing is pending, which must be by a deadline.
func (w *world) require(ctx context.Context, invariant string, pending func() error, deadline func() time.Duration) {
	w.await(ctx, func() bool {
		err := pending()
		if err != nil && w.now > deadline() {
			w.violate(invariant, nil, "with the faults long over, %v", err)
		}
		return err == nil
	})
}
