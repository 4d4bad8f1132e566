package simnet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/sim/plot"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

// The timeline shows no more than a browser draws quickly and an eye can read.
const (
	maxTimelineNodes = 200
	maxTimelineGoals = 2000
	maxTimelineSpans = 20_000
	maxTimelineMarks = 100
)

var (
	foundProof = plot.Key{Name: "found a proof", Colour: plot.Green}
	foundNone  = plot.Key{Name: "found none", Colour: plot.Grey}
	cutShort   = plot.Key{Name: "cut short", Colour: plot.Orange}
	duplicate  = plot.Key{Name: "duplicate", Colour: plot.Red}
)

// outcome returns a span's colour on the timeline, and what came of it in words.
func (s Span) outcome() (plot.Colour, string) {
	key := cutShort
	switch s.Ending {
	case Proved:
		key = foundProof
	case Failed, Missed:
		key = foundNone
	}
	told := cmp.Or(s.Instead, key.Name)
	if s.Ending == Missed {
		told += " in a quick pass"
	}
	if s.Duplicate {
		return duplicate.Colour, told + " (duplicate)"
	}
	return key.Colour, told
}

func nodeName(index int) string { return fmt.Sprintf("n%d", index+1) }

func moment(at time.Duration) string { return usertext.Duration(at.Round(10 * time.Millisecond)) }

// timeline draws every node's attempts, and lets the reader pick a goal to follow.
func timeline(r *Result) *plot.Timeline {
	byGoal, drawn := map[crdt.Task][]Span{}, 0
	var until time.Duration
	for _, span := range r.Spans {
		if span.Node < maxTimelineNodes && drawn < maxTimelineSpans && (byGoal[span.Goal] != nil || len(byGoal) < maxTimelineGoals) {
			byGoal[span.Goal], drawn, until = append(byGoal[span.Goal], span), drawn+1, max(until, span.To)
		}
	}
	marks := r.Marks[:min(len(r.Marks), maxTimelineMarks)]
	for _, mark := range marks {
		if mark.Text != faultsStop || slices.ContainsFunc(r.Cuts, func(cut Period) bool { return cut.To == mark.At }) {
			until = max(until, mark.At)
		}
	}
	until = max(until+until/50, time.Second) // so that the last mark is inside
	unit, convert := unitFor(until)

	chart := &plot.Timeline{
		Title: "Attempts under " + string(r.Policy), Unit: unit, Until: convert(until),
		Legend: []plot.Key{foundProof, foundNone, cutShort, duplicate}, BandName: "the network is cut", Question: "Follow a goal",
	}
	if drawn < len(r.Spans) {
		chart.Title += fmt.Sprintf(" (%d of %d, on at most %d nodes and %d goals)", drawn, len(r.Spans), maxTimelineNodes, maxTimelineGoals)
	}
	for i := range min(r.Nodes, maxTimelineNodes) {
		chart.Rows = append(chart.Rows, nodeName(i))
	}
	for _, mark := range marks {
		if mark.At <= until {
			chart.Moments = append(chart.Moments, plot.Moment{At: convert(mark.At), Time: moment(mark.At), Name: mark.Text})
		}
	}
	for _, cut := range r.Cuts {
		if cut.From < until {
			chart.Bands = append(chart.Bands, plot.Band{From: convert(cut.From), To: convert(min(cut.To, until))})
		}
	}
	stages, mostSpans := stagesOf(r.Cuts), 0
	for i, task := range slices.SortedFunc(maps.Keys(byGoal), inNumberOrder) {
		topic := plot.Topic{Name: string(task), Tables: historyOf(byGoal[task], stages)}
		for _, span := range byGoal[task] {
			colour, told := span.outcome()
			topic.Stretches = append(topic.Stretches, plot.Stretch{
				Row: span.Node, From: convert(span.From), To: convert(span.To), Colour: colour,
				Hint: fmt.Sprintf("%s on %s from %s to %s: %s", nodeName(span.Node), task, moment(span.From), moment(span.To), told),
			})
		}
		chart.Topics = append(chart.Topics, topic)
		if len(byGoal[task]) > mostSpans {
			chart.Picked, mostSpans = i, len(byGoal[task])
		}
	}
	return chart
}

// inNumberOrder puts g2 before g10, and a goal's parts and holes right after it.
func inNumberOrder(a, b crdt.Task) int {
	rootA, rootB := rootTask(a).Declaration(), rootTask(b).Declaration()
	return cmp.Or(cmp.Compare(len(rootA), len(rootB)), cmp.Compare(a, b))
}

// stage is a part of a run in which the network is whole, or cut.
type stage struct {
	Period
	name string
}

func stagesOf(cuts []Period) []stage {
	const forever = MaxDuration * 10
	if len(cuts) == 0 {
		return []stage{{Period{0, forever}, "The whole run"}}
	}
	var stages []stage
	var whole time.Duration
	name := "the cut"
	for i, cut := range cuts {
		if len(cuts) > 1 {
			name = fmt.Sprint("cut ", i+1)
		}
		if whole < cut.From {
			stages = append(stages, stage{Period{whole, cut.From}, fmt.Sprintf("Before %s, until %s", name, moment(cut.From))})
		}
		stages = append(stages, stage{cut, fmt.Sprintf("During %s, %s to %s", name, moment(cut.From), moment(cut.To))})
		whole = cut.To
	}
	return append(stages, stage{Period{whole, forever}, fmt.Sprintf("After %s, from %s", name, moment(whole))})
}

// historyOf lists who worked on a goal in each stage. An attempt is in every stage that it
// touches. With several cuts, the stages in which nobody did are left out.
func historyOf(spans []Span, stages []stage) (tables []plot.Table) {
	const stagesOfOneCut = 3
	for _, s := range stages {
		table := plot.Table{Caption: s.name, Headings: []string{"Node", "From", "To", "Outcome"}, Empty: "Nobody worked on it."}
		for _, span := range spans {
			if _, told := span.outcome(); span.From < s.To && span.To > s.From {
				table.Rows = append(table.Rows, []string{nodeName(span.Node), moment(span.From), moment(span.To), told})
			}
		}
		if len(table.Rows) > 0 || len(stages) <= stagesOfOneCut {
			tables = append(tables, table)
		}
	}
	return tables
}
