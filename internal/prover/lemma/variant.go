package lemma

import (
	"math/rand/v2"
	"slices"
)

// Variant is one way to search. The zero Variant is the one that does best in a short time.
type Variant struct {
	// Seed, unless zero, changes the tests, the orders of inductions, conjectures and rewriting, and which functions are explored.
	Seed uint64
	// Width raises each bound of the search by so many halves.
	Width int
}

// Vary sets the prover's variant. Call it before the first round.
func (p *Prover) Vary(v Variant) {
	p.width = v.Width
	p.maxSize = p.widen(p.maxSize)
	if v.Seed == 0 {
		return
	}
	p.random = rand.New(rand.NewPCG(v.Seed, 0)) //nolint:gosec // the same search on every machine
	p.table.Reseed(v.Seed)
	if p.happens(2) {
		p.drawRanks()
	}
	if p.happens(3) {
		p.memory = &Memory{} // a true lemma may also lead rewriting astray
	}
	// Fewer functions have fewer terms, so that larger ones are reached.
	if p.happens(2) {
		p.unexplored = slices.DeleteFunc(slices.Clone(p.symbols), func(f *symbol) bool { return f.constructor || !p.happens(3) })
	}
}

// happens reports true once in so many times, and never without a seed.
func (p *Prover) happens(oneIn int) bool { return p.random != nil && p.random.IntN(oneIn) == 0 }

// widen returns a bound of the search, as the variant has it.
func (p *Prover) widen(bound int) int { return bound + bound*p.width/2 }

// stir moves some of the choices a few places from where their likelihood has put them.
func stir[T any](p *Prover, choices []T) {
	for i := len(choices) - 1; i > 0; i-- {
		if p.happens(3) {
			choices[i-1], choices[i] = choices[i], choices[i-1]
		}
	}
}

// drawRanks draws the order of the functions anew, so that some lemmas rewrite the other way.
func (p *Prover) drawRanks() {
	const ranks = 40
	for _, f := range p.symbols {
		if !f.constructor && f != p.branch && f != p.equals {
			f.rank = 1 + p.random.IntN(ranks)
		}
	}
	p.rankAboveCallees()
}
