package node_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// rig drives one node by hand, and keeps what it has asked for.
type rig struct {
	*node.Node
	t      *testing.T
	config node.Config
	now    crdt.Time
	last   node.Effects

	records, withheld map[crdt.Hash]*crdt.Record
	verdicts          map[crdt.Hash]crdt.Verdict
	jobs              []node.Job // not yet answered
	cancelled         []node.JobID
	published         []*crdt.Record
	notices           []node.Notice
	droppedBlobs      []crdt.Hash
}

// patientLane has claims that last, so that tests need not renew them.
var patientLane = node.Lane{Name: "test", Budget: time.Minute, Splits: true, Batch: 1, ClaimLife: 10 * time.Minute, ClaimLimit: time.Hour}

func newRig(t *testing.T, adjust ...func(*node.Config)) *rig {
	r := &rig{
		t: t, now: crdt.At(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)),
		records: map[crdt.Hash]*crdt.Record{}, withheld: map[crdt.Hash]*crdt.Record{}, verdicts: map[crdt.Hash]crdt.Verdict{},
		config: node.Config{
			Signer: signerNamed("self"), Agent: "self", Shards: 1,
			Lane: patientLane, Workers: 1, Mesh: node.Private, Quota: node.DefaultQuota,
		},
	}
	for _, change := range adjust {
		change(&r.config)
	}
	r.restart()
	return r
}

// restart is kill -9, and a start from the disk.
func (r *rig) restart() {
	saved := crdt.Snapshot{
		Records: slices.Collect(maps.Values(r.records)), Withheld: slices.Collect(maps.Values(r.withheld)), Verdicts: slices.Collect(maps.Values(r.verdicts)),
	}
	r.Node, r.jobs, r.cancelled, r.last = node.New(r.config, saved), nil, nil, node.Effects{}
}

// restartWith restarts the node, and has it read its goals.
func (r *rig) restartWith(goals []node.Goal, first ...node.Event) {
	r.restart()
	r.read(goals, first...)
}

func (r *rig) step(events ...node.Event) node.Effects {
	r.last = r.Step(r.now, events...)
	write := r.last.Write
	for _, record := range write.Withheld {
		r.withheld[record.ID] = record
		delete(r.records, record.ID)
	}
	for _, record := range write.Records {
		r.records[record.ID] = record
		delete(r.withheld, record.ID)
	}
	for _, verdict := range write.Verdicts {
		r.verdicts[verdict.Candidate] = verdict
	}
	for _, id := range write.Drop {
		delete(r.records, id)
		delete(r.withheld, id)
		delete(r.verdicts, id)
	}
	r.jobs, r.cancelled = append(r.jobs, r.last.Start...), append(r.cancelled, r.last.Cancel...)
	r.published, r.notices = append(r.published, r.last.Publish...), append(r.notices, r.last.Notices...)
	r.droppedBlobs = append(r.droppedBlobs, write.DropBlobs...)
	return r.last
}

// wait lets time pass, with every tick that the node asks for.
func (r *rig) wait(span time.Duration) {
	end := r.now.Add(span)
	for r.last.Wake != 0 && r.last.Wake <= end && !r.last.Done {
		r.now = max(r.now, r.last.Wake)
		r.step(node.Tick{})
	}
	r.now = end
}

// skip moves the clock, and ticks once.
func (r *rig) skip(span time.Duration) {
	r.now = r.now.Add(span)
	r.step(node.Tick{})
}

func hole(name string) node.Goal {
	return node.Goal{Subject: crdt.Subject{Task: crdt.Task(name), Binding: crdt.Sum([]byte(name))}, File: "A.lean"}
}

// read gives the node its pool, after any other events.
func (r *rig) read(goals []node.Goal, first ...node.Event) {
	r.step(append(first, node.FileRead{Path: "A.lean", Goals: goals}, node.ProjectRead{})...)
}

func heard(records ...*crdt.Record) node.Event { return node.Heard{Records: records} }

// attempting returns the goals of the attempts that are running and wanted.
func (r *rig) attempting() (tasks []crdt.Task) {
	for _, job := range r.jobs {
		if job.Kind == node.Attempt && !slices.Contains(r.cancelled, job.ID) {
			tasks = append(tasks, job.Goal.Task)
		}
	}
	return tasks
}

// take removes the oldest job of a kind, for the test to answer.
func (r *rig) take(kind node.JobKind) node.Job {
	r.t.Helper()
	at := slices.IndexFunc(r.jobs, func(job node.Job) bool { return job.Kind == kind })
	require.GreaterOrEqual(r.t, at, 0, "no job of kind %d among %v", kind, r.jobs)
	job := r.jobs[at]
	r.jobs = slices.Delete(r.jobs, at, at+1)
	return job
}

func (r *rig) finish(outcome node.AttemptOutcome) {
	r.t.Helper()
	job := r.take(node.Attempt)
	r.step(node.Attempted{Job: job.ID, Outcome: outcome, SourceHash: job.Goal.Binding, CertificateHash: crdt.Sum(job.Goal.Binding[:])})
}

func (r *rig) fetch() {
	r.t.Helper()
	r.step(node.Fetched{Job: r.take(node.Fetch).ID, OK: true})
}

func (r *rig) decide(kind node.JobKind, outcome verify.Outcome) {
	r.t.Helper()
	r.step(node.Checked{Job: r.take(kind).ID, Verdict: verify.Verdict{Outcome: outcome}})
}

// acceptOffer answers the fetch and both checks of a sound proof.
func (r *rig) acceptOffer() {
	r.t.Helper()
	r.fetch()
	r.decide(node.Judge, verify.Accept)
	r.decide(node.Place, verify.Accept)
}

func (r *rig) story(g node.Goal) node.Story {
	story, _ := r.Story(g.Task)
	return story
}

func (r *rig) state(g node.Goal) node.State { return r.story(g).State }

func (r *rig) told(kind node.NoticeKind) (count int) {
	for _, notice := range r.notices {
		if notice.Event == kind {
			count++
		}
	}
	return count
}

// lastClaim returns what the node last said that it holds.
func (r *rig) lastClaim() (claim crdt.Claim) {
	for _, record := range r.published {
		if body, ok := record.Body.(crdt.Claim); ok {
			claim = body
		}
	}
	return claim
}

// The records of peers, dated now.

func (r *rig) claimBy(peer string, g node.Goal) *crdt.Record {
	return signerNamed(peer).Sign(r.now, r.now.Add(patientLane.ClaimLife), crdt.Claim{Epoch: crdt.Epoch(r.now), Tasks: []crdt.Task{g.Task}})
}

func (r *rig) failureBy(peer string, g node.Goal) *crdt.Record {
	return signerNamed(peer).Sign(r.now, r.now.Add(crdt.MaxFailureLife), crdt.Failure{Subject: g.Subject, Lane: patientLane.Name, Budget: patientLane.Budget})
}

func (r *rig) proofBy(peer string, g node.Goal) *crdt.Record {
	blob := crdt.Sum(fmt.Append(nil, peer, g.Task, r.now))
	return signerNamed(peer).Sign(r.now, 0, crdt.Candidate{Subject: g.Subject, Source: blob, Certificate: crdt.Sum(blob[:]), Agent: peer})
}
