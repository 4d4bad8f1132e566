package simnet

import (
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// logic is the truth about false goals, sketches and lemmas, which no node knows.
type logic struct {
	false    map[crdt.Subject]bool
	plans    map[crdt.Subject][]*sketch    // what attempts at a goal come up with, in turn
	lemmas   map[crdt.Subject]*goal        // without which a goal cannot be proved
	reduces  map[crdt.Subject]crdt.Subject // the statement of that lemma from which attempts prove it while it is open
	sketches map[crdt.Hash]*sketch         // the sound ones
	refutes  map[crdt.Hash]crdt.Subject    // the goal that a good blob refutes
	stalled  map[crdt.Subject]bool         // a rogue has split it to no purpose
}

func logicOf(w *world) *logic {
	l := part[logic](w)
	if l.false == nil {
		*l = logic{
			false: map[crdt.Subject]bool{}, plans: map[crdt.Subject][]*sketch{}, lemmas: map[crdt.Subject]*goal{},
			sketches: map[crdt.Hash]*sketch{}, refutes: map[crdt.Hash]crdt.Subject{}, stalled: map[crdt.Subject]bool{},
			reduces: map[crdt.Subject]crdt.Subject{},
		}
	}
	return l
}

type sketch struct {
	goal     crdt.Subject
	blob     crdt.Hash
	parts    []crdt.Part
	solvable bool
}

// The kinds of part. A deep one has no proof but by a split into two easy ones.
var partKinds = []string{"easy", "hard", "false", "deep"}

// draft makes a sound sketch, and the truth about its parts.
func (l *logic) draft(w *world, goal crdt.Subject, kinds ...string) *sketch {
	s := &sketch{goal: goal, blob: crdt.Sum(fmt.Append(nil, "sketch", goal, len(l.sketches))), solvable: true}
	l.sketches[s.blob] = s
	for i, kind := range kinds {
		subject := crdt.Subject{Task: crdt.Task(fmt.Sprintf("%s-s%d", goal.Task, i+1)), Binding: crdt.Sum(fmt.Append(nil, s.blob, i))}
		s.parts = append(s.parts, crdt.Part{Subject: subject, Statement: kind})
		w.pool.truths[subject] = &truth{provable: kind == "easy", takes: w.scenario.Profile.Median}
		l.false[subject] = kind == "false"
		s.solvable = s.solvable && (kind == "easy" || kind == "deep")
		if kind == "deep" {
			l.plans[subject] = []*sketch{l.draft(w, subject, "easy", "easy")}
		}
	}
	return s
}

// negation is what disk.passed holds a refutation under.
func negation(goal crdt.Subject) crdt.Subject {
	return crdt.Subject{Task: goal.Task, Binding: crdt.Sum(append(goal.Binding[:], '!'))}
}

func (m *machine) hasRefuted(goal crdt.Subject) bool {
	return m.disk.passed[negation(goal).Binding].Accepted()
}

func splitFeature() feature {
	unprovable := func(w *world, index int) (*logic, crdt.Subject) {
		subject := w.pool.goals[index].Subject
		w.pool.truths[subject].provable = false
		return logicOf(w), subject
	}
	return feature{
		verbs: []verb{
			{"false GOAL", func(ws *words) func(*world) {
				index := ws.goal()
				return func(w *world) {
					l, subject := unprovable(w, index)
					l.false[subject] = true
				}
			}},
			{"split GOAL easy|hard|false|deep...", func(ws *words) func(*world) {
				index, kinds := ws.goal(), []string{ws.oneOf(partKinds...)}
				for ws.more() && len(kinds) < crdt.MaxParts {
					kinds = append(kinds, ws.oneOf(partKinds...))
				}
				return func(w *world) {
					l, subject := unprovable(w, index)
					l.plans[subject] = append(l.plans[subject], l.draft(w, subject, kinds...))
				}
			}},
			{"needs GOAL GOAL", func(ws *words) func(*world) {
				index, lemma := ws.goal(), ws.goal()
				return func(w *world) {
					l, subject := unprovable(w, index)
					l.lemmas[subject] = w.pool.goals[lemma]
				}
			}},
			{"reduces GOAL GOAL", func(ws *words) func(*world) {
				index, lemma := ws.goal(), ws.goal()
				return func(w *world) {
					l, subject := unprovable(w, index)
					l.lemmas[subject], l.reduces[subject] = w.pool.goals[lemma], w.pool.goals[lemma].Subject
				}
			}},
			lieVerb(),
		},
		checks: []check{counted("tries GOAL", func(ws *words) func(*world) int {
			task := ws.task()
			return func(w *world) int { return w.triesAt(task) }
		})},
		mix: mixSplits,
		configure: func(w *world, _ *machine, config *node.Config) {
			config.Lane.Splits = config.Lane.Splits || len(logicOf(w).plans) > 0
		},
		answer: func(w *world, j *job, answer node.Event) node.Event { return logicOf(w).amend(j, answer) },
		stepped: func(w *world, m *machine, _ []node.Event, effects *node.Effects) {
			if err := logicOf(w).audit(m, effects); err != nil {
				w.violate("prerequisites", m, "%v", err)
			}
		},
		settled: func(w *world) error { return logicOf(w).pending(w) },
	}
}

// triesAt counts the attempts at a goal and its parts that ran their course.
func (w *world) triesAt(task crdt.Task) (count int) {
	for _, a := range w.attempts {
		if rootTask(a.goal.Task) == task && (a.ending == Proved || a.ending == Failed) {
			count++
		}
	}
	return count
}

// amend gives a job the answer that Lean would, where that is more than a plain proof or none.
func (l *logic) amend(j *job, answer node.Event) node.Event {
	switch ended := answer.(type) {
	case node.Attempted:
		if ended.Outcome == node.Found || j.attempt.ending == Failed {
			return l.attempted(j, ended)
		}
	case node.Checked:
		if j.Of != crdt.KindCandidate && ended.Verdict.Outcome != verify.Undecided {
			return l.checked(j, ended)
		}
	case nil:
		return l.assembled(j)
	}
	return answer
}

func (l *logic) attempted(j *job, ended node.Attempted) node.Attempted {
	m, lemma := j.m, l.lemmas[j.Goal]
	switch {
	case l.false[j.Goal]: // whatever a model may have drawn
		m.w.pool.truths[j.Goal].found = false
		m.w.pool.noteTried(m.w.pool.truths[j.Goal])
		blob := crdt.Sum(fmt.Append(nil, "refutation", m.agent, j.Goal))
		l.refutes[blob], j.attempt.instead = j.Goal, "refuted it"
		m.disk.store(blob, blob)
		m.disk.pass(negation(j.Goal), crdt.Proved)
		ended.Outcome, ended.SourceHash, ended.CertificateHash, ended.Kind = node.Found, blob, blob, node.ResultRefutation
	case ended.Outcome == node.Found:
	case lemma != nil:
		switch known := m.belief.goals[lemma.Task]; {
		case known == nil: // it has merged
			return j.prove(ended)
		case m.node.MayUse(j.Goal.Task, known.Subject):
			ended.Uses = []crdt.Subject{known.Subject}
			return j.prove(ended)
		case l.reduces[j.Goal] == known.Subject && !j.Pass && m.node.MayAssume(j.Goal.Task, known.Subject):
			return j.reduce(ended, known.Subject)
		}
		ended.Wants = []crdt.Task{lemma.Task}
	case j.MaySplit:
		for _, s := range l.plans[j.Goal] {
			if !slices.ContainsFunc(s.parts, func(p crdt.Part) bool { return m.hasRefuted(p.Subject) }) {
				m.disk.store(s.blob, s.blob)
				j.attempt.instead = "split it"
				ended.SourceHash, ended.Kind, ended.Parts = s.blob, node.ResultSketch, s.parts
				break
			}
		}
	}
	return ended
}

func (j *job) prove(ended node.Attempted) node.Attempted {
	if _, earlier := j.m.w.pool.derived[j.Goal]; !earlier {
		j.m.w.pool.derived[j.Goal] = j.m.w.now
	}
	if j.attempt != nil {
		j.attempt.ending = Proved
	}
	ended.Outcome = node.Found
	ended.SourceHash, ended.CertificateHash = j.m.w.pool.write(j.Goal, j.m.agent, true, true)
	j.m.disk.store(ended.SourceHash, ended.CertificateHash)
	j.m.disk.pass(j.Goal, crdt.Proved)
	return ended
}

func (l *logic) checked(j *job, ended node.Checked) node.Checked {
	switch s := l.sketches[j.Source]; {
	case j.Of == crdt.KindRefutation && l.refutes[j.Certificate] == j.Goal:
		j.m.disk.pass(negation(j.Goal), crdt.Proved)
	case j.Of.IsSketch() && s != nil && s.goal == j.Goal:
		ended.Parts = s.parts
	default:
		ended.Verdict = verify.Verdict{Outcome: verify.Reject, Reason: "it does not hold"}
		return ended
	}
	ended.Verdict = verify.Verdict{Outcome: verify.Accept}
	return ended
}

func (l *logic) assembled(j *job) node.Assembled {
	ended := node.Attempted{Job: j.ID}
	if j.cancelled {
		return node.Assembled(ended)
	}
	fits := func(p crdt.Part, proof node.SourceRef) bool {
		return j.m.w.pool.proves[proof.Source] == p.Subject && j.m.disk.blobs[proof.Source]
	}
	if !slices.EqualFunc(l.sketches[j.Source].parts, j.Parts, fits) {
		j.m.w.violate("prerequisites", j.m, "it assembled %s from proofs that are not its parts'", j.Goal.Task)
	}
	return node.Assembled(j.prove(ended))
}
