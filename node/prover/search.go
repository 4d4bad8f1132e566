package prover

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// maxDecompositions bounds how far a target is taken apart.
const maxDecompositions = 4

// allowance is what a search may still do to a goal, beyond trying to close it.
type allowance struct {
	decompositions int
	unfold         bool
	split          bool
	secondSplit    bool
}

// search is a depth-first search below one hole. It remembers what Lean said,
// so that running it again with a larger allowance repeats no work.
type search struct {
	hole     Hole
	budget   time.Duration
	states   map[string]State
	outcomes map[string]Outcome
	shunned  map[string]bool // closers that the file lacks, or that do not suit the place
	leansOn  string          // an open theorem that would have closed a goal
}

func newSearch(hole Hole, budget time.Duration) *search {
	return &search{hole: hole, budget: budget, states: map[string]State{}, outcomes: map[string]Outcome{}, shunned: map[string]bool{}}
}

// solve returns nil if it finds no proof.
func (s *search) solve(ctx context.Context, at Path, may allowance) (*proof, error) {
	if found, err := s.close(ctx, at, quickClosers()); found != nil || err != nil {
		return found, err
	}
	state, err := s.describe(ctx, at)
	if err != nil {
		return nil, err
	}
	var options []option
	if may.unfold {
		// A lemma that applies is a better bet than any closer is without it.
		options = each(byLemmas(state), allowance{})
	}
	if found, err := s.expandAny(ctx, at, options); found != nil || err != nil {
		return found, err
	}
	if found, err := s.close(ctx, at, strongClosers(state, may.unfold)); found != nil || err != nil {
		return found, err
	}
	return s.expandAny(ctx, at, laterOptions(state, may))
}

func (s *search) expandAny(ctx context.Context, at Path, options []option) (*proof, error) {
	for _, option := range options {
		if found, err := s.expand(ctx, at, option.move, option.then); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// option is a move, with what may be done to its subgoals.
type option struct {
	move move
	then allowance
}

func each(moves []move, then allowance) []option {
	options := make([]option, len(moves))
	for i, move := range moves {
		options[i] = option{move, then}
	}
	return options
}

func laterOptions(state State, may allowance) []option {
	var options []option
	add := func(moves []move, then allowance) { options = append(options, each(moves, then)...) }
	if may.unfold {
		add(byDefinitions(state), allowance{})
	}
	switch {
	case may.split:
		add(splits(state), allowance{unfold: true, secondSplit: may.secondSplit})
	case may.secondSplit:
		add(secondSplits(state), allowance{unfold: true})
	}
	if may.decompositions > 0 {
		may.decompositions--
		add(decompositions(state), may)
	}
	return options
}

// close returns the first of the closers that closes the goal.
func (s *search) close(ctx context.Context, at Path, closers []move) (*proof, error) {
	closers = slices.DeleteFunc(closers, func(closer move) bool { return s.shunned[closer.head] })
	outcomes, err := s.try(ctx, at, closers...)
	if err != nil {
		return nil, err
	}
	for i, outcome := range outcomes {
		closer := closers[i]
		switch outcome.Status {
		case Closed:
			if closer.head == librarySearch {
				return s.close(ctx, at, plain(suggestion(outcome.Detail)))
			}
			closer, err = s.trim(ctx, at, closer, outcome)
			return &proof{move: closer}, err
		case Leans:
			s.leansOn = outcome.Detail
			if without := "-" + outcome.Detail; strings.HasPrefix(closer.head, "simp") && !slices.Contains(closer.facts, without) {
				closer.facts = append(slices.Clone(closer.facts), without)
				if found, err := s.close(ctx, at, []move{closer}); found != nil || err != nil {
					return found, err
				}
			}
		case Unknown:
			s.shunned[closer.head] = len(closer.facts) == 0
		case Advanced, Failed:
		}
	}
	return nil, nil
}

// expand makes a move, and solves all that it leaves.
func (s *search) expand(ctx context.Context, at Path, move move, then allowance) (*proof, error) {
	outcomes, err := s.try(ctx, at, move)
	if err != nil || (outcomes[0].Status != Advanced && outcomes[0].Status != Closed) {
		return nil, err
	}
	paths := make([]Path, len(outcomes[0].Subgoals))
	subproofs := make([]proof, len(paths))
	for i := range paths {
		paths[i] = append(slices.Clone(at), Step{move.script(), i})
		subproof, err := s.solve(ctx, paths[i], then)
		if subproof == nil || err != nil {
			return nil, err
		}
		subproofs[i] = *subproof
	}
	if err := s.shareEnding(ctx, paths, subproofs); err != nil {
		return nil, err
	}
	move, err = s.trim(ctx, at, move, outcomes[0])
	return &proof{move, subproofs}, err
}

// shareEnding gives all the subgoals one closer if one of theirs does for all.
func (s *search) shareEnding(ctx context.Context, paths []Path, subproofs []proof) error {
	if slices.ContainsFunc(subproofs, func(p proof) bool { return len(p.subproofs) > 0 }) {
		return nil
	}
candidates:
	for _, candidate := range slices.Backward(subproofs) {
		for _, path := range paths {
			outcomes, err := s.try(ctx, path, candidate.move)
			if err != nil {
				return err
			}
			if outcomes[0].Status != Closed {
				continue candidates
			}
		}
		for i := range subproofs {
			subproofs[i] = candidate
		}
		break
	}
	return nil
}

// trim drops each part without which the move does just the same.
func (s *search) trim(ctx context.Context, at Path, full move, want Outcome) (move, error) {
	var err error
	prefer := func(shorter move) {
		var outcomes []Outcome
		if err == nil {
			outcomes, err = s.try(ctx, at, shorter)
		}
		if err == nil && outcomes[0].Status == want.Status && slices.Equal(outcomes[0].Subgoals, want.Subgoals) {
			full = shorter
		}
	}
	for i := len(full.facts) - 1; i >= 0; i-- {
		prefer(move{head: full.head, facts: slices.Delete(slices.Clone(full.facts), i, i+1), suffix: full.suffix})
	}
	if full.head == discharging {
		prefer(move{head: "simp only", facts: full.facts, suffix: full.suffix})
	}
	if full.suffix == everywhere {
		prefer(move{head: full.head, facts: full.facts})
	}
	if errors.Is(err, ErrBudget) {
		return full, nil // a proof with a fact too many is still a proof
	}
	return full, err
}

// try returns the moves' outcomes, up to the first that closes the goal.
func (s *search) try(ctx context.Context, at Path, moves ...move) ([]Outcome, error) {
	prefix := at.key()
	var untried []string
	for _, move := range moves {
		outcome, known := s.outcomes[prefix+move.script()]
		if outcome.Status == Closed {
			break
		}
		if !known {
			untried = append(untried, move.script())
		}
	}
	if len(untried) > 0 {
		fresh, err := s.hole.Try(ctx, at, untried)
		if err != nil {
			return nil, err
		}
		for i, outcome := range fresh {
			s.outcomes[prefix+untried[i]] = outcome
		}
	}
	var outcomes []Outcome
	for _, move := range moves {
		outcome := s.outcomes[prefix+move.script()]
		if outcomes = append(outcomes, outcome); outcome.Status == Closed {
			break
		}
	}
	return outcomes, nil
}

func (s *search) describe(ctx context.Context, at Path) (State, error) {
	if state, known := s.states[at.key()]; known {
		return state, nil
	}
	state, err := s.hole.Describe(ctx, at)
	if err == nil {
		s.states[at.key()] = state
	}
	return state, err
}
