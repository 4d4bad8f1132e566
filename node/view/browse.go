package view

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

// These views answer the dashboard, which asks every second. However large
// the project or the mesh, each answer is small.

const (
	// PageSize is how many goals one page lists.
	PageSize = 50
	// longestTable bounds every other list.
	longestTable = 200
	// excerptBytes is how much of a statement a list carries.
	excerptBytes  = 400
	problemsShown = 5
	// mostSearchWords bounds the work of one search. Later words are ignored.
	mostSearchWords = 16
)

// Glance is the part of the status that people look at first.
type Glance struct {
	Goals   map[goals.State]int `json:"goals"`
	Tried   int                 `json:"tried"`
	Working []crdt.Task         `json:"working"`
	Checks  int                 `json:"checks"`
	Debt    float64             `json:"debt"`
	Reading bool                `json:"reading"` // for the first time, or after an edit
	// Problems are the first of the BrokenFiles that do not compile or cannot be read.
	Problems    []goals.Problem `json:"problems,omitempty"`
	BrokenFiles int             `json:"broken_files"`
	// Reasons leave out those of the donor's caps, which the driver knows better.
	Reasons []string     `json:"reasons"`
	Lanes   []LaneStatus `json:"lanes"`
	Key     crdt.Key     `json:"key"`
	Members int          `json:"members"`
	Anchor  bool         `json:"anchor"` // this node is one
}

// Glance describes the node as of its last step.
func (v *View) Glance() Glance {
	status := v.Status()
	reasons := slices.DeleteFunc(status.Reasons, func(reason string) bool { return slices.Contains(v.jobs.Reasons, reason) })
	inTouch := 0
	for _, peer := range v.roster.Members {
		if v.departureOf(peer) == "" {
			inTouch++
		}
	}
	return Glance{
		Problems: head(status.Problems, problemsShown), BrokenFiles: len(status.Problems),
		Goals: status.Goals, Tried: status.Failed, Working: status.Working, Checks: status.Checks, Debt: status.Debt, Reading: status.Reading || len(v.goals.Outdated) > 0,
		Reasons: head(reasons, longestTable), Lanes: status.Lanes, Key: status.Key, Members: inTouch, Anchor: v.anchors.Serving(),
	}
}

// GoalQuery asks for one page of goals.
type GoalQuery struct {
	// Search holds words, each of which must be in a goal's id, file or
	// statement. Case counts only outside ASCII, where Σ and σ are different things.
	Search string
	State  goals.State // empty for all
	Page   int         // from 0; one past the end gives the last
}

// GoalPage is goals in the order of their files, which keeps a live list still.
type GoalPage struct {
	Goals []Listing `json:"goals"`
	Paging
	States map[goals.State]int `json:"states"` // of all that match the search
}

// Paging places a page among others.
type Paging struct {
	Page  int `json:"page"`
	Size  int `json:"size"`
	Total int `json:"total"` // items, over all pages
}

func paging(wanted, size, total int) Paging {
	return Paging{Page: max(min(wanted, (total-1)/size), 0), Size: size, Total: total}
}

// Browse returns a page of goals. Like the status, it leaves out the parts of those that are split.
func (v *View) Browse(query GoalQuery) GoalPage {
	search := newSearch(query.Search)
	page := GoalPage{Goals: []Listing{}}
	matching := v.goalsBySource
	if len(search.words) == 0 {
		page.States, _ = v.countStates()
	} else {
		matching, page.States = v.find(search)
	}
	wanted := func(state goals.State) bool { return query.State == "" || query.State == state }
	total := 0
	for state, count := range page.States {
		if wanted(state) {
			total += count
		}
	}
	page.Paging = paging(query.Page, PageSize, total)

	skip := page.Page * PageSize
	for g := range matching {
		if len(page.Goals) == PageSize {
			break
		} else if !wanted(g.State(v.env.Now)) {
			continue
		}
		skip--
		if skip < 0 {
			page.Goals = append(page.Goals, v.excerptOf(g))
		}
	}
	if len(page.Goals) < PageSize && wanted(goals.Merged) {
		merged := slices.DeleteFunc(sortedKeys(v.goals.Merged), func(task crdt.Task) bool { return !search.matches(string(task)) })
		for _, task := range head(merged[min(max(skip, 0), len(merged)):], PageSize-len(page.Goals)) {
			page.Goals = append(page.Goals, mergedListing(task, v.roster.Shards()))
		}
	}
	return page
}

// find returns the goals that match a search, and counts them and the merged ones by state.
func (v *View) find(search *search) (iter.Seq[*goals.Goal], map[goals.State]int) {
	var found []*goals.Goal
	states := map[goals.State]int{}
	for g := range v.goalsBySource {
		if search.matches(string(g.Task), g.File, g.Statement) {
			found = append(found, g)
			states[g.State(v.env.Now)]++
		}
	}
	for task := range v.goals.Merged {
		if search.matches(string(task)) {
			states[goals.Merged]++
		}
	}
	return slices.Values(found), states
}

// goalsBySource yields the project's goals file by file. That needs no sorting of
// goals, and visits them as they lie in memory, which is several times faster.
func (v *View) goalsBySource(yield func(*goals.Goal) bool) {
	for _, file := range sortedKeys(v.goals.ByFile) {
		for _, g := range v.goals.ByFile[file] {
			if !g.Gone && g.File == file && !yield(g) {
				return
			}
		}
	}
}

func bySource(a, b *goals.Goal) int {
	return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Task, b.Task))
}

func (v *View) excerptOf(g *goals.Goal) Listing {
	listing := v.listingOf(g, v.roster.Shards())
	listing.Statement = step.Excerpt(listing.Statement, excerptBytes)
	return listing
}

// search matches many texts without allocating for each.
type search struct {
	words  [][]byte
	folded []byte
}

func newSearch(text string) *search {
	return &search{words: head(bytes.Fields(appendFolded(nil, text)), mostSearchWords)}
}

func (s *search) matches(texts ...string) bool {
	if len(s.words) == 0 {
		return true
	}
	s.folded = s.folded[:0]
	for _, text := range texts {
		s.folded = append(appendFolded(s.folded, text), '\n')
	}
	return !slices.ContainsFunc(s.words, func(word []byte) bool { return !bytes.Contains(s.folded, word) })
}

func appendFolded(to []byte, text string) []byte {
	to = append(to, text...)
	added := to[len(to)-len(text):]
	for i, c := range added {
		added[i] = lowerCase[c]
	}
	return to
}

// lowerCase is a table because bytes.ToLower is slow on the symbols that fill Lean's statements.
var lowerCase = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
		if 'A' <= c && c <= 'Z' {
			table[c] += 'a' - 'A'
		}
	}
	return table
}()
