package simnet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

// Model is a lane that calls a language model. A scenario has at most one of each tier.
type Model struct {
	Tier route.Tier
	// Success is the share of goals that it proves, outside the blind spot.
	Success float64
	// Median gives the log-normal time of a call, which is stopped at ten times that.
	Median time.Duration
}

const (
	modelConcurrency = 4
	modelBudget      = 10 // times the median
)

func tierName(tier route.Tier) string { return fmt.Sprintf("t%d", tier) }

func (m Model) lane() node.Lane {
	return node.ModelLane(tierName(m.Tier), m.Tier, modelBudget*m.Median, modelConcurrency)
}

func (s *Scenario) model(lane string) *Model {
	if at := slices.IndexFunc(s.Models, func(m Model) bool { return tierName(m.Tier) == lane }); at >= 0 {
		return &s.Models[at]
	}
	return nil
}

func (s *Scenario) isModel(lane string) bool { return s.model(lane) != nil }

func laneSettings() []setting {
	return []setting{
		{"model t1|t2|t3|t4 SUCCESS% MEDIAN", func(ws *words, s *Scenario) {
			model := Model{Tier: ws.tier(), Success: ws.share(), Median: ws.duration()}
			if model.Median < time.Second || model.Median > time.Hour {
				ws.failf("a model's median time must be from 1s to 1h")
			}
			if s.isModel(tierName(model.Tier)) {
				ws.failf("there is a model of that tier already")
			}
			s.Models = append(s.Models, model)
		}},
		{"blind-spot SHARE%", func(ws *words, s *Scenario) { s.BlindSpot = ws.share() }},
		{"kinship SHARE%", func(ws *words, s *Scenario) { s.Kinship = ws.share() }},
		{"routing " + strings.Join(routingNames(), "|"), func(ws *words, s *Scenario) { s.Routing = Routing(ws.oneOf(routingNames()...)) }},
	}
}

func (ws *words) tier() route.Tier {
	names := []string{"t1", "t2", "t3", "t4"}
	return route.T1 + route.Tier(slices.Index(names, ws.oneOf(names...)))
}

// diceFor gives each goal chance of its own, whatever the order in which it is asked about.
func (w *world) diceFor(goal crdt.Subject, stream route.Tier) *rand.Rand {
	seed := crdt.Sum(append(binary.BigEndian.AppendUint64(goal.Binding[:], w.seed), byte(stream)))
	return rand.New(rand.NewChaCha8(seed))
}

// traits is what a goal is like to every model.
type traits struct {
	blind      bool
	difficulty float64 // standard normal
	length     float64 // likewise, and correlated with difficulty by a half
}

func (w *world) traitsOf(goal crdt.Subject) traits {
	dice := w.diceFor(goal, route.T0)
	t := traits{blind: dice.Float64() < w.scenario.BlindSpot, difficulty: dice.NormFloat64()}
	t.length = blend(t.difficulty, dice.NormFloat64(), 0.25)
	return t
}

// blend returns a standard normal that has this share of its variance from shared.
func blend(shared, own, share float64) float64 {
	return math.Sqrt(share)*shared + math.Sqrt(1-share)*own
}

// statementOf makes a statement, whose length is a router's one hint of its difficulty.
func (w *world) statementOf(goal crdt.Subject) string {
	const longest = 360
	return strings.Repeat("x", int(longest*distuv.UnitNormal.CDF(w.traitsOf(goal).length)))
}

// answer returns whether a model proves a goal, and when it says so.
func (w *world) answer(model Model, goal crdt.Subject) fate {
	t, dice := w.traitsOf(goal), w.diceFor(goal, model.Tier)
	capable := !t.blind && distuv.UnitNormal.CDF(blend(t.difficulty, dice.NormFloat64(), w.scenario.Kinship)) < model.Success
	takes, limit := time.Duration(float64(model.Median)*math.Exp(dice.NormFloat64())).Round(time.Millisecond), modelBudget*model.Median
	if capable && takes < limit {
		return fate{ending: Proved, takes: takes}
	}
	return fate{ending: Failed, takes: min(takes, limit)}
}

func (w *world) modelsProve(goal crdt.Subject) bool {
	return slices.ContainsFunc(w.scenario.Models, func(model Model) bool { return w.answer(model, goal).ending == Proved })
}

// Spending is what a run asked of its models.
type Spending struct {
	Calls   int     `json:"calls"` // that a model worked on, whatever came of them
	Refused int     `json:"refused"`
	Cost    float64 `json:"cost"` // of the calls, where a proof is worth route.ProofValue
}

func (w *world) spending() (total Spending) {
	for _, a := range w.attempts {
		switch model := w.scenario.model(a.lane); {
		case model == nil:
		case a.ending == Refused && a.spent(w.now) <= refusalTime:
			total.Refused++
		default:
			total.Calls++
			total.Cost += model.Tier.Cost()
		}
	}
	return total
}
