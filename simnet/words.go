package simnet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// words reads the arguments of one line. After its first error every method
// returns a zero value, so a verb reads all that it needs and checks nothing.
type words struct {
	rest []string
	err  error
	// The highest node and goal that the line names, counting from one.
	lastNode, lastGoal int
}

func (ws *words) failf(format string, args ...any) {
	if ws.err == nil {
		ws.err = fmt.Errorf(format, args...)
	}
}

func (ws *words) more() bool { return ws.err == nil && len(ws.rest) > 0 }

// next returns the next word. What describes it, in case it is missing.
func (ws *words) next(what string) string {
	if !ws.more() {
		ws.failf("%s is missing", what)
		return ""
	}
	word := ws.rest[0]
	ws.rest = ws.rest[1:]
	return word
}

// take consumes the next word if it is this one.
func (ws *words) take(word string) bool {
	found := ws.more() && ws.rest[0] == word
	if found {
		ws.rest = ws.rest[1:]
	}
	return found
}

func (ws *words) oneOf(choices ...string) string {
	list := "one of " + strings.Join(choices, ", ")
	word := ws.next(list)
	if !slices.Contains(choices, word) {
		ws.failf("%q is not %s", word, list)
		return choices[0]
	}
	return word
}

func (ws *words) number(least, most int) int {
	word := ws.next("a number")
	value, err := strconv.Atoi(word)
	if err != nil || value < least || value > most {
		ws.failf("%q is not a whole number from %d to %d", word, least, most)
		return least
	}
	return value
}

// share reads a percentage, as a fraction.
func (ws *words) share() float64 {
	word := ws.next("a percentage")
	digits, marked := strings.CutSuffix(word, "%")
	value, err := strconv.ParseFloat(digits, 64)
	if inRange := value >= 0 && value <= 100; err != nil || !inRange || !marked && !ws.take("%") {
		ws.failf("%q is not a percentage from 0%% to 100%%", word)
		return 0
	}
	return value / 100
}

// offset reads a duration that may be negative.
func (ws *words) offset() time.Duration {
	word := ws.next("a duration")
	text, unit := word, time.Duration(1)
	if days, found := strings.CutSuffix(word, "d"); found && !strings.ContainsAny(days, "hms") {
		text, unit = days+"h", 24
	}
	value, err := time.ParseDuration(text)
	if err != nil || value.Abs() > MaxDuration/unit {
		ws.failf("%q is not a duration such as 250ms, 90s, 1h30m or 7d, of at most %dd", word, MaxDuration/day)
		return 0
	}
	return (value * unit).Round(time.Millisecond)
}

func (ws *words) duration() time.Duration {
	value := ws.offset()
	if value < 0 {
		ws.failf("%v is negative", value)
		return 0
	}
	return value
}

// node reads one node's name, and returns its index.
func (ws *words) node() int { return ws.index(ws.next("a node"), "n", MaxNodes, &ws.lastNode) }

// goal reads one goal's name, and returns its index.
func (ws *words) goal() int { return ws.index(ws.next("a goal"), "g", MaxGoals, &ws.lastGoal) }

// task reads one goal's name, and returns its id.
func (ws *words) task() crdt.Task { return crdt.Task(fmt.Sprintf("g%d", ws.goal()+1)) }

func (ws *words) index(word, prefix string, most int, last *int) int {
	digits, named := strings.CutPrefix(word, prefix)
	value, err := strconv.Atoi(digits)
	if !named || err != nil || value < 1 || value > most {
		ws.failf("%q is not a name from %s1 to %s%d", word, prefix, prefix, most)
		return 0
	}
	*last = max(*last, value)
	return value - 1
}

// A group is some nodes, as ranges of indexes. Empty, it is all of them.
type group [][2]int

// nodes reads "all", or a list such as "n1,n4-n6".
func (ws *words) nodes() group {
	if ws.take("all") {
		return nil
	}
	list := ws.next("a list of nodes")
	for strings.HasSuffix(list, ",") {
		list += ws.next("a node")
		if ws.err != nil {
			return nil
		}
	}
	var g group
	for item := range strings.SplitSeq(list, ",") {
		first, last, ranged := strings.Cut(item, "-")
		if !ranged {
			last = first
		}
		from, to := ws.index(first, "n", MaxNodes, &ws.lastNode), ws.index(last, "n", MaxNodes, &ws.lastNode)
		if from > to {
			ws.failf("%q runs backwards", item)
		}
		g = append(g, [2]int{from, to})
	}
	return g
}

func (g group) has(m *machine) bool {
	return len(g) == 0 || slices.ContainsFunc(g, func(span [2]int) bool { return span[0] <= m.index && m.index <= span[1] })
}

// overlaps reports whether two lists name the same node.
func (g group) overlaps(other group) bool {
	return slices.ContainsFunc(g, func(a [2]int) bool {
		return slices.ContainsFunc(other, func(b [2]int) bool { return a[0] <= b[1] && b[0] <= a[1] })
	})
}

func (g group) in(w *world) []*machine {
	return slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return !g.has(m) })
}

// each makes an action that does something to every node of the group.
func (g group) each(do func(*machine)) func(*world) {
	return func(w *world) {
		for _, m := range g.in(w) {
			do(m)
		}
	}
}
