package prover

import (
	"hash/crc64"
	"math"
	"math/rand/v2"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// usualBudget is the one that the search's bounds are set for. A larger one widens them.
const usualBudget = 10 * time.Second

// widening is 1 up to the usual budget, and grows with the root of a larger one.
func (s *search) widening() float64 { return math.Sqrt(max(float64(s.budget)/float64(usualBudget), 1)) }

// temperatures say how far a seed's search strays from the priors: at 1 it keeps their odds, and above that they even out.
var temperatures = [...]float64{1, 1.4, 2, 1.2}

var checksums = crc64.MakeTable(crc64.ISO)

// favour is what a seed multiplies a move's odds by. It is 1 for the seed zero, and the same wherever the move is made.
func favour(seed crdt.Seed, m move) float64 {
	const spread = 0.7 // of its logarithm
	if seed == 0 || m.Chance == 0 {
		return 1
	}
	random := rand.New(rand.NewPCG(uint64(seed), crc64.Checksum([]byte(m.tactic()), checksums))) //nolint:gosec // the same search on every machine
	temperature := temperatures[int(seed)%len(temperatures)]
	return math.Exp(spread*random.NormFloat64()) * math.Pow(m.Chance, 1/temperature-1)
}
