package node_test

import (
	"fmt"
	"testing"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// BenchmarkSplit is the whole life of a split: the steps that fetch and check a
// sketch, make its parts, check a refutation of one, and void it. Its cost must
// not grow with the pool.
func BenchmarkSplit(b *testing.B) {
	for _, size := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			o, goals := largePool(size)
			for i := 0; b.Loop(); i++ {
				g := goals[i*7%size]
				wrong := partOf(g, 1, fmt.Sprint(i))
				o.hear(o.sketch("ann", g, wrong, partOf(g, 2, "q")))
				o.hear(o.refutation("ann", wrong))
			}
		})
	}
}

func BenchmarkQueries(b *testing.B) {
	o, goals := largePool(50_000)
	for name, query := range map[string]func(){
		"status": func() { o.Status() }, "goals": func() { o.Goals() }, "show": func() { o.story(goals[0]) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				query()
			}
		})
	}
}

// largePool has files of 20 goals, each of which needs the one above it.
func largePool(size int) (*oracle, []node.Goal) {
	o := newOracle(nil, func(c *node.Config) { c.Workers = 4 })
	goals := make([]node.Goal, size)
	var file node.FileRead
	for i := range goals {
		goals[i] = hole(fmt.Sprint("g", i))
		goals[i].File, goals[i].Line, goals[i].Unselected = fmt.Sprint("F", i/20), i%20, true
		if i%20 == 0 {
			file = node.FileRead{Path: goals[i].File, Needs: map[crdt.Task][]crdt.Task{}}
		} else {
			file.Needs[goals[i].Task] = tasksOf(goals[i-1])
		}
		if file.Goals = append(file.Goals, goals[i]); i%20 == 19 {
			o.step(file)
		}
	}
	o.step(node.ProjectRead{})
	o.Goals()
	return o, goals
}
