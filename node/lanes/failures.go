package lanes

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/step"
)

// failureLife is how long a failure stands before its author tries again.
const failureLife = 7 * 24 * time.Hour

// failuresAt lists the failures that stand against a goal as it is now. An attempt
// that had begun before a peer's failure is no repeat of it, and goes on.
func (r *Router) failuresAt(g *goals.Goal) (failures []crdt.Entry[crdt.Failure]) {
	for failure := range crdt.About[crdt.Failure](r.store.View, g.Task) {
		beganFirst := g.Attempting && g.Claimed && g.ClaimedAt < failure.Time && failure.Author != r.env.Key
		if !beganFirst && r.stands(g, failure) {
			failures = append(failures, failure)
		}
	}
	return failures
}

// stands reports whether an attempt like the one that failed would go the same way now.
func (r *Router) stands(g *goals.Goal, failure crdt.Entry[crdt.Failure]) bool {
	body, ours := failure.Body, failure.Author == r.env.Key
	sameLemmas := body.Lemmas == g.Lemmas || body.Lemmas == (crdt.Hash{}) && !ours // a peer may not digest lemmas
	// Our own records are told by their incarnation, since our clock may have been set back.
	predatesRun := ours && failure.Incarnation != r.env.Signer.Incarnation() || !ours && failure.Time < r.env.Started
	if body.Subject != g.Subject || body.Header != g.Header || !sameLemmas || r.retry && predatesRun || r.offers.LeftVoidSketch(failure) || r.offers.LeftVoidReduction(failure) {
		return false
	}
	return !slices.ContainsFunc(body.Wants, func(task crdt.Task) bool { return r.cameAvailable(task, true) }) &&
		!slices.ContainsFunc(body.Related, func(lemma crdt.Subject) bool { return r.cameAvailable(lemma.Task, isLemma(lemma)) })
}

// isLemma reports whether a related goal can be used once it is proved. Any other must be filled first.
func isLemma(related crdt.Subject) bool { return related.Binding != crdt.Hash{} }

// cameAvailable reports whether a goal has been filled or, if that is enough, proved.
func (r *Router) cameAvailable(task crdt.Task, proofIsEnough bool) bool {
	if lemma := r.goals.ByTask[task]; lemma != nil {
		return proofIsEnough && lemma.Leader != nil
	}
	return r.goals.EverRead
}

// lacked reports whether an attempt could not use a goal as a lemma, and a later one may.
func (r *Router) lacked(attempt *jobs.Job, task crdt.Task, proofIsEnough bool) bool {
	lemma := r.goals.ByTask[task]
	return r.goals.MayName(attempt.Target, lemma) && lemma.Refutation == nil && (!proofIsEnough || lemma.Leader == nil || lemma.SolvedAfter >= attempt.ID)
}

// PublishFailure records that an attempt found no proof, with those of the lemmas that it wanted
// or found related which it could not have had. It returns the lesson as published.
func (r *Router) PublishFailure(attempt *jobs.Job, lesson string, wants []crdt.Task, related []crdt.Subject) string {
	g := attempt.Target
	failure := crdt.Failure{
		Subject: attempt.Goal, Lane: attempt.Lane, Budget: attempt.Budget, Header: attempt.Header, Lemmas: attempt.Lemmas,
		Lesson: step.Clip(r.keepAdviceIf(lesson, func(lemma *goals.Goal) bool { return r.goals.MayName(g, lemma) })),
	}
	for _, task := range wants {
		if r.lacked(attempt, task, true) && len(failure.Wants) < crdt.MaxUses {
			failure.Wants = append(failure.Wants, task)
		}
	}
	for _, lemma := range related {
		if r.lacked(attempt, lemma.Task, isLemma(lemma)) && !slices.Contains(failure.Wants, lemma.Task) && len(failure.Wants)+len(failure.Related) < crdt.MaxUses {
			failure.Related = append(failure.Related, lemma)
		}
	}
	r.store.PublishAbout(g, failure, r.env.Now.Add(failureLife))
	return failure.Lesson
}

// TellNoProof tells the user that an attempt found nothing. It calls the goal failed only if no other lane of ours will try it.
func (r *Router) TellNoProof(attempt *jobs.Job, lesson string) {
	g, kind := attempt.Target, step.NoticeFailed
	g.Tried = true
	if next, _ := r.choose(g, r.candidatesFor(g)); next != nil && next != r.lanes.Of(attempt.Route) {
		kind = step.NoticeEscalated
	}
	r.goals.Notify(kind, g.Task, attempt.Lane, lesson)
}

// lessonsOf lists what failed attempts have said, newest first. Peers' lessons come
// after ours, so that no flood of them pushes ours out.
func (r *Router) lessonsOf(failures []crdt.Entry[crdt.Failure]) []step.Lesson {
	const most = 8
	var ours, theirs []step.Lesson
	for _, failure := range slices.Backward(failures) {
		switch lesson := (step.Lesson{Lane: failure.Body.Lane, Text: r.LessonToShow(failure.Body.Lesson), Ours: failure.Author == r.env.Key}); {
		case lesson.Text == "":
		case lesson.Ours:
			ours = append(ours, lesson)
		case !slices.Contains(theirs, lesson):
			theirs = append(theirs, lesson)
		}
	}
	all := append(ours, theirs...)
	return all[:min(len(all), most)]
}

// AdviceFormat is how a lesson ends when it names an open goal as a lemma. Stored records have these words.
const AdviceFormat = "; %s, which is still open, would help"

var advice = regexp.MustCompile(fmt.Sprintf(AdviceFormat, "([^;]+)") + "$")

// keepAdviceIf drops from a lesson the advice to prove a lemma, unless that is an open goal which passes the test.
func (r *Router) keepAdviceIf(lesson string, test func(lemma *goals.Goal) bool) string {
	match := advice.FindStringSubmatchIndex(lesson)
	if match == nil {
		return lesson
	}
	if lemma := r.goals.ByTask[crdt.Task(lesson[match[2]:match[3]])]; lemma != nil && lemma.Refutation == nil && lemma.Leader == nil && test(lemma) {
		return lesson
	}
	return lesson[:match[0]]
}

// LessonToShow drops advice about a lemma that is about to be tried, since it may prove false.
func (r *Router) LessonToShow(lesson string) string {
	return r.keepAdviceIf(lesson, func(lemma *goals.Goal) bool { return !lemma.InProgress() })
}
