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
		yield := node.Yield{Counterexample: found.Counterexample, Parts: found.Parts}
		return input{event: node.Checked{Job: job.ID, Verdict: found.Verdict, Spent: time.Since(started), Yield: yield}}
	}
}

// hole opens a job's goal, which may be a part of one of the pool's.
func (d *Daemon) hole(ctx context.Context, job node.Job) (project.Hole, error) {
	goal := project.Goal{Subject: job.Goal, MaySplit: job.MaySplit, ListRelated: !job.Pass && !d.project.unsorry, Proved: func(lemma crdt.Subject) bool {
		may, _ := ask(ctx, d, func(n *node.Node) bool { return n.MayUse(job.Goal.Task, lemma) }) // if the job is over, no
		return may
	}}
	for _, step := range job.Ancestry {
		sketch, err := d.store.Blob(step.Source)
		if err != nil {
			return nil, err
		}
		goal.Ancestry = append(goal.Ancestry, project.Split{Parent: step.Goal, Sketch: sketch})
	}
	return d.pool.Hole(ctx, goal)
}

func (d *Daemon) fetchBlobs(ctx context.Context, job node.Job) input {
	var blobs [][]byte
	fetched := node.Fetched{Job: job.ID, OK: true}
	for _, hash := range slices.Compact([]crdt.Hash{job.Source, job.Certificate}) {
		blob, err := d.store.Blob(hash)
		if err != nil {
			if blob, err = d.mesh.fetch(ctx, hash, job.Holders); err != nil {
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
	case job.Of == crdt.KindDecomposition:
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
		return input{event: node.Assembled{Job: job.ID, Outcome: node.Outage, Lesson: err.Error()}}
	}
	ended, blobs := withResult(node.Attempted{Job: job.ID, Outcome: node.NotFound, Lesson: result.Lesson, Spent: result.CPU}, result)
	return input{event: node.Assembled(ended), blobs: blobs}
}

func (d *Daemon) putTogether(ctx context.Context, job node.Job) (project.Result, error) {
	sketch, err := d.store.Blob(job.Source)
	if err != nil {
		return project.Result{}, err
	}
	parts := make([]project.Proof, len(job.Parts))
	for i, part := range job.Parts {
		parts[i].Goal = part.Goal
		if parts[i].Source, err = d.store.Blob(part.Source); err != nil {
			return project.Result{}, err
		}
	}
	hole, err := d.hole(ctx, job)
	if err != nil {
		return project.Result{}, err
	}
	return hole.Assemble(ctx, sketch, parts, job.Uses)
}

// withResult completes the answer to an attempt that ran its course with what it
// found, if a record can carry that.
func withResult(ended node.Attempted, result project.Result) (_ node.Attempted, blobs [][]byte) {
	ended.Wants, ended.Related = result.Wants, result.Related
	switch {
	case result.Outcome == project.NotFound:
		return ended, nil
	case max(len(result.Source), len(result.Certificate)) > crdt.MaxBlobBytes:
		ended.Lesson = fmt.Sprintf("the proof that was found is over the limit of %d MiB", crdt.MaxBlobBytes>>20)
		return ended, nil
	case len(result.Uses) > crdt.MaxUses:
		ended.Lesson = fmt.Sprintf("the proof that was found uses more than %d proofs that are not applied yet", crdt.MaxUses)
		return ended, nil
	}
	ended.Source, ended.Uses = crdt.Sum(result.Source), result.Uses
	switch result.Outcome {
	case project.Sketched:
		ended.Of, ended.Parts = crdt.KindDecomposition, result.Parts
		return ended, [][]byte{result.Source}
	case project.Refuted:
		ended.Of, ended.Counterexample = crdt.KindRefutation, result.Counterexample
	default:
	}
	ended.Outcome, ended.Certificate = node.Found, crdt.Sum(result.Certificate)
	return ended, [][]byte{result.Source, result.Certificate}
}
