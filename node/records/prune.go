package records

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/step"
)

// retention is how long durable records outlast their goal.
const retention = 28 * 24 * time.Hour

// Prune stops sharing outdated records, and drops them once their goal has been gone
// for weeks, but for our own unmerged proofs. It runs on the hour, so that nodes agree.
func (s *Store) Prune() {
	if !s.goals.Read || !s.env.Await(s.nextPrune) {
		return
	}
	s.nextPrune = s.lastHour().Add(time.Hour)
	s.env.WakeAt(s.nextPrune)
	tasks := slices.AppendSeq(slices.AppendSeq(s.View.Tasks(), maps.Keys(s.absentSince)), maps.Keys(s.goals.Merged))
	slices.Sort(tasks)
	var dropped []*crdt.Record
	var forgotten []crdt.Task
	for _, task := range slices.Compact(tasks) {
		records := s.View.Records(task)
		if s.goals.Nearest(task) != nil || !s.goals.Merged[task] && !slices.ContainsFunc(records, (*crdt.Record).Durable) {
			s.setAbsence(task, step.Never)
			continue
		}
		s.setAbsence(task, cmp.Or(s.absentSince[task], s.env.Now))
		longGone := s.absentSince[task].Add(retention) <= s.env.Now
		for _, record := range records {
			switch {
			case !s.Outdated(record):
			case longGone && !s.keptForUser(record):
				dropped = append(dropped, record)
			case s.Shared.Get(record.ID) != nil:
				s.Withheld.Add(s.Shared.Remove(record.ID)) // its goal may only be on another branch
			}
		}
		if longGone {
			forgotten = append(forgotten, task)
		}
	}
	for _, task := range forgotten { // only now, since their parts come after them
		delete(s.goals.Merged, task)
	}
	s.drop(dropped...)
}

func (s *Store) lastHour() crdt.Time { return crdt.At(s.env.Now.Std().Truncate(time.Hour)) }

func (s *Store) setAbsence(task crdt.Task, since crdt.Time) {
	if s.absentSince[task] == since {
		return
	}
	s.env.Out.Write.Absences = append(s.env.Out.Write.Absences, crdt.Absence{Task: task, Since: since})
	s.absentSince[task] = since
	if since == step.Never {
		delete(s.absentSince, task)
	}
}

// Outdated reports whether a record is weeks old and about no goal of ours. That
// depends on nothing but the goals and the hour, so all nodes stop sharing it
// together, and none takes it back from a peer that lags.
func (s *Store) Outdated(record *crdt.Record) bool {
	if !s.goals.Read || !record.Durable() || record.Time.Add(retention) > s.lastHour() {
		return false
	}
	tasks := record.Tasks()
	return len(tasks) == 1 && s.goals.Nearest(tasks[0]) == nil
}

// Forget drops the durable records of those tasks that are no longer goals.
func (s *Store) Forget(tasks []crdt.Task) {
	var dropped []*crdt.Record
	for _, task := range tasks {
		if s.goals.Nearest(task) == nil {
			dropped = append(dropped, slices.DeleteFunc(s.View.Records(task), func(record *crdt.Record) bool { return !record.Durable() })...)
		}
	}
	s.drop(dropped...)
}

// Leftovers returns the tasks that are no longer goals, and whose results are kept until the user removes them.
func (s *Store) Leftovers() []crdt.Task {
	return slices.DeleteFunc(s.View.Tasks(), func(task crdt.Task) bool {
		return s.goals.Nearest(task) != nil || !slices.ContainsFunc(s.View.Records(task), s.keptForUser)
	})
}

// keptForUser reports whether a record is an offer of our own, for a goal that upstream has not merged.
func (s *Store) keptForUser(record *crdt.Record) bool {
	offer, isOffer := record.Offer()
	if !isOffer || !s.own.Wrote(record) {
		return false
	}
	for task, more := offer.Subject.Task, true; more; task, more = task.Whole() {
		if s.goals.Merged[task] {
			return false
		}
	}
	return true
}
