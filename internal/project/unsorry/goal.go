package unsorry

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// The bands of the project. The agent turns to recovery only when nothing else is free.
const (
	rankedBand = iota
	recoveryBand
)

// affinityThreshold is the least affinity at which a goal is ranked.
const affinityThreshold = -5

var (
	phases   = []string{"prove", "translate"}
	statuses = []string{"open", "blocked", "flagged", "proved", "archived", "translated"}
)

// goalRecord is what a goal's record says that bears on choosing it.
type goalRecord struct {
	id       crdt.Task
	open     bool // it waits for a proof
	settled  bool // it has one, in the library or in an archive
	affinity int
	depth    int // how many splits led to it
	deps     []string
}

// parseGoal reads the record of the goal id. Its error is a *syntaxError.
func parseGoal(id, text string) (goalRecord, error) {
	r, err := parseRecord(text)
	if err != nil {
		return goalRecord{}, err
	}
	phase, status := r.get("phase"), r.get("status")
	switch {
	case !IsID(id):
		err = r.errorAtField("id", "the file's name is not an id: use up to %d lower-case letters, digits and hyphens", maxIDBytes)
	case r.kind != "goal":
		err = errorAt(text, 0, "the header is that of a %.20s, not of a goal", r.kind)
	case r.get("id") != id:
		err = r.errorAtField("id", "the id is %.80q, but the file is named after %s", r.get("id"), id)
	case !slices.Contains(phases, phase):
		err = r.errorAtField("phase", "the phase is %.40q, not one of %v", phase, phases)
	case !slices.Contains(statuses, status):
		err = r.errorAtField("status", "the status is %.40q, not one of %v", status, statuses)
	case r.find("sha") < 0:
		err = r.errorAtField("lean", "the record has no sha: write sha≜∅")
	}
	return goalRecord{
		id:       crdt.Task(id),
		open:     phase == "prove" && status == "open",
		settled:  status == "proved" || status == "archived",
		affinity: r.number("aff"),
		depth:    max(r.number("depth"), 0),
		deps:     r.list("deps"),
	}, err
}

// parseIndexEntry returns the goal that an entry of the library's index proves.
func parseIndexEntry(_, text string) (crdt.Task, error) {
	r, err := parseRecord(text)
	if err != nil {
		return "", err
	}
	if !IsID(r.get("goal")) {
		return "", r.errorAtField("goal", "the goal is %.80q, which is not an id", r.get("goal"))
	}
	return crdt.Task(r.get("goal")), nil
}

func (g goalRecord) band() int {
	if g.affinity < affinityThreshold {
		return recoveryBand
	}
	return rankedBand
}

// rank sorts goals best first, given the goals that the library's index names.
func rank(goals []goalRecord, indexed map[crdt.Task]bool) {
	gaps := make(map[crdt.Task]int)
	for _, goal := range goals {
		for _, dep := range goal.deps {
			if goal.band() == rankedBand && !indexed[crdt.Task(dep)] {
				gaps[goal.id]++
			}
		}
	}
	slices.SortFunc(goals, func(a, b goalRecord) int {
		return cmp.Or(cmp.Compare(b.affinity, a.affinity), cmp.Compare(gaps[a.id], gaps[b.id]), cmp.Compare(a.id, b.id))
	})
}
