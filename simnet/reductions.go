package simnet

import (
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// implication is a proof that a machine has checked with lemmas taken as given.
type implication struct {
	goal    crdt.Subject
	lemmas  []crdt.Subject
	finding crdt.Finding
}

// passGiven notes a check that took lemmas as given. The goal passes once they all have.
func (d *disk) passGiven(goal crdt.Subject, finding crdt.Finding, lemmas []crdt.Subject) {
	checked := implication{goal, lemmas, finding}
	if d.hasLemmas(checked) {
		d.pass(goal, finding)
	} else {
		d.implied = append(d.implied, checked)
	}
}

// hasLemmas reports whether each lemma has passed, or has no binding because upstream has proved it.
func (d *disk) hasLemmas(i implication) bool {
	return !slices.ContainsFunc(i.lemmas, func(lemma crdt.Subject) bool {
		return lemma.Binding != crdt.Hash{} && !d.passed[lemma.Binding].Accepted()
	})
}

// reduce answers an attempt with a proof from an open lemma.
func (j *job) reduce(ended node.Attempted, lemma crdt.Subject) node.Attempted {
	m := j.m
	j.attempt.instead = "reduced it"
	ended.Kind, ended.Uses = node.ResultReduction, []crdt.Subject{lemma}
	ended.SourceHash, ended.CertificateHash = m.w.pool.write(j.Goal, m.agent+" from a lemma", true, true)
	m.disk.store(ended.SourceHash, ended.CertificateHash)
	m.disk.passGiven(j.Goal, crdt.Proved, ended.Uses)
	return ended
}

// auditReduced checks a goal that the node calls reduced: its own judge has passed the
// proof, from the lemmas as they are stated now, and it knows none of them to be false.
func auditReduced(m *machine, g *goal) error {
	story, _ := m.node.Story(g.Task)
	if story.State != node.Reduced {
		return nil
	}
	if len(story.RestsOn) == 0 {
		return fmt.Errorf("it calls %s reduced, and names no lemma", g.Task)
	}
	for _, task := range story.RestsOn {
		fits := func(i implication) bool {
			return i.goal == m.belief.subject(g.Task) && i.finding == crdt.Proved && slices.Contains(i.lemmas, m.belief.subject(task))
		}
		lemma, _ := m.node.Story(task)
		switch {
		case lemma.State == node.Refuted:
			return fmt.Errorf("it rests %s on %s, which it knows to be false", g.Task, task)
		case slices.Contains(lemma.RestsOn, g.Task):
			return fmt.Errorf("it rests %s and %s on each other", g.Task, task)
		case !slices.ContainsFunc(m.disk.implied, fits) && !m.disk.passed[story.Binding].Accepted():
			return fmt.Errorf("it calls %s reduced to %s, without having checked that as they now stand", g.Task, task)
		}
	}
	return nil
}

// shouldBeReduced reports whether a goal that is not proved has a reduction that must stand in the end.
func (l *logic) shouldBeReduced(g *goal) bool {
	lemma := l.lemmas[g.Subject]
	return lemma != nil && l.reduces[g.Subject] == lemma.Subject && !l.false[lemma.Subject] && !l.needs(lemma, g, len(l.lemmas))
}

// needs reports whether a chain of at most so many lemmas leads from one goal to another.
func (l *logic) needs(from, to *goal, most int) bool {
	return from == to || from != nil && most > 0 && l.needs(l.lemmas[from.Subject], to, most-1)
}
