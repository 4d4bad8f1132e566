package simnet

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// RandomName is what the command line calls the scenario that [Random] draws.
const RandomName = "random"

// Random draws a small mesh and a mix of faults. Its Text is a scenario file,
// which can be saved and cut down by hand.
func Random(seed uint64) (*Scenario, error) {
	x := &mixer{dice: rand.New(rand.NewPCG(seed, streamMix))}
	x.nodes, x.goals = 3+x.dice.IntN(4), 4+x.dice.IntN(17)
	x.often = pick(x, 0.1, 0.25, 0.5)
	profile := pick(x, "tactic", "tactic", "tactic", "tactic", "model")
	x.span = pick(x, 15*time.Second, time.Minute, 3*time.Minute)
	if profile == "model" {
		x.span, x.goals = 20*time.Minute, 2+x.goals/4
	}
	x.line("# The faults that seed %d draws.", seed)
	x.line("nodes %d\ngoals %d\nworkers %d\nshards %s", x.nodes, x.goals, pick(x, 1, 1, 2), pick(x, "8", "auto", "1"))
	x.line("profile %s\nduration %v", profile, x.span)
	for _, f := range features() {
		if f.mix != nil {
			f.mix(x)
		}
	}
	slices.SortStableFunc(x.timed, func(a, b timedLine) int { return cmp.Compare(a.at, b.at) })
	for _, l := range x.timed {
		x.line("at %v %s", l.at, l.text)
	}
	return Parse(RandomName, []byte(x.text.String()))
}

// mixer writes a random scenario.
type mixer struct {
	dice         *rand.Rand
	nodes, goals int
	span         time.Duration // the faults' duration
	often        float64       // the chance of each kind of fault
	text         strings.Builder
	timed        []timedLine
}

type timedLine struct {
	at   time.Duration
	text string
}

// line adds a line with no time.
func (x *mixer) line(format string, args ...any) { fmt.Fprintf(&x.text, format+"\n", args...) }

// at adds a timed line.
func (x *mixer) at(moment time.Duration, format string, args ...any) {
	x.timed = append(x.timed, timedLine{moment, fmt.Sprintf(format, args...)})
}

// some adds each of these faults, or not, by chance.
func (x *mixer) some(faults ...func()) {
	for _, add := range faults {
		if x.dice.Float64() < x.often {
			add()
		}
	}
}

// moment draws a time within the span, more often early, while there is work left.
func (x *mixer) moment() time.Duration {
	u := x.dice.Float64()
	return time.Duration(u * u * float64(x.span)).Truncate(time.Millisecond)
}

// interval draws two moments, in order.
func (x *mixer) interval() (from, to time.Duration) {
	from = x.moment()
	return from, from + time.Duration(x.dice.Float64()*float64(x.span-from)).Truncate(time.Millisecond)
}

func (x *mixer) node() string { return fmt.Sprintf("n%d", 1+x.dice.IntN(x.nodes)) }

func (x *mixer) goal() string { return fmt.Sprintf("g%d", 1+x.dice.IntN(x.goals)) }

// someNodes draws a range of nodes that leaves at least one out.
func (x *mixer) someNodes() string {
	size := 1 + x.dice.IntN(x.nodes-1)
	first := 1 + x.dice.IntN(x.nodes-size+1)
	return fmt.Sprintf("n%d-n%d", first, first+size-1)
}

func pick[T any](x *mixer, choices ...T) T { return choices[x.dice.IntN(len(choices))] }
