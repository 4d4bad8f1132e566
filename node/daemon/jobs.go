package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/goallock"
	"github.com/qedmesh/qedmesh/verify"
)

// jobs is the slow work under way for the node.
type jobs struct {
	running sync.WaitGroup
	mutex   sync.Mutex
	cancels map[node.JobID]context.CancelFunc
}

func (d *Daemon) performJobs(ctx context.Context, effects node.Effects) {
	d.jobs.mutex.Lock()
	defer d.jobs.mutex.Unlock()
	if d.jobs.cancels == nil {
		d.jobs.cancels = map[node.JobID]context.CancelFunc{}
	}
	for _, job := range effects.Start {
		jobCtx, cancel := context.WithCancel(ctx)
		d.jobs.cancels[job.ID] = cancel
		d.jobs.running.Go(func() {
			defer cancel()
			d.enqueue(d.work(jobCtx, job))
			d.jobs.mutex.Lock()
			defer d.jobs.mutex.Unlock()
			delete(d.jobs.cancels, job.ID)
		})
	}
	for _, id := range effects.Cancel {
		if cancel := d.jobs.cancels[id]; cancel != nil {
			cancel()
		}
	}
}

// work does a job, and returns its answer.
func (d *Daemon) work(ctx context.Context, job node.Job) input {
	switch job.Kind {
	case node.Attempt:
		return d.attempt(ctx, job)
	case node.Fetch:
		return d.fetch(ctx, job)
	case node.Judge:
		return d.check(ctx, job, job.Certificate, d.pool.Judge)
	default:
		return d.check(ctx, job, job.Source, d.pool.Place)
	}
}

func (d *Daemon) attempt(ctx context.Context, job node.Job) input {
	release, err := d.lockGoal(job.Goal)
	if errors.Is(err, goallock.ErrHeld) {
		return input{event: node.Attempted{Job: job.ID, Outcome: node.Locked}}
	}
	defer release()

	result, err := d.pool.Attempt(ctx, job.Goal, job.Budget)
	ended := node.Attempted{Job: job.ID, Outcome: node.NotFound, Lesson: result.Lesson, Spent: result.CPU}
	switch {
	case err != nil:
		ended.Outcome, ended.Lesson = node.Outage, err.Error()
	case max(len(result.Source), len(result.Certificate)) > crdt.MaxBlobBytes:
		ended.Lesson = fmt.Sprintf("the proof that was found is over the limit of %d MiB", crdt.MaxBlobBytes>>20)
	case len(result.Source) > 0:
		ended.Outcome, ended.Source, ended.Certificate = node.Found, crdt.Sum(result.Source), crdt.Sum(result.Certificate)
		return input{event: ended, blobs: [][]byte{result.Source, result.Certificate}}
	}
	return input{event: ended}
}

func (d *Daemon) fetch(ctx context.Context, job node.Job) input {
	var blobs [][]byte
	fetched := node.Fetched{Job: job.ID, OK: true}
	for _, hash := range []crdt.Hash{job.Source, job.Certificate} {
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

type checker func(ctx context.Context, goal crdt.Subject, blob []byte) (verify.Verdict, error)

func (d *Daemon) check(ctx context.Context, job node.Job, hash crdt.Hash, run checker) input {
	started := time.Now()
	var verdict verify.Verdict
	blob, err := d.store.Blob(hash)
	if err == nil {
		verdict, err = run(ctx, job.Goal, blob)
	}
	if err != nil {
		verdict = verify.Verdict{Outcome: verify.Undecided, Reason: err.Error()}
	}
	return input{event: node.Checked{Job: job.ID, Verdict: verdict, Spent: time.Since(started)}}
}
