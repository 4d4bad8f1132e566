package node

import (
	"regexp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// This file says how long a failure stands, and what a failed attempt waits for.

// stands reports whether an attempt like the one that failed would go the same way now.
func (n *Node) stands(g *goal, failure crdt.Entry[crdt.Failure]) bool {
	body, ours := failure.Body, failure.Author == n.self.key
	// A peer that does not digest lemmas is taken at its word, for as long as our patience lasts.
	sameLemmas := body.Lemmas == g.Lemmas || body.Lemmas == (crdt.Hash{}) && !ours
	switch {
	case body.Subject != g.Subject || body.Header != g.Header || !sameLemmas:
		return false
	case n.config.Retry && n.predatesRun(failure.Record):
		return false
	case n.leftVoidSketch(failure):
		return false
	}
	return !slices.ContainsFunc(body.Wants, func(task crdt.Task) bool { return n.cameAvailable(g, task, true) }) &&
		!slices.ContainsFunc(body.Related, func(lemma crdt.Subject) bool { return n.cameAvailable(g, lemma.Task, isUsable(lemma)) })
}

// predatesRun tells our own records by their incarnation, since our clock may have been set back.
func (n *Node) predatesRun(record *crdt.Record) bool {
	if record.Author == n.self.key {
		return record.Incarnation != n.config.Signer.Incarnation()
	}
	return record.Time < n.started
}

// isUsable reports whether a related goal serves as a lemma once it is proved. Any other must be filled first.
func isUsable(lemma crdt.Subject) bool { return lemma.Binding != crdt.Hash{} }

// cameAvailable reports whether a goal that g waited for has been filled or, if that is enough, proved.
func (n *Node) cameAvailable(g *goal, task crdt.Task, proofIsEnough bool) bool {
	if lemma := n.goals.byTask[task]; lemma != nil {
		return proofIsEnough && lemma.leader != nil
	}
	return n.poolKnown(g)
}

// lacked reports whether an attempt could not use a goal as a lemma, and a later one may.
func (n *Node) lacked(attempt *job, task crdt.Task, proofIsEnough bool) bool {
	lemma := n.goals.byTask[task]
	if !n.mayName(attempt.goal, lemma) || lemma.refutation != nil {
		return false
	}
	return !proofIsEnough || lemma.leader == nil || lemma.solvedAfter >= attempt.ID
}

// wanted returns those of a failed attempt's wishes that it could not have had.
func (n *Node) wanted(attempt *job, wishes []crdt.Task) (wants []crdt.Task) {
	for _, task := range wishes {
		if n.lacked(attempt, task, true) && len(wants) < crdt.MaxUses {
			wants = append(wants, task)
		}
	}
	return wants
}

// related is wanted for the goals that merely bear on the attempt's. They get the room that wants leave in a record.
func (n *Node) related(attempt *job, wants []crdt.Task, goals []crdt.Subject) (related []crdt.Subject) {
	for _, lemma := range goals {
		if n.lacked(attempt, lemma.Task, isUsable(lemma)) && !slices.Contains(wants, lemma.Task) && len(wants)+len(related) < crdt.MaxUses {
			related = append(related, lemma)
		}
	}
	return related
}

// advice is how the tactic lane ends a lesson that names a lemma. Stored records have it in these words.
var advice = regexp.MustCompile(`; ([^;]+), which is still open, would help$`)

// keepAdviceIf drops from a lesson the advice to prove a lemma, unless that is an open goal which passes the test.
func (n *Node) keepAdviceIf(lesson string, test func(lemma *goal) bool) string {
	match := advice.FindStringSubmatchIndex(lesson)
	if match == nil {
		return lesson
	}
	lemma := n.goals.byTask[crdt.Task(lesson[match[2]:match[3]])]
	if lemma != nil && lemma.refutation == nil && lemma.leader == nil && test(lemma) {
		return lesson
	}
	return lesson[:match[0]]
}

// lessonToPublish names no lemma that is secret from those who may hear of g.
func (n *Node) lessonToPublish(g *goal, lesson string) string {
	return clip(n.keepAdviceIf(lesson, func(lemma *goal) bool { return n.mayName(g, lemma) }))
}

// lessonToShow names no lemma that is about to be tried, since it may prove false.
func (n *Node) lessonToShow(lesson string) string {
	return n.keepAdviceIf(lesson, func(lemma *goal) bool { return !slices.Contains([]hold{free, offered, peerClaimed}, lemma.hold) })
}
