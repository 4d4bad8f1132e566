package simnet

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify"
)

const (
	// cancelDelay is how long a worker takes to stop.
	cancelDelay = 20 * time.Millisecond
	// fetchTimeout is what a holder that does not answer costs.
	fetchTimeout = 10 * time.Second
	// lateResult is the chance that a cancelled attempt finishes all the same.
	// It is far above the real one, so that the race is met often.
	lateResult = 0.1
)

// job is a node's job in progress.
type job struct {
	node.Job
	m         *machine
	left      time.Duration // as of resumed
	resumed   time.Duration
	running   bool
	stint     int // counts starts and stops, to tell a stale finish
	cancelled bool
	held      bool     // the node has suspended it
	attempt   *attempt // nil for the other kinds
	fate      fate     // of an attempt
	holder    *machine // who serves a fetch, if anybody
}

func (m *machine) launch(order node.Job) {
	w, profile := m.w, &m.w.scenario.Profile
	j := &job{Job: order, m: m}
	switch order.Kind {
	case node.Attempt:
		j.fate = m.fateOf(order)
		j.left = j.fate.takes
		j.attempt = &attempt{goal: order.Goal, lane: order.Lane, seed: order.Seed, budget: order.Budget, machine: m.index}
		w.attempts = append(w.attempts, j.attempt)
	case node.Fetch:
		j.left, j.holder = m.askHolders(order)
	case node.Judge:
		j.left = profile.Judge
	case node.Place, node.Assemble:
		j.left = profile.Place
	}
	m.jobs = append(m.jobs, j)
	m.pace()
}

// fate is what comes of an attempt that is left to run.
type fate struct {
	ending Ending
	takes  time.Duration
	fault  *route.Error // if it ends as Refused
}

func (m *machine) fateOf(order node.Job) fate {
	if m.w.scenario.isModel(order.Lane) {
		return m.call(order)
	} else if order.IsDeep() {
		return m.deepFate(order)
	}
	truth := m.w.pool.truths[order.Goal]
	takes := time.Duration(float64(min(truth.takes, order.Budget)) / m.speed).Round(time.Millisecond)
	switch {
	case truth.provable && truth.takes <= order.Budget:
		return fate{ending: Proved, takes: takes}
	case order.Budget < m.config.Lane.Budget:
		return fate{ending: Missed, takes: takes}
	}
	return fate{ending: Failed, takes: takes}
}

// askHolders returns how long a fetch takes, and who serves it.
func (m *machine) askHolders(order node.Job) (time.Duration, *machine) {
	net := &m.w.network
	took := time.Millisecond
	for _, key := range order.Holders {
		peer := m.dial(key)
		if peer == nil {
			took += fetchTimeout
			continue
		}
		has := peer.disk.holds(order.Source, order.Certificate)
		if !net.passes(m, peer) || !net.passes(peer, m) || peer.rogue && !has {
			took += fetchTimeout
			continue
		}
		took += net.delay() + net.delay()
		if has {
			return took, peer
		}
	}
	return took, nil
}

// pace suspends or resumes the machine's jobs, to suit its state.
func (m *machine) pace() {
	for _, j := range m.jobs {
		if run := !m.asleep && (!m.paused && !j.held || j.Kind == node.Fetch || j.cancelled); run && !j.running {
			j.resume()
		} else if !run {
			j.suspend()
		}
	}
}

func (j *job) resume() {
	w := j.m.w
	j.running, j.resumed = true, w.now
	j.stint++
	stint := j.stint
	w.after(j.left, func() {
		if j.stint == stint {
			j.finish()
		}
	})
}

func (j *job) suspend() {
	if j.running {
		j.book()
		j.running = false
		j.stint++
	}
}

// book counts the time that a running job has had so far.
func (j *job) book() {
	now := j.m.w.now
	if j.attempt != nil && now > j.resumed {
		j.attempt.stints = append(j.attempt.stints, interval{j.resumed, now})
	}
	j.left, j.resumed = j.left-(now-j.resumed), now
}

