// Package learn suggests steps for a state of a proof: it finds the most similar states in the
// project's finished proofs, and rewrites what was done there for the present one.
package learn

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

const (
	// maxSteps bounds a memory. The nearest proofs are kept.
	maxSteps = 4000
	// targetShare is the target's part in the likeness of two states. The rest is the context's.
	targetShare = 0.65
	// The likeness of two theorems is made of that of their statements, that of their names, and how near they stand.
	statementShare, nameShare, nearnessShare = 0.55, 0.3, 0.15
)

// Memory holds the steps that one goal may learn from.
type Memory struct {
	words           []string // of the goal's name
	root            project.Situation
	proofs          []project.Example
	likeness        []float64 // of each proof's theorem to the goal, from 0 to 1
	steps           []Origin
	target, context index
}

// Origin names a step of an example.
type Origin struct{ proof, step int }

// Neighbour is a step whose state is like the present one.
type Neighbour struct {
	Origin
	Score float64 // from 0 to 1
}

// New returns the memory of a goal whose state is root.
func New(examples project.Examples, root project.Situation) *Memory {
	m := &Memory{words: wordsOf(examples.Declaration), root: root}
	var targets, contexts [][]project.Feature
	for _, proof := range examples.Proofs {
		if len(m.steps)+len(proof.Steps) > maxSteps || len(proof.Steps) == 0 {
			continue
		}
		for i, step := range proof.Steps {
			m.steps, targets, contexts = append(m.steps, Origin{len(m.proofs), i}), append(targets, step.Target), append(contexts, step.Context)
		}
		m.proofs = append(m.proofs, proof)
	}
	m.target, m.context = newIndex(targets), newIndex(contexts)
	for i, alike := range m.compare(root) {
		if at := m.steps[i]; at.step == 0 {
			m.likeness = append(m.likeness, statementShare*alike+nameShare*kinship(m.words, wordsOf(m.proofs[at.proof].Name))+nearnessShare/(1+float64(at.proof)/3))
		}
	}
	return m
}

// compare returns the likeness of each step's state to this one, from 0 to 1.
func (m *Memory) compare(state project.Situation) []float64 {
	alike := m.target.cosines(state.Target)
	for i, context := range m.context.cosines(state.Context) {
		alike[i] = targetShare*alike[i] + (1-targetShare)*context
	}
	return alike
}

// Nearest returns the best steps for a state, the best first. If a step has led there, those after it in its proof are favoured.
func (m *Memory) Nearest(state project.Situation, after *Origin, count int) []Neighbour {
	var found []Neighbour
	for i, alike := range m.compare(state) {
		at := m.steps[i]
		score := math.Pow(alike, 0.7) * math.Pow(m.likeness[at.proof], 0.3)
		if after != nil && after.proof == at.proof && after.step < at.step {
			score = math.Pow(score, 0.6)
		}
		if score > 0 {
			found = append(found, Neighbour{at, score})
		}
	}
	slices.SortStableFunc(found, func(a, b Neighbour) int { return cmp.Compare(b.Score, a.Score) })
	return found[:min(count, len(found))]
}

// index finds the sets of features that are like a given one. A rare feature counts for more.
type index struct {
	holders map[project.Feature][]int32
	norms   []float64
}

func newIndex(sets [][]project.Feature) index {
	x := index{holders: map[project.Feature][]int32{}, norms: make([]float64, len(sets))}
	for i, set := range sets {
		for _, feature := range set {
			x.holders[feature] = append(x.holders[feature], int32(i))
		}
	}
	for i, set := range sets {
		for _, feature := range set {
			x.norms[i] += x.rarity(feature)
		}
	}
	return x
}

func (x index) rarity(feature project.Feature) float64 {
	return math.Log(float64(len(x.norms)+4) / float64(len(x.holders[feature])+2))
}

// cosines returns the likeness of each set to this one, from 0 to 1.
func (x index) cosines(set []project.Feature) []float64 {
	shared, norm := make([]float64, len(x.norms)), 0.0
	for _, feature := range set {
		rarity := x.rarity(feature)
		norm += rarity
		for _, i := range x.holders[feature] {
			shared[i] += rarity
		}
	}
	for i := range shared {
		if shared[i] > 0 {
			shared[i] = min(shared[i]/math.Sqrt(norm*x.norms[i]), 1)
		}
	}
	return shared
}

// generatedPart matches a part that Lean adds to a name.
var generatedPart = regexp.MustCompile(`\.(proof|match)_\d[\d_]*$`)

// wordsOf splits a declaration's name.
func wordsOf(name string) []string {
	return strings.FieldsFunc(generatedPart.ReplaceAllString(name, ""), func(r rune) bool { return r == '.' || r == '_' })
}

// kinship is the share of their items that two lists have in common.
func kinship[T comparable](a, b []T) float64 {
	shared := 0
	for _, item := range a {
		if slices.Contains(b, item) {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), len(b), 1))
}
