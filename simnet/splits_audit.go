package simnet

import (
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// audit checks one step against the truth about refutations, sketches and lemmas.
func (l *logic) audit(m *machine, effects *node.Effects) error {
	for _, verdict := range effects.Write.Verdicts {
		if err := l.auditVerdict(m, verdict); err != nil {
			return err
		}
	}
	for _, order := range effects.Start {
		if err := l.auditJob(m, order); err != nil {
			return err
		}
	}
	for _, notice := range effects.Notices {
		if g := m.belief.goals[notice.Goal]; notice.Event == node.NoticeRefuted && g != nil && !l.false[g.Subject] {
			return fmt.Errorf("it calls %s false", notice.Goal)
		}
	}
	if len(l.lemmas) == 0 {
		return nil
	}
	leaders := m.leaders()
	for _, g := range m.w.pool.goals {
		if l.lemmas[g.Subject] != nil {
			if err := auditReduced(m, g); err != nil {
				return err
			}
		}
		if _, earlier := m.w.pool.derived[g.Subject]; !earlier && leaders[g.Task].Subject == g.Subject && len(leaders[g.Task].Uses) > 0 {
			m.w.pool.derived[g.Subject] = m.w.now
		}
		for _, lean := range leaders[g.Task].Uses {
			if m.belief.goals[lean.Task] != nil && leaders[lean.Task].Subject != lean {
				return fmt.Errorf("it counts %s as proved by %s, which is not", g.Task, lean.Task)
			}
		}
	}
	return nil
}

func (l *logic) auditVerdict(m *machine, verdict crdt.Verdict) error {
	record := m.disk.records[verdict.Candidate]
	if record == nil || record.Kind == crdt.KindCandidate || verdict.Finding == crdt.Unchecked {
		return nil
	}
	offer, _ := record.Offer()
	holds := l.refutes[offer.Certificate] == offer.Subject && m.hasRefuted(offer.Subject)
	if s := l.sketches[offer.Source]; record.Kind.IsSketch() {
		holds = s != nil && s.goal == offer.Subject
	}
	if holds != verdict.Finding.Accepted() {
		return fmt.Errorf("it misjudged a %v of %s", record.Kind, offer.Subject.Task)
	}
	return nil
}

func (l *logic) auditJob(m *machine, order node.Job) error {
	for _, lean := range order.Uses {
		if order.Of != crdt.KindCandidate && lean.Binding != (crdt.Hash{}) && !m.disk.passed[lean.Binding].Accepted() {
			return fmt.Errorf("it takes %s as given, without having judged a proof of it", lean.Task)
		}
	}
	if len(order.Ancestry) > crdt.MaxDepth {
		return fmt.Errorf("%s is too deep", order.Goal.Task)
	}
	if order.Kind != node.Attempt || !l.false[order.Goal] {
		return nil
	}
	context := m.belief.goals[rootOf(order).Task].Context
	for id, verdict := range m.disk.verdicts {
		refutation, ok := m.disk.records[id].Body.(crdt.Refutation)
		if ok && refutation.Offer.Subject == order.Goal && !refutation.Offer.Late && verdict.Finding.Accepted() && verdict.Context == context {
			return fmt.Errorf("it tries %s, which it knows to be false", order.Goal.Task)
		}
	}
	return nil
}

// rootOf returns the goal of the pool that a job is for.
func rootOf(order node.Job) crdt.Subject {
	if len(order.Ancestry) > 0 {
		return order.Ancestry[0].Goal
	}
	return order.Goal
}

func rootTask(task crdt.Task) crdt.Task {
	if whole, isPart := task.Whole(); isPart {
		return rootTask(whole)
	}
	return task
}

// pending says what has yet to come of the false goals, sketches and lemmas.
func (l *logic) pending(w *world) error {
	provers := w.provers()
	if len(l.false)+len(l.plans)+len(l.lemmas) == 0 || w.baseline() {
		return nil
	}
	for _, m := range provers {
		leaders := m.leaders()
		proved := func(g *goal) bool { return g.merged || leaders[g.Task].Subject == g.Subject }
		for _, g := range w.pool.goals {
			story, _ := m.node.Story(g.Task)
			first, _ := provers[0].node.Story(g.Task)
			switch lemma, plan := l.lemmas[g.Subject], l.plans[g.Subject]; {
			case proved(g):
			case story.Sketch != first.Sketch:
				return fmt.Errorf("%s and %s split %s differently", provers[0].name, m.name, g.Task)
			case l.false[g.Subject] && story.State != node.Refuted:
				return fmt.Errorf("%s has not refuted %s", m.name, g.Task)
			case lemma != nil && proved(lemma):
				return fmt.Errorf("%s holds no proof of %s, though its lemma is proved", m.name, g.Task)
			case l.shouldBeReduced(g) && story.State != node.Reduced:
				return fmt.Errorf("%s has not reduced %s", m.name, g.Task)
			case l.leadsToProof(plan) && !l.stalled[g.Subject]:
				return fmt.Errorf("%s has not put %s together", m.name, g.Task)
			}
		}
	}
	return nil
}

// leadsToProof reports whether the first sketch without a false part can be solved.
func (l *logic) leadsToProof(plan []*sketch) bool {
	at := slices.IndexFunc(plan, func(s *sketch) bool {
		return !slices.ContainsFunc(s.parts, func(p crdt.Part) bool { return l.false[p.Subject] })
	})
	return at >= 0 && plan[at].solvable
}
