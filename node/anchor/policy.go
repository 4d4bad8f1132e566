package anchor

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

// Policy is what the repository and the anchor's operator have decided.
type Policy struct {
	// Strict goals need a lease. So do competitions, and aliases of either.
	Strict []string
	// Competitions gives a goal two or three slots in place of one.
	Competitions map[crdt.Task]int
	// Aliases maps a second name for a task to its id.
	Aliases map[crdt.Task]crdt.Task
	// Hedged goals may get one extra attempt once an agent's is HedgeAfter old.
	Hedged     []string
	HedgeAfter time.Duration

	Attempts   int // for one task, over its lifetime
	PerActor   int // attempts that one key may have running or unresolved
	PerProject int // and all keys together

	// Claimers may take leases. Nil lets every member of the mesh.
	Claimers []crdt.Key
	// Admins may resolve attempts, as an anchor's own key always may.
	Admins []crdt.Key

	Agent, Person Clocks
}

// Clocks are the time limits of one profile.
type Clocks struct {
	Acknowledge time.Duration // from the grant to the first renewal
	Liveness    time.Duration // between renewals
	Grace       time.Duration // added to a Liveness that the holder did not choose
	Progress    time.Duration // between reports of progress
	Deadline    time.Duration // from the grant to the end, whatever is reported
}

// Limits on a policy.
const (
	MaxSlots    = 3
	MaxAttempts = 100
	MaxLeases   = 1_000_000
	// MaxDeadline keeps a lease within the life of the record that announces it.
	MaxDeadline = 60 * 24 * time.Hour
)

// DefaultPolicy makes no goal strict.
func DefaultPolicy() Policy {
	const day = 24 * time.Hour
	return Policy{
		HedgeAfter: 10 * time.Minute,
		Attempts:   3,
		PerActor:   256,
		PerProject: MaxLeases,
		Agent:      Clocks{Acknowledge: 30 * time.Second, Liveness: 5 * time.Minute, Progress: 30 * time.Minute, Deadline: 2 * time.Hour},
		Person:     Clocks{Liveness: 2 * day, Grace: day, Deadline: 14 * day},
	}
}

// PolicyError names the setting that is wrong, by its path in qedmesh.toml.
type PolicyError struct {
	Path    []string
	Problem string
}

func (e *PolicyError) Error() string { return e.Problem }

func wrong(table, key, format string, args ...any) error {
	return &PolicyError{[]string{table, key}, fmt.Sprintf(format, args...)}
}

// Rules is a policy that has been checked and indexed.
type Rules struct {
	Policy
	strict, hedged Patterns
	aliasesOf      map[crdt.Task][]crdt.Task
}

// Compile checks p. Its errors are of type *PolicyError.
func (p Policy) Compile() (*Rules, error) {
	if err := p.checkLimits(); err != nil {
		return nil, err
	}
	rules := &Rules{Policy: p, aliasesOf: map[crdt.Task][]crdt.Task{}}
	for _, alias := range slices.Sorted(maps.Keys(p.Aliases)) {
		task := p.Aliases[alias]
		switch next, chained := p.Aliases[task]; {
		case alias == "" || task == "" || alias == task:
			return nil, wrong("aliases", string(alias), "the alias %q must name another goal", alias)
		case chained:
			return nil, wrong("aliases", string(alias), "%q is an alias of %q, which is itself an alias of %q: name the goal's own id", alias, task, next)
		}
		rules.aliasesOf[task] = append(rules.aliasesOf[task], alias)
	}
	var err error
	rules.hedged, err = CompilePatterns(p.Hedged)
	if err != nil {
		return nil, wrong("leases", "hedge", "%v", err)
	}
	rules.strict, err = rules.widenStrict()
	if err != nil {
		return nil, wrong("leases", "strict", "%v", err)
	}
	return rules, nil
}

