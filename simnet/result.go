package simnet

import (
	"cmp"
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Result is what came of one run.
type Result struct {
	Scenario string  `json:"scenario"`
	Seed     uint64  `json:"seed"`
	Policy   Policy  `json:"policy"`
	Routing  Routing `json:"routing"`
	Nodes    int     `json:"nodes"`
	Goals    int     `json:"goals"`
	// Trace is a hash of every step of every node.
	Trace string `json:"trace"`

	Provable int `json:"provable"`
	Proved   int `json:"proved"`
	// MeanToProof is when the average proof was found.
	MeanToProof float64 `json:"mean_to_proof_s"`
	// Figures run until 90% of the provable goals had a proof.
	Figures
	// Whole is the effort of the whole run.
	Whole Effort `json:"whole_run"`
	// Spending is what the models were asked for, in the whole run.
	Spending Spending `json:"spending,omitzero"`

	// BytesIn and BytesOut are the busiest node's, a second.
	BytesIn  float64 `json:"bytes_in_per_s"`
	BytesOut float64 `json:"bytes_out_per_s"`
	// Stored counts the entries on the fullest disk, at the end.
	Stored int `json:"stored"`

	Simulated float64 `json:"simulated_s"`
	Steps     int     `json:"steps"`
	// Speedup is simulated time over wall time. It alone differs between runs of one seed.
	Speedup    float64     `json:"speedup"`
	Violations []Violation `json:"-"`

	// Spans, Marks, Cuts and Proofs are the run's history, in order of time.
	Spans  []Span          `json:"-"`
	Marks  []Mark          `json:"-"`
	Cuts   []Period        `json:"-"` // in which the network was cut
	Proofs []time.Duration `json:"-"` // when each goal was first proved
}

// Figures say how well the nodes shared the work.
type Figures struct {
	Until          float64 `json:"until_s"`
	Effort         Effort  `json:"effort"`
	DuplicateRatio float64 `json:"duplicate_ratio"`
	ProofsPerHour  float64 `json:"proofs_per_hour"`
	// Busy is the share of all workers' time that went into attempts.
	Busy float64 `json:"busy"`
}

// Span is a stretch of time in which one node worked on one goal.
type Span struct {
	Node      int // counting from zero
	Goal      crdt.Task
	From, To  time.Duration
	Ending    Ending
	Duplicate bool
	// Instead says what the attempt found in place of a proof, if anything.
	Instead string
}

// Period is a stretch of a run's time.
type Period struct{ From, To time.Duration }

// Mark is something that the scenario did.
type Mark struct {
	At   time.Duration
	Text string
}

func (w *world) result() *Result {
	s, attempts := w.scenario, w.history()
	r := &Result{
		Scenario: s.Name, Seed: w.seed, Policy: s.Policy, Routing: s.Routing, Nodes: s.Nodes, Goals: len(w.pool.goals),
		Trace:  hex.EncodeToString(w.trace.Sum(nil)),
		Proofs: w.proofTimes(), Provable: w.pool.provable(), Figures: w.figures(), Whole: measure(attempts, w.now),
		Simulated: w.now.Seconds(), Steps: w.steps, Violations: w.violations, Marks: w.marks,
	}
	for _, m := range w.honest() {
		r.Stored = max(r.Stored, m.disk.entries())
	}
	r.Cuts = w.network.cutPeriods()
	r.Proved, r.Spending = len(r.Proofs), w.spending()
	for _, at := range r.Proofs {
		r.MeanToProof += at.Seconds() / float64(r.Proved)
	}
	r.BytesIn, r.BytesOut = w.busiestLine()
	for _, rivals := range byGoal(attempts) {
		best, _ := needed(rivals, w.now)
		for _, a := range rivals {
			duplicate := a != best && a.ending != Interrupted && a.ending != Refused && !a.isNews(rivals, w.now)
			for _, stint := range a.stints {
				r.Spans = append(r.Spans, Span{a.machine, a.goal.Task, stint.from, stint.to, a.ending, duplicate, a.instead})
			}
		}
	}
	slices.SortStableFunc(r.Spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	return r
}

// history returns the attempts, those that are running counted up to now.
func (w *world) history() []*attempt {
	for _, m := range w.machines {
		for _, j := range m.jobs {
			if j.running && j.attempt != nil {
				j.book()
			}
		}
	}
	return w.attempts
}

// proofTimes returns when each goal, as it is stated now, was first proved.
func (w *world) proofTimes() []time.Duration {
	first := map[crdt.Task]time.Duration{}
	for _, g := range w.pool.goals {
		if at, derived := w.pool.derived[g.Subject]; derived {
			first[g.Task] = at
		}
	}
	for _, a := range w.attempts {
		earlier, proved := first[a.goal.Task]
		if g := w.pool.byTask[a.goal.Task]; a.ending == Proved && g != nil && g.Subject == a.goal && (!proved || a.ended < earlier) {
			first[a.goal.Task] = a.ended
		}
	}
	return slices.Sorted(maps.Values(first))
}

// mostOf returns how many proofs are 90% of the provable goals.
func mostOf(provable int) int { return int(math.Ceil(0.9 * float64(provable))) }

func (w *world) figures() Figures {
	until, proofs := w.now, w.proofTimes()
	if enough := mostOf(w.pool.provable()); 0 < enough && enough <= len(proofs) {
		proofs = proofs[:enough]
		until = proofs[enough-1]
	}
	effort := measure(w.history(), until)
	onWorkers := slices.DeleteFunc(slices.Clone(w.attempts), func(a *attempt) bool { return w.scenario.isModel(a.lane) })
	return Figures{
		Until: until.Seconds(), Effort: effort, DuplicateRatio: effort.DuplicateRatio(),
		ProofsPerHour: ratio(float64(len(proofs)), until.Hours()),
		Busy:          ratio(measure(onWorkers, until).Total(), until.Seconds()*float64(w.scenario.Nodes*w.scenario.Workers)),
	}
}

func (w *world) busiestLine() (in, out float64) {
	for _, m := range w.honest() {
		in, out = max(in, float64(m.traffic.In)), max(out, float64(m.traffic.Out))
	}
	return ratio(in, w.now.Seconds()), ratio(out, w.now.Seconds())
}