// abandon stops the job for good.
func (j *job) abandon(ending Ending) {
	j.suspend()
	if j.attempt != nil {
		j.attempt.ending, j.attempt.ended = ending, j.m.w.now
	}
}

func (m *machine) cancel(id node.JobID) {
	for _, j := range m.jobs {
		if j.ID == id && !j.cancelled {
			j.suspend()
			j.cancelled, j.left = true, min(j.left, cancelDelay)
		}
	}
	m.pace()
}

func (j *job) finish() {
	m := j.m
	m.jobs = slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j })
	var answer node.Event
	switch j.Kind {
	case node.Attempt:
		answer = j.attempted()
	case node.Fetch:
		answer = j.fetched()
	case node.Judge:
		answer = j.checked(j.Certificate, crdt.Certified, m.w.scenario.Profile.Judge)
	case node.Place:
		answer = j.checked(j.Source, crdt.Proved, m.w.scenario.Profile.Place)
	}
	for _, f := range m.w.features {
		if f.answer != nil {
			answer = f.answer(m.w, j, answer)
		}
	}
	m.step(answer)
}

func (j *job) attempted() node.Attempted {
	m, w := j.m, j.m.w
	j.suspend()
	truth := w.pool.truths[j.Goal]
	answer := node.Attempted{Job: j.ID, Result: node.Result{Spent: j.attempt.spent(w.now)}}
	switch late := j.cancelled && answer.Spent > j.fate.takes/2 && w.chance(lateResult); {
	case j.cancelled && (m.paused || m.leaving):
		j.abandon(Interrupted)
	case j.cancelled && !late:
		j.abandon(Cancelled)
	case j.fate.fault != nil:
		j.abandon(Refused)
		answer.Fault, answer.RetryAfter, answer.Lesson = j.fate.fault.Fault, j.fate.fault.RetryAfter, j.fate.fault.Error()
		if !j.cancelled {
			m.planWith(j.Lane).notBefore = w.now + answer.RetryAfter
		}
	case j.fate.ending == Refused:
		j.abandon(Refused)
		answer.Outcome = node.Unsuited
	case j.fate.ending == Proved:
		j.abandon(Proved)
		truth.found = truth.found || !j.IsDeep() // a seed whose proof is lost may never be tried again
		answer.Outcome = node.Found
		answer.SourceHash, answer.CertificateHash = w.pool.write(j.Goal, m.agent, true, true)
		m.disk.store(answer.SourceHash, answer.CertificateHash)
		m.disk.pass(j.Goal, crdt.Proved)
	default:
		j.abandon(j.fate.ending)
		answer.Outcome, answer.Lesson = node.NotFound, "no proof within the budget"
	}
	switch model := w.scenario.isModel(j.Lane); {
	case j.attempt.ending == Proved || j.attempt.ending == Failed && !model:
		w.pool.noteTried(truth)
	case j.attempt.ending == Failed:
		w.pool.progressed = w.now
	}
	return answer
}

func (j *job) fetched() node.Fetched {
	if j.cancelled || j.holder == nil || !j.holder.online() {
		return node.Fetched{Job: j.ID}
	}
	j.m.disk.store(j.Source, j.Certificate)
	j.m.traffic.In += 2 * blobBytes
	j.holder.traffic.Out += 2 * blobBytes
	return node.Fetched{Job: j.ID, OK: true, Bytes: 2 * blobBytes}
}

func (j *job) checked(blob crdt.Hash, earns crdt.Finding, took time.Duration) node.Checked {
	answer := node.Checked{Job: j.ID, Spent: took}
	switch {
	case j.cancelled:
		answer.Verdict = verify.Verdict{Outcome: verify.Undecided, Reason: "cancelled"}
	case !j.m.disk.blobs[blob]:
		answer.Verdict = verify.Verdict{Outcome: verify.Undecided, Reason: "the blob is not on disk"}
	case j.m.w.pool.proves[blob] != j.Goal:
		answer.Verdict = verify.Verdict{Outcome: verify.Reject, Reason: "it does not prove the goal"}
	default:
		answer.Verdict.Outcome = verify.Accept
		j.m.disk.passGiven(j.Goal, earns, j.Uses)
	}
	return answer
}
