package daemon

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// inboxSize is also the most that one step takes in, and so one disk sync.
	inboxSize = 1024
	// maxSleep bounds a timer, which stands still while the machine sleeps.
	maxSleep = 30 * time.Second
)

// errStopped is the error for a question that came after the node's last step.
var errStopped = api.ErrStopped

// input is one entry in the loop's inbox.
type input struct {
	event node.Event
	blobs [][]byte         // to store before the event
	query func(*node.Node) // to run after the step
}

type loop struct {
	inbox   chan input
	stopped chan struct{}

	runners    []func(context.Context) error
	performers []func(node.Effects)
	// mayGoUnsaved reports whether a step can go on after its write has failed. If it is nil, none can.
	mayGoUnsaved func(err error, events []node.Event) bool
}

func newLoop() loop {
	return loop{inbox: make(chan input, inboxSize), stopped: make(chan struct{})}
}

// onRun has run called in a goroutine of its own. Its context ends after the node's
// last step. It may return early, and an error stops the node.
func (d *Daemon) onRun(run func(context.Context) error) { d.loop.runners = append(d.loop.runners, run) }

// onEffects has perform called with each step's effects, once the write is on disk. It must not block.
func (d *Daemon) onEffects(perform func(node.Effects)) {
	d.loop.performers = append(d.loop.performers, perform)
}

// Import hands the node the records of another node, and their blobs.
func (d *Daemon) Import(records []*crdt.Record, blobs [][]byte) {
	d.enqueue(input{event: node.Heard{Records: records}, blobs: blobs})
}

// post hands the node an event. It waits while the inbox is full, so the loop
// itself must never call it.
func (d *Daemon) post(event node.Event) { d.enqueue(input{event: event}) }

func (d *Daemon) enqueue(in input) {
	select {
	case d.loop.inbox <- in:
	case <-d.loop.stopped:
	}
}

// ask reads the node, once everything posted before is on disk.
func ask[T any](ctx context.Context, d *Daemon, read func(*node.Node) T) (answer T, err error) {
	answers := make(chan T, 1)
	d.enqueue(input{query: func(n *node.Node) { answers <- read(n) }})
	select {
	case answer = <-answers:
		return answer, nil
	case <-d.loop.stopped:
		return answer, errStopped
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}

// Run drives the node until it is done. When ctx ends, the node releases its
// claims and hands off its proofs first.
func (d *Daemon) Run(ctx context.Context) (Summary, error) {
	err := d.drive(ctx)
	if err == nil && ctx.Err() == nil {
		d.mesh.warnIfUnreached()
	}
	d.log.Ended(err)
	return d.summarize(), err
}

// RunWhile drives the node for as long as use takes.
func (d *Daemon) RunWhile(ctx context.Context, use func(*api.Client) error) error {
	ctx, stop := context.WithCancel(ctx)
	ran := make(chan error, 1)
	go func() { ran <- d.drive(ctx) }()
	used := use(d.Client())
	stop()
	return cmp.Or(<-ran, used) // the node's failure is the cause of any that use met
}

func (d *Daemon) drive(ctx context.Context) error {
	// The services must outlast ctx, or the node could not stop cleanly.
	world, fail := context.WithCancelCause(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, run := range d.loop.runners {
		running.Go(func() {
			if err := run(world); err != nil {
				fail(err)
			}
		})
	}
	defer context.AfterFunc(ctx, func() { d.post(node.Stop{}) })()

	err := d.stepUntilDone(world)
	close(d.loop.stopped)
	fail(errStopped)
	running.Wait()
	d.jobs.running.Wait()
	return err
}

// stepUntilDone steps the node with each batch of inputs, until it is done.
func (d *Daemon) stepUntilDone(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var inputs []input
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case in := <-d.loop.inbox:
			inputs = append(inputs, in)
		case <-timer.C:
		}
		for range len(d.loop.inbox) {
			inputs = append(inputs, <-d.loop.inbox)
		}
		effects, err := d.step(ctx, inputs)
		if err != nil || effects.Done {
			return err
		}
		pause := maxSleep
		if effects.Wake != 0 {
			pause = min(pause, time.Until(effects.Wake.Std()))
		}
		timer.Reset(pause)
	}
}

func (d *Daemon) step(ctx context.Context, inputs []input) (node.Effects, error) {
	var events []node.Event
	var blobs [][]byte
	for _, in := range inputs {
		if in.event != nil {
			events = append(events, in.event)
		}
		blobs = append(blobs, in.blobs...)
	}
	// Blobs are stored here and not by their job, so that no step can drop one
	// between its storing and the event that names it.
	if len(blobs) > 0 {
		if err := d.store.PutBlobs(blobs...); err != nil {
			return node.Effects{}, err
		}
	}
	effects := d.node.Step(crdt.At(time.Now()), events...)
	if !effects.Write.Empty() {
		if err := d.store.Apply(effects.Write); err != nil && (d.loop.mayGoUnsaved == nil || !d.loop.mayGoUnsaved(err, events)) {
			return effects, err
		}
	}
	for _, perform := range d.loop.performers {
		perform(effects)
	}
	d.performJobs(ctx, effects)
	for _, notice := range effects.Notices {
		d.report(notice)
	}
	for _, in := range inputs {
		if in.query != nil {
			in.query(d.node)
		}
	}
	return effects, nil
}

// sleep waits for span, and returns false if ctx ended first.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}
