package node_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// oracle is a rig with a stand-in for Lean, which accepts the blobs that the test
// has made through it and no others.
type oracle struct {
	*rig
	sound    map[crdt.Hash]node.Result
	answered []node.Job
}

func newOracle(t *testing.T, adjust ...func(*node.Config)) *oracle {
	return &oracle{rig: newRig(t, adjust...), sound: map[crdt.Hash]node.Result{}}
}

// partOf is a hole of a sketch. Rival sketches give one name different statements.
func partOf(g node.Goal, number int, statement string) node.Goal {
	part := hole(fmt.Sprintf("%s-s%d", g.Task, number))
	part.Binding, part.Statement = crdt.Sum(fmt.Append(nil, part.Task, statement)), statement
	return part
}

func sketchResult(parts ...node.Goal) node.Result {
	result := node.Result{Kind: node.ResultSketch}
	for _, part := range parts {
		result.Parts = append(result.Parts, crdt.Part{Subject: part.Subject, Statement: part.Statement})
	}
	return result
}

// offer makes a peer's sound record, a moment later than the last.
func (o *oracle) offer(peer string, g node.Goal, result node.Result) *crdt.Record {
	o.now = o.now.Add(time.Millisecond)
	blob := crdt.Sum(fmt.Append(nil, peer, g.Task, o.now))
	o.sound[blob] = result
	offer := crdt.Candidate{Subject: g.Subject, Source: blob, Certificate: blob, Agent: peer, Lane: patientLane.Name, Uses: result.Uses}
	bodies := map[node.ResultKind]crdt.Body{0: offer, node.ResultRefutation: crdt.Refutation{Offer: offer}, node.ResultSketch: crdt.Decomposition{Offer: offer}}
	return signerNamed(peer).Sign(o.now, 0, bodies[result.Kind])
}

func (o *oracle) proof(peer string, g node.Goal, lemmas ...node.Goal) *crdt.Record {
	var result node.Result
	for _, lemma := range lemmas {
		result.Uses = append(result.Uses, lemma.Subject)
	}
	return o.offer(peer, g, result)
}

func (o *oracle) refutation(peer string, g node.Goal) *crdt.Record {
	return o.offer(peer, g, node.Result{Kind: node.ResultRefutation, Counterexample: "n = 3"})
}

func (o *oracle) sketch(peer string, g node.Goal, parts ...node.Goal) *crdt.Record {
	return o.offer(peer, g, sketchResult(parts...))
}

// lie makes a record unsound.
func (o *oracle) lie(record *crdt.Record) *crdt.Record {
	offer, _ := record.Offer()
	delete(o.sound, offer.Source)
	return record
}

// hear delivers records, and then does all the checks that they call for.
func (o *oracle) hear(records ...*crdt.Record) {
	o.step(heard(records...))
	o.settle()
}

// settle answers every job but the assemblies, and the attempts that are still wanted.
func (o *oracle) settle() {
	for {
		at := slices.IndexFunc(o.jobs, func(job node.Job) bool {
			return job.Kind != node.Attempt && job.Kind != node.Assemble || slices.Contains(o.cancelled, job.ID)
		})
		if at < 0 {
			return
		}
		job := o.jobs[at]
		o.jobs, o.answered = slices.Delete(o.jobs, at, at+1), append(o.answered, job)
		o.step(o.answerTo(job))
	}
}

func (o *oracle) answerTo(job node.Job) node.Event {
	switch result, sound := o.sound[job.Source]; {
	case job.Kind == node.Attempt:
		return node.Attempted{Job: job.ID}
	case job.Kind == node.Assemble:
		return node.Assembled{Job: job.ID}
	case job.Kind == node.Fetch:
		return node.Fetched{Job: job.ID, OK: true}
	case sound:
		return node.Checked{Job: job.ID, Verdict: verify.Verdict{Outcome: verify.Accept}, Counterexample: result.Counterexample, Parts: result.Parts, Restatements: result.Restatements}
	}
	return node.Checked{Job: job.ID, Verdict: verify.Verdict{Outcome: verify.Reject, Reason: "no"}}
}

// end answers the attempt at a goal, and returns its job.
func (o *oracle) end(g node.Goal, outcome node.AttemptOutcome, result node.Result) node.Job {
	o.t.Helper()
	at := slices.IndexFunc(o.jobs, func(job node.Job) bool { return job.Kind == node.Attempt && job.Goal == g.Subject })
	if at < 0 {
		o.t.Fatalf("nothing attempts %s, only %v", g.Task, o.attempting())
	}
	job := o.jobs[at]
	o.jobs = slices.Delete(o.jobs, at, at+1)
	blob := crdt.Sum(fmt.Append(nil, job.Goal, result))
	o.sound[blob] = result
	o.step(node.Attempted{Job: job.ID, Outcome: outcome, SourceHash: blob, CertificateHash: blob, Result: result})
	o.settle()
	return job
}

func (o *oracle) listed() (tasks []crdt.Task) {
	for _, listing := range o.Goals() {
		tasks = append(tasks, listing.ID)
	}
	return tasks
}

func (o *oracle) assembling() bool {
	return slices.ContainsFunc(o.jobs, func(job node.Job) bool { return job.Kind == node.Assemble })
}

// roomy leaves workers for checks, however many attempts a test leaves unanswered.
func roomy(c *node.Config) { c.Workers = 32 }

func tasksOf(goals ...node.Goal) (tasks []crdt.Task) {
	for _, g := range goals {
		tasks = append(tasks, g.Task)
	}
	return tasks
}
