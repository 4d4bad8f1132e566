package simnet

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"math/rand/v2"
	"time"

	"github.com/tidwall/btree"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// genesis is the true time at which every run starts: 2027-01-01.
const genesis crdt.Time = 1_798_761_600_000

// Each use of chance has its own stream, so that the policies meet the same
// goals on the same machines, whatever else differs.
const (
	streamWorld uint64 = iota
	streamGoals
	streamMachines
	streamMix
)

// world is one run.
type world struct {
	scenario  *Scenario
	seed      uint64
	dice      *rand.Rand
	now       time.Duration // since genesis
	queue     *btree.BTreeG[appointment]
	appointed uint64
	log       func(line string) // nil unless the user wants the story

	quota    node.Quota
	machines []*machine
	network  network
	pool     pool
	features []feature
	parts    []any

	calm       bool // the faults have stopped
	steps      int
	trace      hash.Hash
	scratch    []byte
	attempts   []*attempt
	marks      []Mark
	violations []Violation
}

func newWorld(s *Scenario, seed uint64) *world {
	w := &world{
		scenario: s, seed: seed, dice: rand.New(rand.NewPCG(seed, streamWorld)),
		queue:    btree.NewBTreeGOptions(appointment.before, btree.Options{NoLocks: true}),
		features: features(), trace: sha256.New(), quota: node.DefaultQuota,
	}
	w.pool.init(w)
	hardware := rand.New(rand.NewPCG(seed, streamMachines))
	for i := range s.Nodes {
		w.machines = append(w.machines, newMachine(w, i, 0.8+0.4*hardware.Float64()))
	}
	w.network.init(w)
	return w
}

// An appointment is something that happens at a time. Those of one instant
// happen in the order in which they were made.
type appointment struct {
	at     time.Duration
	serial uint64
	do     func()
}

func (a appointment) before(b appointment) bool {
	return a.at < b.at || a.at == b.at && a.serial < b.serial
}

// after schedules do.
func (w *world) after(delay time.Duration, do func()) {
	w.appointed++
	w.queue.Set(appointment{w.now + delay, w.appointed, do})
}

// between draws a duration, in whole milliseconds as a node's clock has them.
func (w *world) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(w.dice.Int64N(int64(most-least)+1))).Round(time.Millisecond)
}

func (w *world) chance(p float64) bool { return p > 0 && w.dice.Float64() < p }

// advance plays the next span of time. It stops early at a violation.
func (w *world) advance(span time.Duration) {
	end := w.now + span
	for next, more := w.queue.Min(); more && next.at <= end && len(w.violations) == 0; next, more = w.queue.Min() {
		w.queue.PopMin()
		w.now = next.at
		next.do()
	}
	if len(w.violations) == 0 {
		w.now = end
	}
}

// violate records a broken invariant, which ends the run. The machine may be nil.
func (w *world) violate(invariant string, m *machine, format string, args ...any) {
	v := Violation{Invariant: invariant, At: w.now, Detail: fmt.Sprintf(format, args...)}
	if m != nil {
		v.Node = m.name
	}
	w.violations = append(w.violations, v)
}

// tell adds a line to the run's story.
func (w *world) tell(who, format string, args ...any) {
	if w.log != nil {
		w.log(fmt.Sprintf("%14v %-5s %s", w.now, who, fmt.Sprintf(format, args...)))
	}
}

// honest returns the machines on which a real node is running.
func (w *world) honest() []*machine {
	var running []*machine
	for _, m := range w.machines {
		if m.node != nil {
			running = append(running, m)
		}
	}
	return running
}

// fold adds a step to the trace.
func (w *world) fold(m *machine, effects *node.Effects) {
	w.steps++
	b := w.scratch[:0]
	for _, number := range [...]int64{int64(w.now), int64(m.index), int64(effects.Wake)} {
		b = binary.AppendVarint(b, number)
	}
	fold := func(records []*crdt.Record) {
		for _, r := range records {
			b = append(b, r.ID[:8]...)
		}
	}
	fold(effects.Write.Records)
	fold(effects.Publish)
	for _, id := range effects.Write.Drop {
		b = append(b, id[:8]...)
	}
	for _, letter := range effects.Send {
		b = append(b, letter.To[:8]...)
		fold(letter.Message.Records)
	}
	for _, job := range effects.Start {
		b = append(append(b, byte(job.Kind)), job.Goal.Task...)
	}
	for _, id := range effects.Cancel {
		b = binary.AppendUvarint(b, uint64(id))
	}
	for _, notice := range effects.Notices {
		b = append(append(b, notice.Event...), notice.Goal...)
	}
	w.trace.Write(b)
	w.scratch = b
}