func (p Policy) checkLimits() error {
	for _, limit := range []struct {
		key        string
		value, max int
	}{{"attempts", p.Attempts, MaxAttempts}, {"per_actor", p.PerActor, MaxLeases}, {"per_project", p.PerProject, MaxLeases}} {
		if limit.value < 1 || limit.value > limit.max {
			return wrong("leases", limit.key, "%s is %d: choose from 1 to %d", limit.key, limit.value, limit.max)
		}
	}
	for _, task := range slices.Sorted(maps.Keys(p.Competitions)) {
		if slots := p.Competitions[task]; slots < 2 || slots > MaxSlots {
			return wrong("competitions", string(task), "the competition on %q has %d slots: choose 2 or 3", task, slots)
		}
	}
	for _, clock := range []struct {
		table, key string
		value      time.Duration
	}{
		{"agents", "acknowledge", p.Agent.Acknowledge}, {"agents", "liveness", p.Agent.Liveness},
		{"agents", "progress", p.Agent.Progress}, {"agents", "deadline", p.Agent.Deadline},
		{"people", "check_in", p.Person.Liveness}, {"people", "deadline", p.Person.Deadline},
		{"leases", "hedge_after", p.HedgeAfter},
	} {
		if clock.value < time.Second || clock.value > MaxDeadline {
			return wrong(clock.table, clock.key, "%s is %s: choose from 1s to %s", clock.key, usertext.Duration(clock.value), usertext.Duration(MaxDeadline))
		}
	}
	if p.Person.Grace < 0 || p.Person.Grace > MaxDeadline {
		return wrong("people", "grace", "grace is %s: choose from 0s to %s", usertext.Duration(p.Person.Grace), usertext.Duration(MaxDeadline))
	}
	return nil
}

// widenStrict adds competitions and aliases to the strict patterns, so that the
// patterns alone tell a node which goals need a lease.
func (r *Rules) widenStrict() (Patterns, error) {
	sources := slices.Clone(r.Strict)
	for _, task := range slices.Sorted(maps.Keys(r.Competitions)) {
		sources = append(sources, literal(task))
	}
	declared, err := CompilePatterns(sources)
	if err != nil {
		return Patterns{}, err
	}
	for _, task := range slices.Sorted(maps.Keys(r.aliasesOf)) {
		if names := r.names(task); slices.ContainsFunc(names, declared.Match) {
			for _, name := range slices.DeleteFunc(names, declared.Match) {
				sources = append(sources, literal(name))
			}
		}
	}
	if size := crdt.PatternBytes(sources); size > crdt.MaxPatternBytes { // they must fit in a charter
		return Patterns{}, fmt.Errorf("the goals take %d bytes to name, and the limit is %d: use globs such as \"Module:*\"", size, crdt.MaxPatternBytes)
	}
	return CompilePatterns(sources)
}

// StrictPatterns matches every goal that needs a lease, under any of its names.
func (r *Rules) StrictPatterns() Patterns { return r.strict }

// names returns all the names of name's task, its own id first.
func (r *Rules) names(name crdt.Task) []crdt.Task {
	if task, isAlias := r.Aliases[name]; isAlias {
		name = task
	}
	return append([]crdt.Task{name}, r.aliasesOf[name]...)
}

// declarations returns the declarations that these goals are holes of, and their aliases'.
func (r *Rules) declarations(names []crdt.Task) []crdt.Task {
	if !slices.ContainsFunc(names, func(name crdt.Task) bool { return name.Declaration() != name }) {
		return names
	}
	var all []crdt.Task
	for _, name := range names {
		for _, alias := range r.names(name.Declaration()) {
			all = append(all, alias.Declaration())
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// slots returns how many attempts a task may have at once.
func (r *Rules) slots(t task) int {
	slots := 1
	for _, names := range [][]crdt.Task{t.names, t.declarations} {
		for _, name := range names {
			slots = max(slots, r.Competitions[name])
		}
	}
	return slots
}

func (r *Rules) mayClaim(key crdt.Key) bool {
	return r.Claimers == nil || slices.Contains(r.Claimers, key) || slices.Contains(r.Admins, key)
}

func (r *Rules) clocks(profile crdt.Profile) Clocks {
	if profile == crdt.Person {
		return r.Person
	}
	return r.Agent
}
