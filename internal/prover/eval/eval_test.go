package eval

import (
	"encoding/json"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestArithmeticAgreesWithBigNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &Machine{limit: 1 << 20}
		a, b := big.NewInt(rapid.Int64().Draw(t, "a")), big.NewInt(rapid.Int64().Filter(func(n int64) bool { return n != 0 }).Draw(t, "b"))
		for name, wanted := range map[string]func(result, a, b *big.Int) *big.Int{
			"Int.add": (*big.Int).Add, "Int.sub": (*big.Int).Sub, "Int.mul": (*big.Int).Mul, "Int.ediv": (*big.Int).Div, "Int.emod": (*big.Int).Mod,
		} {
			result := primitiveNamed(name).run(m, []*value{wholeNumber(a), wholeNumber(b)})
			assert.Equal(t, wanted(new(big.Int), a, b).String(), m.integer(result).String(), name)
		}
	})
}

func TestEachTapeIsListedOnce(t *testing.T) {
	listed := map[[2]int]int{}
	exhausted := enumerate(func(c *choices, seen int64) bool {
		if pair := [2]int{int(c.choose(30, true, nil)), c.uniform(3)}; c.size() > seen {
			listed[pair]++
		}
		return true
	})
	assert.True(t, exhausted)
	assert.Len(t, listed, 90)
	for pair, times := range listed {
		assert.Equal(t, 1, times, pair)
	}
}

func TestShrinkingReachesTheLeastNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		least := rapid.Int64Range(0, 1e6).Draw(t, "least")
		start := []choice{{taken: least + rapid.Int64Range(0, 1e6).Draw(t, "excess")}}
		shrunk := shrink(start, func(tape []choice) ([]choice, bool) {
			c := &choices{tape: tape}
			fails := c.choose(unbounded, true, nil) >= least
			return c.tape[:c.read], fails
		})
		assert.Equal(t, least, shrunk[0].taken)
	})
}

// endless is the claim (fun x => x x) (fun x => x x).
const endless = `{"code": {"nodes": [[0,0], [2,0,0], [1,1], [2,2,2]]}, "claim": 3}`

// FuzzFind checks that whatever code a worker sends is refused or runs within its fuel.
func FuzzFind(f *testing.F) {
	f.Add(endless)
	f.Add(`{"code": {"nodes": [[3,0]], "constants": [{"kind": "definition", "value": 0}]}}`)
	f.Add(`{"code": {"nodes": [[3,0], [7,0], [2,0,1,1]], "texts": ["99999"], "constants": [{"name": "Nat.pow", "kind": "primitive"}]}, "claim": 2}`)
	f.Add(`{"code": {"nodes": [[10,0], [0,0], [4,0,1]]}, "claim": 2, "binders": [{}]}`)
	f.Add(`{"code": {"nodes": [[2,5,5]]}}`)
	f.Add(`{"code": {"nodes": [[3,0], [4,0,0]], "constants": [{"kind": "definition", "value": 1}]}, "claim": 1}`) // T := T → T
	f.Fuzz(func(t *testing.T, text string) {
		const effort = 50_000
		var statement Statement
		var m Machine
		if json.Unmarshal([]byte(text), &statement) == nil && m.Load(statement.Code) == nil {
			m.Find(statement, effort)
			assert.Less(t, m.Spent(), 10*printing)
		}
	})
}

func TestNothingBuildsOnAMalformedDelivery(t *testing.T) {
	var m Machine
	assert.Error(t, m.Load(Code{Nodes: [][]int{{int(opConstant), 0}}, Constants: []Constant{{Kind: kindConstructor}}}))
	assert.Error(t, m.Load(Code{Start: 1}))
	assert.Nil(t, m.Find(Statement{}, 1000))
}
