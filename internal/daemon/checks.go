package daemon

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// examine does any job but an attempt, and returns its answer.
func (d *Daemon) examine(ctx context.Context, job node.Job) input {
	switch job.Kind {
	case node.Fetch:
		return d.fetchBlobs(ctx, job)
	case node.Assemble:
		return d.reassemble(ctx, job)
	default:
		started := time.Now()
		found, err := d.checkOffer(ctx, job)
		if err != nil {
			found = project.Check{Verdict: verify.Verdict{Outcome: verify.Undecided, Reason: err.Error()}}
		}
		return input{event: node.Checked{Job: job.ID, Verdict: found.Verdict, Spent: time.Since(started), Note: found.Note, Counterexample: found.Counterexample, Parts: found.Parts, Restatements: found.Restatements}}
	}
}

// hole opens a job's goal, which may be a part of one of the project's.
func (d *Daemon) hole(ctx context.Context, job node.Job) (project.Hole, error) {
	goal, err := d.goalOf(ctx, job)
	if err != nil {
		return nil, err
	}
	return d.project.Hole(ctx, goal)
}

func (d *Daemon) goalOf(ctx context.Context, job node.Job) (project.Goal, error) {
	goal := project.Goal{Subject: job.Goal, Proved: d.provedFor(ctx, job.Goal.Task)}
	for _, step := range job.Ancestry {
		sketch, err := d.store.Blob(step.Source)
		if err != nil {
			return goal, err
		}
		goal.Ancestry = append(goal.Ancestry, project.Split{Parent: step.Goal, Sketch: sketch})
	}
	return goal, nil
}

// provedFor returns the test of whether a goal's proof may use another goal as a lemma.
func (d *Daemon) provedFor(ctx context.Context, task crdt.Task) func(crdt.Subject) bool {
	return func(lemma crdt.Subject) bool {
		may, _ := ask(ctx, d, func(n *node.Node) bool { return n.MayUse(task, lemma) }) // if the work is over, no
		return may
	}
}

func (d *Daemon) fetchBlobs(ctx context.Context, job node.Job) input {
	var blobs [][]byte
	fetched := node.Fetched{Job: job.ID, OK: true}
	for _, hash := range slices.Compact([]crdt.Hash{job.Source, job.Certificate}) {
		blob, err := d.store.Blob(hash)
		if err != nil {
			blob, err = d.mesh.fetch(ctx, hash, job.Holders)
			if err != nil {
				return input{event: node.Fetched{Job: job.ID}}
			}
			blobs = append(blobs, blob)
		}
		fetched.Bytes += len(blob)
	}
	return input{event: fetched, blobs: blobs}
}

func (d *Daemon) checkOffer(ctx context.Context, job node.Job) (project.Check, error) {
	source, err := d.store.Blob(job.Source)
	if err != nil {
		return project.Check{}, err
	}
	hole, err := d.hole(ctx, job)
	switch {
	case err != nil:
		return project.Check{}, err
	case job.Of.IsSketch():
		return hole.Split(ctx, source, job.Uses)
	case job.Kind == node.Place:
		return hole.Place(ctx, source, job.Uses)
	}
	certificate, err := d.store.Blob(job.Certificate)
	if err != nil {
		return project.Check{}, err
	}
	if job.Of == crdt.KindRefutation {
		return hole.JudgeRefutation(ctx, certificate, source)
	}
	found, err := hole.Judge(ctx, certificate, job.Uses)
	if found.NeedsSource {
		return hole.Place(ctx, source, job.Uses)
	}
	return found, err
}

func (d *Daemon) reassemble(ctx context.Context, job node.Job) input {
	result, err := d.putTogether(ctx, job)
	if err != nil {
		return input{event: node.Assembled{Job: job.ID, Outcome: node.Outage, Result: node.Result{Lesson: err.Error()}}}
	}
	ended, blobs := finished(job.ID, result)
	return input{event: node.Assembled(ended), blobs: blobs}
}

func (d *Daemon) putTogether(ctx context.Context, job node.Job) (node.Result, error) {
	sketch, err := d.store.Blob(job.Source)
	if err != nil {
		return node.Result{}, err
	}
	parts := make([]project.Proof, len(job.Parts))
	for i, part := range job.Parts {
		parts[i].Goal = part.Goal
		parts[i].Source, err = d.store.Blob(part.Source)
		if err != nil {
			return node.Result{}, err
		}
	}
	hole, err := d.hole(ctx, job)
	if err != nil {
		return node.Result{}, err
	}
	return hole.Assemble(ctx, sketch, parts, job.Uses)
}

// finished returns the event for a job that ran its course, and the blobs to store
// before it. A result that no record could carry is dropped.
func finished(job node.JobID, result node.Result) (ended node.Attempted, blobs [][]byte) {
	ended = node.Attempted{Job: job, Outcome: node.NotFound, Result: result}
	switch {
	case result.Kind == node.NoResult:
	case max(len(result.Source), len(result.Certificate)) > crdt.MaxBlobBytes:
		ended.Kind, ended.Lesson = node.NoResult, fmt.Sprintf("the proof that was found is over the limit of %d MiB", crdt.MaxBlobBytes>>20)
	case len(result.Uses) > crdt.MaxUses:
		ended.Kind, ended.Lesson = node.NoResult, fmt.Sprintf("the proof that was found uses more than %d proofs that are not applied yet", crdt.MaxUses)
	case result.Kind == node.ResultSketch:
		ended.SourceHash, blobs = crdt.Sum(result.Source), [][]byte{result.Source}
	default:
		ended.SourceHash, ended.CertificateHash = crdt.Sum(result.Source), crdt.Sum(result.Certificate)
		blobs = [][]byte{result.Source, result.Certificate}
		if result.Kind != node.ResultReduction {
			ended.Outcome = node.Found
		}
	}
	return ended, blobs
}
