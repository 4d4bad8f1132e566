package view

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
)

const (
	groupsOnPage = 8
	// largestGroup is as many goals as one drawing can show clearly.
	largestGroup = 40
)

// GraphPage is some of the groups into which prerequisites join the goals.
type GraphPage struct {
	Groups []Group `json:"groups"`
	Paging
	Alone int `json:"alone"` // goals in no group
}

// Group is connected goals. Of a large group it holds those nearest to one of them.
type Group struct {
	Goals   []Vertex `json:"goals"`
	Omitted int      `json:"omitted"`
}

// Vertex is a goal in a group.
type Vertex struct {
	ID    crdt.Task   `json:"id"`
	State goals.State `json:"state"`
	Part  bool        `json:"part,omitempty"` // of a goal that was split
	Needs []int       `json:"needs"`          // indices in the group
}

// groupIndex is the groups as they were when last asked for.
type groupIndex struct {
	firsts []crdt.Task        // each group's least id, in order
	linked map[crdt.Task]bool // the goals in any group
}

// regroup walks again the groups that have changed.
func (v *View) regroup() *groupIndex {
	index := &v.groups
	changed, complete := v.goals.Relinked.Take()
	if !complete {
		index.firsts, index.linked = nil, map[crdt.Task]bool{}
		for g := range v.goalsBySource { // a part is linked to its whole
			if v.isLinked(g) {
				changed = append(changed, g.Task)
			}
		}
	}
	var firsts []crdt.Task
	seen := make(map[*goals.Goal]bool, len(changed))
	for _, task := range changed {
		g := v.goals.ByTask[task]
		if g == nil || !v.isLinked(g) {
			index.remove(task)
		} else if !seen[g] {
			first := task
			for _, member := range v.connectedTo(g, seen) {
				index.remove(member.Task)
				index.linked[member.Task], first = true, min(first, member.Task)
			}
			firsts = append(firsts, first)
		}
	}
	slices.Sort(firsts) // so that many are added at the end
	for _, first := range firsts {
		at, _ := slices.BinarySearch(index.firsts, first)
		index.firsts = slices.Insert(index.firsts, at, first)
	}
	return index
}

func (index *groupIndex) remove(task crdt.Task) {
	if !index.linked[task] {
		return
	}
	delete(index.linked, task)
	if at, found := slices.BinarySearch(index.firsts, task); found {
		index.firsts = slices.Delete(index.firsts, at, at+1)
	}
}

// Graph returns a page of groups, in the order of their ids.
func (v *View) Graph(page int) GraphPage {
	index := v.regroup()
	graph := GraphPage{Groups: []Group{}, Paging: paging(page, groupsOnPage, len(index.firsts)), Alone: len(v.goals.ByTask) - len(index.linked)}
	for _, first := range head(index.firsts[graph.Page*groupsOnPage:], groupsOnPage) {
		graph.Groups = append(graph.Groups, v.Around(first))
	}
	return graph
}

// Around returns the group of a goal, which is empty if no other is linked to it.
func (v *View) Around(task crdt.Task) Group {
	g := v.goals.ByTask[task]
	if g == nil || !v.isLinked(g) {
		return v.groupOf(nil)
	}
	return v.groupOf(v.connectedTo(g, map[*goals.Goal]bool{}))
}

func (v *View) isLinked(g *goals.Goal) bool {
	for range v.graph.Neighbours(g.Task) {
		return true
	}
	return false
}

// connectedTo returns all that is linked to a goal, nearest first, and adds it to seen.
func (v *View) connectedTo(start *goals.Goal, seen map[*goals.Goal]bool) []*goals.Goal {
	found := []*goals.Goal{start}
	seen[start] = true
	for i := 0; i < len(found); i++ {
		before := len(found)
		for task := range v.graph.Neighbours(found[i].Task) {
			if g := v.goals.ByTask[task]; g != nil && !seen[g] {
				seen[g], found = true, append(found, g)
			}
		}
		if before < largestGroup { // the rest are only counted
			slices.SortFunc(found[before:], bySource)
		}
	}
	return found
}

func (v *View) groupOf(members []*goals.Goal) Group {
	shown := slices.SortedFunc(slices.Values(head(members, largestGroup)), bySource)
	group := Group{Goals: []Vertex{}, Omitted: len(members) - len(shown)}
	for _, g := range shown {
		vertex := Vertex{ID: g.Task, State: g.State(v.env.Now), Part: g.Parent != nil, Needs: []int{}}
		for _, task := range v.graph.Needs(g.Task) {
			if at := slices.Index(shown, v.goals.ByTask[task]); at >= 0 {
				vertex.Needs = append(vertex.Needs, at)
			}
		}
		group.Goals = append(group.Goals, vertex)
	}
	return group
}
