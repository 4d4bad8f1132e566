package main

import (
	"math"
	"slices"
	"strconv"

	"github.com/qedmesh/qedmesh/bench/searchlog"
	"github.com/qedmesh/qedmesh/internal/prover"
)

const (
	// trust is how many successes the table as it stands counts for, so that a row with little evidence hardly moves.
	trust = 8
	// maxChange bounds the factor by which one fit changes a number.
	maxChange = 2
	// idleTries is how often a row must have been tried, and never been in a proof, to count as idle.
	idleTries = 500
)

// row is all that the moves of one row did.
type row struct {
	prover.Counts
	goals []string // in whose proofs they are
}

func (r *row) isIdle() bool { return r.Tries >= idleTries && len(r.goals) == 0 }

// total adds up the searches that ran with the whole table.
func total(searches []searchlog.Search) map[string]*row {
	rows := map[string]*row{}
	for _, s := range searches {
		if len(s.Without) > 0 {
			continue
		}
		for name, c := range s.Tally {
			if rows[name] == nil {
				rows[name] = &row{}
			}
			r := rows[name]
			r.Tries, r.Spent, r.Wins, r.Expected = r.Tries+c.Tries, r.Spent+c.Spent, r.Wins+c.Wins, r.Expected+c.Expected
			r.Promised, r.Kept, r.Step = r.Promised+c.Promised, r.Kept+c.Kept, r.Step || c.Step
			if c.Used > 0 && !slices.Contains(r.goals, s.Goal) {
				r.goals = append(r.goals, s.Goal)
			}
		}
	}
	return rows
}

// evidence is how often something happened, and how often the priors expected it.
type evidence struct{ seen, expected float64 }

func (e *evidence) add(other evidence) {
	e.seen, e.expected = e.seen+other.seen, e.expected+other.expected
}

// factor is how much better a row did than its priors said, beside all the rows of its class. Most moves are tried on
// goals that others have failed at, so all do worse than their priors, and only the differences say anything.
func (e evidence) factor(class evidence) float64 {
	if class.seen == 0 {
		return 1
	}
	factor := (e.seen + trust) / (e.expected*class.seen/class.expected + trust)
	return min(max(factor, 1.0/maxChange), maxChange)
}

// fit returns new priors for the rows that were tried. It fits the chance of a move that is meant to close
// its goal by how often it did, and a promise by how often the goals that a move left were in the proof.
func fit(rows map[string]*row, priors map[string]*prover.Prior) map[string]prover.Prior {
	closing := func(r *row) evidence { return evidence{float64(r.Wins), r.Expected} }
	keeping := func(r *row) evidence { return evidence{float64(r.Kept), r.Promised} }
	var closers, openers evidence
	for name, r := range rows {
		if isGuess(priors[name], r) {
			closers.add(closing(r))
		}
		openers.add(keeping(r))
	}
	fitted := map[string]prover.Prior{}
	for name, r := range rows {
		if priors[name] == nil {
			continue
		}
		p := *priors[name]
		if isGuess(&p, r) {
			p.Chance = scale(p.Chance, closing(r).factor(closers))
		}
		p.Promise = scale(p.Promise, keeping(r).factor(openers))
		fitted[name] = p
	}
	return fitted
}

// isGuess reports whether a row's chance is one of closing a goal, and is not known to be near 1.
func isGuess(p *prover.Prior, r *row) bool { return p != nil && !r.Step && p.Chance < 0.9 }

// scale multiplies the odds of a probability by a factor, and keeps two digits.
func scale(p, factor float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(p*factor/(1-p+p*factor), 'g', 2, 64), 64)
	return math.Min(rounded, 1)
}
