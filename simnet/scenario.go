package simnet

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

const day = 24 * time.Hour

// Limits on a scenario.
const (
	MaxNodes         = 2000
	MaxGoals         = 100_000
	MaxNodeGoals     = 4_000_000 // nodes times goals, since every node holds every goal
	MaxWorkers       = 64
	MaxDuration      = 400 * day
	MaxScenarioBytes = 1 << 20
)

// Policy is how the nodes of a scenario share the work. Rank and Shard are the
// baselines: the same node, with no mesh.
type Policy string

// The policies.
const (
	Rank  Policy = "rank"  // each takes the goals in rank order
	Shard Policy = "shard" // each takes its own shard first
	Mesh  Policy = "mesh"  // and they share claims, results and failures
)

// Scenario is a mesh and what happens to it. Its fields may be changed before it runs.
type Scenario struct {
	Name string // a built-in scenario's name, or a file's path
	Text string // as it was parsed

	Nodes, Goals int
	Workers      int // on each node
	Shards       int // zero follows the number of live nodes
	Policy       Policy
	Profile      Profile
	// Models are lanes that every node has beside the profile's.
	Models  []Model
	Routing Routing
	// BlindSpot is the share of goals that no model proves. Kinship, from 0 to 1,
	// is how far the models find the same goals hard.
	BlindSpot, Kinship float64
	// Duration is how long the faults last. Zero leaves them until the last
	// timed line has run and every goal has been tried.
	Duration time.Duration

	lines []line
}

// Expectations counts the scenario's expect lines.
func (s *Scenario) Expectations() (count int) {
	for _, l := range s.lines {
		if l.expect != nil {
			count++
		}
	}
	return count
}

// A line is a verb or an expectation, with its timing.
type line struct {
	number int
	text   string
	timed  bool
	at     time.Duration
	every  time.Duration // zero if it runs once
	// One of these is set.
	act    func(*world)
	expect func(*world) error

	lastNode, lastGoal int
}

// Summary returns the comment that opens the scenario.
func (s *Scenario) Summary() string {
	var sentences []string
	for text := range strings.Lines(s.Text) {
		comment, found := strings.CutPrefix(text, "#")
		if !found {
			break
		}
		sentences = append(sentences, strings.TrimSpace(comment))
	}
	return strings.Join(sentences, " ")
}

// validate refuses sizes past the limits, and lines that name what is not there.
func (s *Scenario) validate() error {
	for _, size := range []struct {
		name               string
		value, least, most int
	}{{"nodes", s.Nodes, 1, MaxNodes}, {"goals", s.Goals, 0, MaxGoals}, {"workers", s.Workers, 0, MaxWorkers}, {"shards", s.Shards, 0, MaxNodes}} {
		if size.value < size.least || size.value > size.most {
			return fault.Usagef("%s must be from %d to %d, not %d", size.name, size.least, size.most, size.value)
		}
	}
	if s.Nodes*s.Goals > MaxNodeGoals {
		return fault.Usagef("%d nodes with %d goals each need too much memory: keep nodes times goals to %d", s.Nodes, s.Goals, MaxNodeGoals)
	}
	if s.Policy != Rank && s.Policy != Shard && s.Policy != Mesh {
		return fault.Usagef("the policy must be rank, shard or mesh, not %q", s.Policy)
	}
	if !slices.Contains(Routings, s.Routing) {
		return fault.Usagef("the routing must be one of %s, not %q", strings.Join(routingNames(), ", "), s.Routing)
	}
	for _, l := range s.lines {
		switch {
		case l.lastNode > s.Nodes:
			return s.errorAt(l.number, fmt.Errorf("there is no n%d among %d nodes: raise nodes, or --nodes", l.lastNode, s.Nodes))
		case l.lastGoal > s.Goals:
			return s.errorAt(l.number, fmt.Errorf("there is no g%d among %d goals: raise goals", l.lastGoal, s.Goals))
		case s.Duration > 0 && l.at > s.Duration:
			return s.errorAt(l.number, fmt.Errorf("%s is after the scenario's duration of %s: raise duration", usertext.Duration(l.at), usertext.Duration(s.Duration)))
		case s.Duration == 0 && l.every > 0:
			return s.errorAt(l.number, errors.New(`"every" needs an end: add a line such as "duration 1h"`))
		}
	}
	return nil
}

func (s *Scenario) errorAt(number int, err error) error {
	return fault.Usagef("%s:%d: %w", s.Name, number, err)
}

// DefaultName is the built-in scenario that has only the default settings.
const DefaultName = "calm"

//go:embed scenarios/*.sim
var builtIn embed.FS

// BuiltIn returns the names of the built-in scenarios, in order.
func BuiltIn() []string {
	entries, _ := builtIn.ReadDir("scenarios") // embedded, so it is there
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".sim")
	}
	return names
}

// Load returns the built-in scenario of this name, or else reads the file.
func Load(name string) (*Scenario, error) {
	if text, err := builtIn.ReadFile("scenarios/" + name + ".sim"); err == nil {
		return Parse(name, text)
	}
	text, err := fsutil.ReadAtMost(name, MaxScenarioBytes+1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Usagef("%q is neither a file nor a built-in scenario%s: `qedmesh sim --list` names those", name, usertext.Guess(name, BuiltIn()))
	} else if err != nil {
		return nil, fault.Usage(err)
	}
	return Parse(name, text)
}
