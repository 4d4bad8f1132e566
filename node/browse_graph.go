package node

import (
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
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
	ID    crdt.Task `json:"id"`
	State State     `json:"state"`
	Part  bool      `json:"part,omitempty"` // of a goal that was split
	Needs []int     `json:"needs"`          // indices in the group
}

// Graph returns a page of groups, in the order of their files.
func (n *Node) Graph(page int) GraphPage {
	web := n.web()
	var groups [][]*goal
	for _, g := range slices.SortedFunc(maps.Keys(web), bySource) {
		if !web[g].reached {
			groups = append(groups, web.reach(g))
		}
	}
	graph := GraphPage{Groups: []Group{}, Paging: paging(page, groupsOnPage, len(groups)), Alone: len(n.goals.byTask) - len(web)}
	for _, group := range head(groups[graph.Page*groupsOnPage:], groupsOnPage) {
		graph.Groups = append(graph.Groups, n.groupOf(group))
	}
	return graph
}

// Around returns the group of a goal, which is empty if no other is linked to it.
func (n *Node) Around(task crdt.Task) Group {
	g := n.goals.byTask[task]
	if g == nil || len(n.needs(g))+n.goals.graph.Dependents(task) == 0 {
		return n.groupOf(nil)
	}
	return n.groupOf(n.web().reach(g))
}

// web links goals in both directions. It leaves out those with no link.
type web map[*goal]*strands

type strands struct {
	linked  []*goal
	reached bool
}

func (w web) at(g *goal) *strands {
	found := w[g]
	if found == nil {
		found = &strands{}
		w[g] = found
	}
	return found
}

func (n *Node) web() web {
	links := web{}
	for _, g := range n.goals.byTask {
		for _, task := range n.needs(g) {
			if need := n.goals.byTask[task]; need != nil {
				from, to := links.at(g), links.at(need)
				from.linked, to.linked = append(from.linked, need), append(to.linked, g)
			}
		}
	}
	return links
}

// reach returns all that is linked to a goal, nearest first.
func (w web) reach(start *goal) []*goal {
	found := []*goal{start}
	w.at(start).reached = true
	for i := 0; i < len(found); i++ {
		linked := w[found[i]].linked
		if len(found) < largestGroup { // the rest are only counted
			slices.SortFunc(linked, bySource)
		}
		for _, g := range linked {
			if next := w[g]; !next.reached {
				next.reached, found = true, append(found, g)
			}
		}
	}
	return found
}

func (n *Node) groupOf(goals []*goal) Group {
	shown := slices.SortedFunc(slices.Values(head(goals, largestGroup)), bySource)
	group := Group{Goals: []Vertex{}, Omitted: len(goals) - len(shown)}
	for _, g := range shown {
		vertex := Vertex{ID: g.Task, State: n.stateOf(g), Part: g.parent != nil, Needs: []int{}}
		for _, task := range n.needs(g) {
			if at := slices.Index(shown, n.goals.byTask[task]); at >= 0 {
				vertex.Needs = append(vertex.Needs, at)
			}
		}
		group.Goals = append(group.Goals, vertex)
	}
	return group
}
