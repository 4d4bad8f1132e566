package lanes

import (
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/node/step"
)

// Config describes a lane, and the claims that suit it.
type Config struct {
	Name   string
	Tier   route.Tier
	Budget time.Duration // for one goal
	// Passes are the budgets of short first tries, rising. A pass is one such try at a goal. Every goal
	// has each pass before any has the next, so that easy goals do not wait behind hard ones.
	Passes []time.Duration
	// Concurrency is how many attempts a model lane makes at once.
	Concurrency int
	// Splits lets the lane answer with a sketch. Tactics do so only in a deep attempt,
	// since to search each part again multiplies the budget.
	Splits bool
	// Patience is the time that the tactic lane may spend on deep attempts that settle nothing. With none it makes none.
	Patience time.Duration
	// OwnGoalsOnly keeps the lane off goals whose statement a peer wrote.
	OwnGoalsOnly bool

	// Batch is the most goals that a worker claims at once.
	Batch int
	// Settle is the wait between claiming a goal and starting on it, in which a peer's claim on the same goal can arrive.
	Settle time.Duration
	// ClaimLife is how long a claim lasts unless it is renewed.
	ClaimLife time.Duration
	// ClaimLimit is the longest that one peer's claim keeps this node off one goal.
	ClaimLimit time.Duration
}

// Tactics is the name of the tactic lane.
const Tactics = "tactics"

// TacticLane returns the lane of Lean's own tactics, whose attempts are short.
func TacticLane(budget time.Duration) Config {
	const (
		batch = 32
		// The passes add at most a third to a goal's time.
		// The first has room for the likeliest few moves, and the second for the library.
		firstPass, secondPass = 75 * time.Millisecond, 1200 * time.Millisecond
		growth, leastStep     = 8, 4
	)
	var passes []time.Duration
	for pass := firstPass; leastStep*pass <= budget; pass = max(secondPass, pass*growth) {
		passes = append(passes, pass)
	}
	return Config{
		Name:       Tactics,
		Budget:     budget,
		Passes:     passes,
		Batch:      batch,
		Settle:     250 * time.Millisecond,
		ClaimLife:  20 * time.Second,
		ClaimLimit: 5*time.Minute + 2*batch*budget,
	}
}

// DefaultPatience is the Patience, in budgets, of a node whose user has not set one.
const DefaultPatience = 360

// ModelLane returns the lane of a model, whose attempts are long and may cost
// money. Its budget is the time of a whole attempt, by the clock.
func ModelLane(name string, tier route.Tier, budget time.Duration, concurrency int) Config {
	const claimLife = 5 * time.Minute
	return Config{
		Name:        name,
		Tier:        tier,
		Budget:      budget,
		Concurrency: concurrency,
		Splits:      true,
		Batch:       1,
		Settle:      2 * time.Second,
		ClaimLife:   claimLife,
		ClaimLimit:  claimLife + 2*budget,
	}
}

// AgentLane is the lane of the agents and people who take goals themselves. No goal is routed
// to it. Its claims are short, since the node renews them for as long as an agent is active.
var AgentLane = Config{Name: "agent", Settle: 2 * time.Second, ClaimLife: time.Minute, ClaimLimit: 24 * time.Hour}

// OfAgent returns the lane that an agent's records name.
func OfAgent(name string) string { return AgentLane.Name + "/" + name }

// AgentOf returns the agent that a record's lane names, if it names one.
func AgentOf(lane string) (name string, ok bool) { return strings.CutPrefix(lane, OfAgent("")) }

// stages is how many stages the lane takes its goals in: each pass, then the full
// budget, then repeats of peers' failures and goals at which a lane broke down.
func (c *Config) stages() int { return len(c.Passes) + 2 + step.MaxSetbacks }

// IsPass reports whether a stage has less than the full budget. A pass that finds
// no proof is no failure, and the user does not hear of it.
func (c *Config) IsPass(stage int) bool { return stage < len(c.Passes) }

// BudgetAt returns the budget of an attempt at a stage.
func (c *Config) BudgetAt(stage int) time.Duration {
	if c.IsPass(stage) {
		return c.Passes[stage]
	}
	return c.Budget
}
