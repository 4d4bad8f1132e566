package outbox_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/sim/forgemodel"
	"github.com/qedmesh/qedmesh/node/outbox"
)

const poll = time.Minute

var roomy = outbox.Config{Caps: outbox.Caps{Open: 40, Runs: 8, Own: 25}, GroupSize: 3, Poll: poll}

// fork drives one outbox against a model forge, on a clock of its own.
type fork struct {
	*outbox.Outbox
	t       require.TestingT
	name    string
	config  outbox.Config
	forge   *forgemodel.Forge
	now     crdt.Time
	disk    []byte
	proofs  []outbox.Proof
	call    *outbox.Call
	reports []outbox.Report
	// fail may answer a call in the forge's place.
	fail func(outbox.Call) *outbox.Failure
}

func newFork(t require.TestingT, forge *forgemodel.Forge, name string, config outbox.Config) *fork {
	f := &fork{t: t, name: name, config: config, forge: forge, now: 1 << 40, fail: func(outbox.Call) *outbox.Failure { return nil }}
	f.restart()
	return f
}

func proofOf(task, file string) outbox.Proof {
	return outbox.Proof{Goal: crdt.Subject{Task: crdt.Task(task)}, File: file, Source: crdt.Sum([]byte(task)), Candidate: crdt.Sum([]byte(file + task))}
}

func (f *fork) prove(task, file string) {
	f.proofs = append(f.proofs, proofOf(task, file))
	f.Offer(f.now, proofOf(task, file), 0)
}

func (f *fork) proveMany(count int) {
	for i := range count {
		f.prove(fmt.Sprint("g", i), fmt.Sprint("file", i))
	}
}

// restart forgets all but the disk, and offers the proofs again as a node does.
func (f *fork) restart() {
	var saved outbox.State
	if f.disk != nil {
		var err error
		saved, err = outbox.DecodeState(f.disk)
		require.NoError(f.t, err)
	}
	f.Outbox, f.call = outbox.New(f.config, saved, uint64(f.now)), nil
	for _, proof := range f.proofs {
		f.Offer(f.now, proof, 0)
	}
}

// step lets the outbox decide, and returns the call that is out.
func (f *fork) step() *outbox.Call {
	f.Reconsider()
	effects := f.Step(f.now, outbox.Situation{
		Gone:    func(p outbox.Proof) bool { return f.forge.Proved(p.Goal.Task) },
		Settled: func(string) bool { return false },
	})
	if effects.Save != nil {
		var err error
		f.disk, err = effects.Save.Encode()
		require.NoError(f.t, err)
	}
	f.reports = append(f.reports, effects.Reports...)
	if effects.Call != nil {
		f.call = effects.Call
	}
	return f.call
}

func (f *fork) answer(result outbox.Result) {
	f.now, f.call = f.now.Add(100*time.Millisecond), nil
	f.Answer(f.now, result)
	f.step()
}

// advance answers the call that is out, or else sleeps until the outbox wakes.
func (f *fork) advance() {
	if call := f.step(); call == nil {
		require.Greater(f.t, f.Wake(), f.now)
		f.now = f.Wake()
	} else if failure := f.fail(*call); failure != nil {
		f.answer(outbox.Result{Failure: failure})
	} else {
		f.answer(f.forge.Do(f.now, f.name, *call))
	}
}

func (f *fork) run(span time.Duration) {
	for end := f.now.Add(span); f.now < end; {
		f.advance()
	}
}

// until runs up to a call of this kind, and leaves it unanswered.
func (f *fork) until(kind outbox.Kind) outbox.Call {
	for end := f.now.Add(time.Hour); f.step() == nil || f.call.Kind != kind; f.advance() {
		require.Less(f.t, f.now, end, "no %s call came", kind)
	}
	return *f.call
}

func (f *fork) said() string { return fmt.Sprint(f.reports) }
