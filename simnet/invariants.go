package simnet

import (
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

// Violation is a broken invariant, or an expectation that was not met.
type Violation struct {
	Invariant string
	At        time.Duration
	Node      string // empty if it concerns the whole mesh
	Detail    string
}

func (v Violation) String() string {
	who := ""
	if v.Node != "" {
		who = " on " + v.Node
	}
	return fmt.Sprintf("%s, at %s%s: %s", v.Invariant, usertext.Duration(v.At), who, v.Detail)
}

// belief is what one process has been told and has said. It is kept apart from
// the node, so that the invariants never rest on the node's own account.
type belief struct {
	goals   map[crdt.Task]*node.Goal // those that are open
	files   map[string][]node.Goal
	workers int
	claimed crdt.Epoch // of its last claim
	ticked  time.Duration
	ticks   int // at that instant
}

// subject returns an open goal's statement, and zero for any other task.
func (b *belief) subject(task crdt.Task) crdt.Subject {
	if g := b.goals[task]; g != nil {
		return g.Subject
	}
	return crdt.Subject{}
}

// learn follows the events, and reports whether the pool may have changed.
func (b *belief) learn(m *machine, events []node.Event) (changed bool) {
	if b.goals == nil {
		b.goals, b.files, b.workers = map[crdt.Task]*node.Goal{}, map[string][]node.Goal{}, m.config.Workers
	}
	for _, event := range events {
		switch e := event.(type) {
		case node.FileRead:
			for _, g := range b.files[e.Path] {
				delete(b.goals, g.Task)
			}
			for i, g := range e.Goals {
				b.goals[g.Task] = &e.Goals[i]
			}
			b.files[e.Path], changed = e.Goals, true
		case node.GoalsMerged:
			for _, task := range e.Tasks {
				delete(b.goals, task)
			}
			changed = true
		case node.Limited:
			b.workers = e.Workers
		}
	}
	return changed
}

// invariantFeature checks every step of every honest node.
func invariantFeature() feature {
	return feature{stepped: func(w *world, m *machine, events []node.Event, effects *node.Effects) {
		changed := m.belief.learn(m, events)
		report := func(invariant string, err error) {
			if err != nil {
				w.violate(invariant, m, "%v", err)
			}
		}
		report("sound", checkSound(m, effects))
		report("sound", checkEarned(m, effects))
		report("fenced", checkFenced(m, events, effects, changed))
		report("durable", checkDurable(m, effects))
		report("epochs", checkEpochs(m, effects))
		report("workers", checkWorkers(m, effects))
		report("rests", checkRests(m, effects))
	}}
}

// checkSound holds a node to its own judge: nothing passes that it did not
// check, and nothing good is marked wrong.
func checkSound(m *machine, effects *node.Effects) error {
	for _, verdict := range effects.Write.Verdicts {
		record := m.disk.records[verdict.Candidate]
		if record == nil || record.Kind != crdt.KindCandidate { // splits_audit.go has the others
			continue
		}
		c, _ := record.Body.(crdt.Candidate)
		certificate, source := m.w.pool.proves[c.Certificate] == c.Subject, m.w.pool.proves[c.Source] == c.Subject
		switch finding := verdict.Finding; {
		case finding.Accepted() && !certificate, finding == crdt.Proved && !source:
			return fmt.Errorf("it accepted a false proof of %s", c.Subject.Task)
		case finding.Accepted() && len(verdict.Assumed) == 0 && m.disk.passed[c.Subject.Binding] < finding:
			return fmt.Errorf("it accepted a proof of %s without checking it", c.Subject.Task)
		case finding == crdt.BadCertificate && certificate, finding == crdt.BadSource && source:
			return fmt.Errorf("it rejected a good proof of %s", c.Subject.Task)
		}
	}
	return nil
}

// checkEarned looks at each goal that the step has news of: none may count as
// proved, or be announced so, before this machine has checked a proof of it.
func checkEarned(m *machine, effects *node.Effects) error {
	unchecked := func(task crdt.Task) bool {
		goal, open := m.belief.goals[task]
		return open && !m.disk.passed[goal.Binding].Accepted()
	}
	for _, notice := range effects.Notices {
		if (notice.Event == node.NoticeProved || notice.Event == node.NoticeAccepted) && unchecked(notice.Goal) {
			return fmt.Errorf("it announced a proof of %s that it has not checked", notice.Goal)
		}
	}
	for _, record := range effects.Write.Records {
		if !record.Durable() {
			continue
		}
		for _, task := range record.Tasks() {
			if !unchecked(task) {
				continue
			}
			if story, _ := m.node.Story(task); story.State == node.Certified || story.State == node.Proved {
				return fmt.Errorf("it counts %s as %s on the word of a %v", task, story.State, record.Kind)
			}
		}
	}
	return nil
}

// checkFenced stops work on a goal that has merged or changed.
func checkFenced(m *machine, events []node.Event, effects *node.Effects, poolChanged bool) error {
	stale := func(j node.Job) bool { return j.Kind == node.Attempt && m.belief.subject(rootOf(j).Task) != rootOf(j) }
	if i := slices.IndexFunc(effects.Start, stale); i >= 0 {
		return fmt.Errorf("it started on %s, which has merged or changed", effects.Start[i].Goal.Task)
	}
	for _, j := range m.jobs {
		if poolChanged && stale(j.Job) && !j.cancelled && !slices.Contains(effects.Cancel, j.ID) {
			return fmt.Errorf("it goes on with %s, which has merged or changed", j.Goal.Task)
		}
	}
	for _, notice := range effects.Notices {
		if _, open := m.belief.goals[rootTask(notice.Goal)]; notice.Event == node.NoticeProved && !open && len(events) == 1 {
			return fmt.Errorf("it took a late result for the proof of %s, which has merged", notice.Goal)
		}
	}
	return nil
}

// checkDurable requires that what a node says can be read by its peers, and
// that what it has accepted or acknowledged is on its disk.
func checkDurable(m *machine, effects *node.Effects) error {
	for _, r := range effects.Publish {
		if m.w.network.open(r.Bytes()) == nil {
			_, err := crdt.Open(r.Bytes())
			return fmt.Errorf("it published a record that no peer will take: %w", err)
		}
		if r.Durable() && m.disk.records[r.ID] == nil && !slices.Contains(effects.Write.Drop, r.ID) {
			return fmt.Errorf("it published a %v that is not on its disk", r.Kind)
		}
	}
	for _, verdict := range effects.Write.Verdicts {
		if r := m.disk.records[verdict.Candidate]; r != nil && verdict.Finding.Accepted() {
			if c, _ := r.Offer(); !m.disk.holds(c.Source, c.Certificate) {
				return fmt.Errorf("it accepted a proof of %s without storing its blobs", c.Subject.Task)
			}
		}
	}
	return nil
}

func checkEpochs(m *machine, effects *node.Effects) error {
	for _, r := range effects.Publish {
		if claim, ok := r.Body.(crdt.Claim); ok && r.Author == m.key {
			if claim.Epoch <= m.belief.claimed {
				return fmt.Errorf("its claim of epoch %d follows one of epoch %d", claim.Epoch, m.belief.claimed)
			}
			m.belief.claimed = claim.Epoch
		}
	}
	return nil
}

// checkWorkers holds a node to its donor's cap.
func checkWorkers(m *machine, effects *node.Effects) error {
	if !slices.ContainsFunc(effects.Start, m.takesWorker) {
		return nil
	}
	if busy := countJobs(effects.Start, m.jobs, m.takesWorker); busy > m.belief.workers {
		return fmt.Errorf("it runs %d jobs on %d workers", busy, m.belief.workers)
	}
	return nil
}

// takesWorker leaves out deep attempts, which checkSpare holds to the workers that are left.
func (m *machine) takesWorker(j node.Job) bool {
	return j.Kind != node.Fetch && !m.w.scenario.isModel(j.Lane) && !j.IsDeep()
}

// countJobs counts the jobs of a kind among those that start and those that run.
func countJobs(starting []node.Job, running []*job, counts func(node.Job) bool) (count int) {
	for _, order := range starting {
		if counts(order) {
			count++
		}
	}
	for _, j := range running {
		if counts(j.Job) {
			count++
		}
	}
	return count
}

// checkRests catches a node that spins.
func checkRests(m *machine, effects *node.Effects) error {
	const tolerated = 100
	b := &m.belief
	if effects.Wake == 0 || effects.Wake > m.clock() {
		return nil
	}
	if b.ticked != m.w.now {
		b.ticked, b.ticks = m.w.now, 0
	}
	b.ticks++
	if b.ticks > tolerated {
		return fmt.Errorf("it asked %d times to be woken at once", b.ticks)
	}
	return nil
}
