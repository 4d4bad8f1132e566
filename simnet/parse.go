package simnet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

// formatVersion is that of scenario files.
const formatVersion = 1

// Parse reads a scenario. An error gives the name and the line.
func Parse(name string, data []byte) (*Scenario, error) {
	if len(data) > MaxScenarioBytes {
		return nil, fault.Usagef("%s: a scenario is at most %d bytes long", name, MaxScenarioBytes)
	}
	decoded, err := usertext.Decode(data)
	if err != nil {
		return nil, fault.Usagef("%s: %w", name, err)
	}
	if strings.TrimSpace(decoded) == "" {
		return nil, fault.Usagef("%s: it is empty; `qedmesh sim partition --print` prints a scenario to start from", name)
	}
	s := &Scenario{
		Name: name, Text: decoded,
		Nodes: 8, Goals: 100, Workers: 1, Shards: 8, Policy: Mesh, Profile: ModelProfile(),
		Routing: CheapFirst, Kinship: 0.7,
	}
	for i, text := range strings.Split(s.Text, "\n") {
		text, _, _ = strings.Cut(text, "#")
		fields := strings.Fields(strings.ReplaceAll(strings.ToLower(text), "|", " | "))
		if len(fields) == 0 {
			continue
		}
		if err := s.parseLine(i+1, &words{rest: fields}); err != nil {
			return nil, s.errorAt(i+1, err)
		}
	}
	return s, s.validate()
}

// A setting is a line that sets a field of the scenario.
type setting struct {
	usage string
	parse func(*words, *Scenario)
}

func settings() []setting {
	return []setting{
		{"version N", func(ws *words, _ *Scenario) {
			if version := ws.number(1, 1<<30); version > formatVersion {
				ws.failf("scenario format %d is newer than format %d: upgrade qedmesh", version, formatVersion)
			}
		}},
		{"nodes N", func(ws *words, s *Scenario) { s.Nodes = ws.number(1, MaxNodes) }},
		{"goals N", func(ws *words, s *Scenario) { s.Goals = ws.number(0, MaxGoals) }},
		{"workers N", func(ws *words, s *Scenario) { s.Workers = ws.number(0, MaxWorkers) }},
		{"duration DURATION", func(ws *words, s *Scenario) { s.Duration = ws.duration() }},
		{"policy rank|shard|mesh", func(ws *words, s *Scenario) { s.Policy = Policy(ws.oneOf("rank", "shard", "mesh")) }},
		{"shards N|auto", func(ws *words, s *Scenario) {
			s.Shards = 0
			if !ws.take("auto") {
				s.Shards = ws.number(1, MaxNodes)
			}
		}},
		{"profile model|tactic [SUCCESS%]", func(ws *words, s *Scenario) {
			s.Profile = ModelProfile()
			if ws.oneOf("model", "tactic") == "tactic" {
				s.Profile = TacticProfile()
			}
			if ws.more() {
				s.Profile.Success = ws.share()
			}
		}},
	}
}

// grammar holds every kind of line by its first word.
type grammar struct {
	settings map[string]setting
	verbs    map[string]verb
	checks   map[string]check
}

var language = sync.OnceValue(func() grammar {
	g := grammar{map[string]setting{}, map[string]verb{}, map[string]check{}}
	name := func(usage string) string { return strings.Fields(usage)[0] }
	for _, s := range slices.Concat(settings(), laneSettings()) {
		g.settings[name(s.usage)] = s
	}
	for _, f := range features() {
		for _, v := range f.verbs {
			g.verbs[name(v.usage)] = v
		}
		for _, c := range f.checks {
			g.checks[name(c.usage)] = c
		}
	}
	return g
})

func (s *Scenario) parseLine(number int, ws *words) error {
	g := language()
	l := line{number: number}
	if ws.take("at") {
		l.timed, l.at = true, ws.duration()
	}
	if ws.take("every") {
		l.every = ws.duration()
		if l.every < time.Second {
			ws.failf("the period must be at least 1s")
		}
		if !l.timed {
			l.timed, l.at = true, l.every
		}
	}
	l.text = strings.Join(ws.rest, " ")
	name := ws.next("what happens then")
	if ws.err != nil {
		return ws.err
	}

	var usage string
	if v, known := g.verbs[name]; known {
		usage, l.act = v.usage, v.parse(ws)
	} else if name == "expect" {
		c, known := g.checks[ws.next("")]
		if !known {
			return fmt.Errorf("after expect comes one of %s", names(g.checks))
		}
		usage, l.expect = "expect "+c.usage, c.parse(ws)
	} else if set, known := g.settings[name]; !known {
		if guess := usertext.Guess(name, slices.Concat(sortedNames(g.settings), sortedNames(g.verbs), []string{"expect"})); guess != "" {
			return fmt.Errorf("%q is not a setting or a verb%s", name, guess)
		}
		return fmt.Errorf("%q is not a setting (%s), a verb (%s) or expect", name, names(g.settings), names(g.verbs))
	} else if l.timed {
		return fmt.Errorf("%s is fixed for the whole run: write it with no time", name)
	} else {
		usage = set.usage
		set.parse(ws, s)
	}
	if ws.more() {
		ws.failf("%q is one word too many", ws.rest[0])
	}
	if ws.err != nil && strings.Contains(usage, "NODES") {
		return fmt.Errorf("%w (write: %s); NODES is all, or a list such as n1,n4-n6", ws.err, usage)
	} else if ws.err != nil {
		return fmt.Errorf("%w (write: %s)", ws.err, usage)
	}
	if l.act != nil || l.expect != nil {
		l.lastNode, l.lastGoal = ws.lastNode, ws.lastGoal
		s.lines = append(s.lines, l)
	}
	return nil
}

func sortedNames[V any](kinds map[string]V) []string { return slices.Sorted(maps.Keys(kinds)) }

func names[V any](kinds map[string]V) string { return strings.Join(sortedNames(kinds), ", ") }
