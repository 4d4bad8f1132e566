package deep

import (
	"iter"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
)

const (
	// A goal is given up after maxAttempts, or after maxFutile in which the search soon had nothing left to try.
	maxAttempts, maxFutile = 24, 2
	// futileShare is the part of its budget that a futile attempt takes at most.
	futileShare = 20
)

// Budget returns that of a seed: 3 ordinary budgets for the first, which doubles up to 48.
func Budget(ordinary time.Duration, seed crdt.Seed) time.Duration {
	return 3 * ordinary << min(seed-1, 4)
}

func (p *Planner) budgetOf(seed crdt.Seed) time.Duration { return Budget(p.lane.Budget, seed) }

// attemptsAt yields the records of attempts that were like ours would be now.
func (p *Planner) attemptsAt(g *goals.Goal) iter.Seq[crdt.Entry[crdt.DeepAttempt]] {
	return func(yield func(crdt.Entry[crdt.DeepAttempt]) bool) {
		for record := range crdt.About[crdt.DeepAttempt](p.store.View, g.Task) {
			a := record.Body
			isAlike := a.Subject == g.Subject && a.Header == g.Header && a.Lemmas == g.Lemmas && a.Budget >= p.budgetOf(a.Seed)/2
			if isAlike && !yield(record) {
				return
			}
		}
	}
}

// nextSeed returns the one after the highest that anybody has taken, so that an attempt of ours that was cancelled
// is made again. A stranger's lie can make us skip seeds, but only known authors can make us give a goal up.
func (p *Planner) nextSeed(g *goals.Goal) (next crdt.Seed, worthwhile bool) {
	var highest crdt.Seed
	attempts, futile := 0, 0
	for record := range p.attemptsAt(g) {
		a := record.Body
		if a.Ended || record.Author != p.env.Key {
			highest = max(highest, a.Seed)
		}
		if a.Ended && p.store.Authors.Known(record.Author) {
			attempts++
			if a.Spent < a.Budget/futileShare {
				futile++
			}
		}
	}
	for _, a := range p.running {
		if a.Target == g {
			highest = max(highest, a.Seed)
		}
	}
	if highest == crdt.MaxSeed {
		highest = crdt.Seed(p.env.Random.Uint32N(uint32(crdt.MaxSeed)))
	}
	return highest + 1, attempts < maxAttempts && futile < maxFutile
}

func (p *Planner) hasEarlierRival(a *attempt) bool {
	for rival := range p.attemptsAt(a.Target) {
		if rival.Author != p.env.Key && rival.Body.Seed == a.Seed && rival.Compare(a.announced) < 0 {
			return true
		}
	}
	return false
}

// announce tells peers that an attempt is under way.
func (p *Planner) announce(a *attempt) {
	record := p.store.PublishAbout(a.Target, recordOf(a.Job), p.env.Now.Add(runningLife))
	if a.announced == nil {
		a.announced = record
	}
	a.renewAt = p.env.Now.Add(runningLife * 4 / 5)
	p.env.WakeAt(a.renewAt)
}

func recordOf(job *jobs.Job) crdt.DeepAttempt {
	return crdt.DeepAttempt{Subject: job.Goal, Header: job.Header, Lemmas: job.Lemmas, Seed: job.Seed, Budget: job.Budget}
}
