package prover

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
)

// The agenda orders all that could be done by its expected gain for its CPU
// time: the worth of its goal, times its chance, over its cost. Costs are
// learned in heartbeats, so that every machine searches alike.
const (
	// heartbeat is its length in the costs of moves, and slowHeartbeat on a slow machine.
	heartbeat, slowHeartbeat = 70 * time.Microsecond, 180 * time.Microsecond
	// overhead is what any request costs.
	overhead = ms
	// A new subgoal costs followUp before it can pay anything back, and then does so with these odds.
	followUp, followUpOdds = 8 * ms, 0.3
	// describeRate is that of a first look at a goal.
	describeRate = followUpOdds / float64(followUp)
	// repeatOdds is what is left of a move's chance once it has failed on an alike goal.
	repeatOdds = 0.4
	// minWorth keeps the search from following one doubtful step with another for ever.
	minWorth = 0.003
	// minReturn ends a search whose best option would not bring this much even if a whole budget went on its like.
	minReturn = 0.15
	// A move that is known to take this many budgets is left to a larger one.
	maxOverdraft = 2

	// A move may take this many times its usual cost. If that is not enough, it is
	// tried again, later, with more.
	firstLeeway, moreLeeway = 10, 5
	retryOdds               = 0.5
	loopLimit, minLimit     = project.Heartbeats(350), project.Heartbeats(500)
	computedLimit           = project.Heartbeats(1000)    // the least for a move that is no guess
	maxLimit                = project.Heartbeats(100_000) // half of Lean's own, so that a proof also fits in place
)

// option is a generator to ask or, without one, a move to make.
type option struct {
	generator *generator
	move      move
	family    family // of the move, or else its text
	limit     project.Heartbeats
	favour    float64 // by the search's seed
}

// record is how a family of moves has done in this search.
type record struct{ wins, expected float64 }

// visit is the best way in which one round of next reached a goal.
type visit struct {
	round int
	worth float64
}

// next returns the goal with the best option of all, and that option's gain, or nil if nothing is left.
func (s *search) next() (best *goal, bestGain float64) {
	s.round++
	leastWorth := minWorth / (s.widening() * s.widening())
	var descend func(g *goal, worth float64)
	descend = func(g *goal, worth float64) {
		if g == nil || g.hopeless || worth < leastWorth || (g.visit.round == s.round && g.visit.worth >= worth) {
			return
		}
		g.visit = visit{s.round, worth}
		// Experience seldom raises a rate, so only a likely winner's is worked out anew.
		if worth*g.rate > bestGain {
			_, g.rate = g.best()
			if worth*g.rate > bestGain {
				best, bestGain = g, worth*g.rate
			}
		}
		// The branches of a goal mostly stand or fall together, so each adds less than the better ones before it.
		for _, b := range g.branches {
			b.worth = b.share()
		}
		total := 0.0
		for _, b := range slices.SortedStableFunc(slices.Values(g.branches), func(a, b *branch) int { return cmp.Compare(b.worth, a.worth) }) {
			total += b.worth
			subgoal, _ := b.open()
			descend(subgoal, worth*b.worth/math.Pow(max(total, 1), *crowding))
		}
	}
	descend(s.root, 1)
	return best, bestGain
}

// share is how much of a goal's worth goes to the open subgoal of one of its
// branches. Each case that is proved speaks for the branch, and so does a
// restatement that is shorter.
func (b *branch) share() float64 {
	subgoal, proved := b.open()
	if subgoal == nil {
		return 0
	}
	share := b.move.Promise
	if proved > 0 {
		share = math.Pow(share, 1-0.6*float64(proved)/float64(len(b.subgoals)))
	}
	if b.move.restates && b.goal.size > 0 {
		share *= min(max(math.Sqrt(float64(b.goal.size)/float64(subgoal.size)), 0.5), 1.25)
	}
	return min(share*math.Sqrt(b.favour), 0.97)
}

// best returns the index and the rate of the goal's best option.
func (g *goal) best() (index int, rate float64) {
	if !g.described {
		return 0, describeRate
	}
	for i := range g.options {
		if r := g.rateOf(&g.options[i]); r > rate {
			index, rate = i, r
		}
	}
	return index, rate
}

// rateOf is an option's chance for each unit of time.
func (g *goal) rateOf(o *option) float64 {
	if o.generator != nil {
		return o.generator.Chance / float64(o.generator.Cost)
	}
	m := &o.move
	if g.search.banned[m.head] || m.sure && m.Cost > maxOverdraft*g.search.budget {
		return 0
	}
	past := g.search.records[o.family]
	chance := m.Chance * o.favour * min((1+past.wins)/(1+0.5*past.expected), 1.2)
	for range min(g.failures[o.family], 3) {
		chance *= repeatOdds
	}
	cost := m.Cost + overhead
	if m.isStep() {
		return chance * m.Promise * followUpOdds / float64(cost+followUp)
	}
	return chance / float64(max(cost, (cost+g.knownCost(o.family))/2))
}

// knownCost is what a family of moves took on the nearest goal that has seen one.
func (g *goal) knownCost(f family) time.Duration {
	if spent, ok := g.costs[f]; ok || g.origin == nil {
		return time.Duration(spent) * heartbeat
	}
	return g.origin.goal.knownCost(f)
}

// learn notes how a move did.
func (g *goal) learn(o option, outcome project.Outcome) {
	past := g.search.records[o.family]
	past.expected += o.move.Chance
	if outcome.Status == project.Closed || (outcome.Status == project.Advanced && o.move.isStep()) {
		past.wins++
	} else if outcome.Status != project.Limited {
		g.failures[o.family]++
	}
	g.search.records[o.family] = past
	if !o.move.isStep() {
		g.costs[o.family] = max(g.costs[o.family], outcome.Heartbeats)
	}
}

// topLimit is the most that one tactic may take: a third of the budget, or all of a small one.
func (s *search) topLimit() project.Heartbeats {
	return min(max(project.Heartbeats(max(s.budget/3, min(s.budget, 500*ms))/slowHeartbeat), loopLimit), maxLimit)
}

func (s *search) firstLimit(m move) project.Heartbeats {
	if m.computed {
		return max(s.topLimit(), computedLimit)
	}
	if m.loops {
		return loopLimit
	}
	return min(max(project.Heartbeats(firstLeeway*m.Cost/heartbeat), minLimit), s.topLimit())
}

// retry is the option of giving more to a move that ran out, if there is more to give.
func (s *search) retry(o option) (option, bool) {
	limit := min(o.limit*moreLeeway, s.topLimit())
	worthwhile := limit > o.limit*3/2 && !o.move.loops
	o.move.Chance *= retryOdds
	o.move.Cost, o.limit = time.Duration(limit)*heartbeat/2, limit
	return o, worthwhile
}
