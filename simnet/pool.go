package simnet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// fetchPeriod is the longest that a node takes to see a change upstream.
const fetchPeriod = time.Minute

// goal is one goal as upstream has it now.
type goal struct {
	node.Goal
	file   int
	merged bool
}

// pool is upstream's goals, and the truth about them.
type pool struct {
	w      *world
	dice   *rand.Rand
	goals  []*goal
	added  int // goals that are declarations of their own
	files  [][]*goal
	reads  map[int]node.FileRead // by file, so that all the nodes share one
	byTask map[crdt.Task]*goal
	truths map[crdt.Subject]*truth
	// proves gives the goal that a good blob proves.
	proves map[crdt.Hash]crdt.Subject
	// changes lists each change upstream, and seen how many each machine has fetched.
	changes []change
	seen    []int
	// derived gives when a goal was first proved from its parts or from a lemma.
	derived map[crdt.Subject]time.Duration
	// progressed is when a goal was last tried for the first time.
	progressed time.Duration
}

// change says that a goal's file must be read again.
type change struct {
	goal   *goal
	merged bool
}

func (p *pool) init(w *world) {
	*p = pool{
		w: w, dice: rand.New(rand.NewPCG(w.seed, streamGoals)), seen: make([]int, w.scenario.Nodes),
		reads: map[int]node.FileRead{}, derived: map[crdt.Subject]time.Duration{},
		byTask: map[crdt.Task]*goal{}, truths: map[crdt.Subject]*truth{}, proves: map[crdt.Hash]crdt.Subject{},
	}
	for range w.scenario.Goals {
		p.add()
	}
}

func poolFeature() feature {
	edit := func(usage string, do func(*pool, *goal)) verb {
		return verb{usage, func(ws *words) func(*world) {
			index := ws.goal()
			return func(w *world) { do(&w.pool, w.pool.goals[index]) }
		}}
	}
	return feature{
		verbs: []verb{
			{"add N", func(ws *words) func(*world) {
				count := ws.number(1, MaxGoals)
				return func(w *world) {
					for range min(count, min(MaxGoals, MaxNodeGoals/len(w.machines))-len(w.pool.goals)) {
						w.pool.touch(w.pool.add())
					}
				}
			}},
			edit("restate GOAL", func(p *pool, g *goal) {
				p.bind(g)
				p.touch(g)
			}),
			edit("reimport GOAL", func(p *pool, g *goal) {
				g.Context = crdt.Sum(g.Context[:])
				p.touch(g)
			}),
			edit("outline GOAL", (*pool).outline),
			edit("merge GOAL", (*pool).merge),
		},
		mix: func(x *mixer) {
			edit := func(name string) func() { return func() { x.at(x.moment(), "%s %s", name, x.goal()) } }
			x.some(edit("restate"), edit("restate"), edit("reimport"), edit("merge"), edit("merge"),
				func() { x.at(x.moment(), "add %d", 1+x.dice.IntN(6)) })
		},
		boot: func(w *world, m *machine) []node.Event { return w.pool.checkout(m) },
	}
}

func (p *pool) add() *goal {
	index := p.added
	p.added++
	g := &goal{file: index / p.w.scenario.Profile.GoalsPerFile}
	g.Task, g.File = crdt.Task(fmt.Sprintf("g%d", index+1)), fmt.Sprintf("F%d.lean", g.file+1)
	g.Line, g.Rank = index+1, index
	p.bind(g)
	if g.file == len(p.files) {
		p.files = append(p.files, nil)
	}
	p.goals, p.files[g.file], p.byTask[g.Task] = append(p.goals, g), append(p.files[g.file], g), g
	return g
}

// bind gives a goal a new statement.
func (p *pool) bind(g *goal) {
	g.Binding = crdt.Sum(append(g.Binding[:], g.Task...))
	p.truths[g.Subject] = p.w.scenario.Profile.draw(p.dice)
	if len(p.w.scenario.Models) > 0 {
		g.Statement = p.w.statementOf(g.Subject)
	}
}

// outline has upstream replace a goal's hole with another of the same declaration.
// A whole proof becomes two holes, and scenarios then mean the first.
func (p *pool) outline(g *goal) {
	if g.merged {
		return
	}
	holes := []*goal{g}
	if g.Task == g.Task.Declaration() {
		holes = append(holes, new(*g))
		p.goals, p.files[g.file] = append(p.goals, holes[1]), append(p.files[g.file], holes[1])
	}
	for _, hole := range holes {
		hole.Task = crdt.Task(fmt.Sprintf("%s#%06x", hole.Task.Declaration(), len(p.byTask)))
		p.byTask[hole.Task] = hole
		p.bind(hole)
	}
	p.touch(g)
}

// merge has upstream's main prove a goal. The first merge wins.
func (p *pool) merge(g *goal) {
	if !g.merged {
		g.merged = true
		p.announce(change{g, true})
	}
}

func (p *pool) touch(g *goal) { p.announce(change{goal: g}) }

// announce has each node fetch a change, with any others made by then.
func (p *pool) announce(c change) {
	delete(p.reads, c.goal.file)
	for _, m := range p.w.machines {
		if p.seen[m.index] == len(p.changes) {
			period := min(fetchPeriod, 10*p.w.scenario.Profile.Median)
			p.w.after(p.w.between(0, period), func() { p.fetch(m) })
		}
	}
	p.changes = append(p.changes, c)
}

func (p *pool) fetch(m *machine) {
	var merged []crdt.Task
	var files []int
	for _, c := range p.changes[p.seen[m.index]:] {
		files = append(files, c.goal.file)
		if c.merged {
			merged = append(merged, c.goal.Task)
		}
	}
	p.seen[m.index] = len(p.changes)
	if len(files) == 0 || m.node == nil {
		return
	}
	var events []node.Event
	if len(merged) > 0 {
		events = append(events, node.GoalsMerged{Tasks: merged})
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		events = append(events, p.read(file))
	}
	m.step(append(events, node.ProjectRead{})...)
}

// checkout returns what a node reads when it starts.
func (p *pool) checkout(m *machine) []node.Event {
	p.seen[m.index] = len(p.changes)
	events := make([]node.Event, 0, len(p.files)+1)
	for file := range p.files {
		events = append(events, p.read(file))
	}
	return append(events, node.ProjectRead{})
}

// read returns a file's open goals. A merged one is a hole no longer.
func (p *pool) read(file int) node.FileRead {
	if read, known := p.reads[file]; known {
		return read
	}
	read := node.FileRead{Path: p.files[file][0].File}
	for _, g := range p.files[file] {
		if !g.merged {
			read.Goals = append(read.Goals, g.Goal)
		}
	}
	p.reads[file] = read
	return read
}

// write makes the two blobs of a proof, each good or not.
func (p *pool) write(subject crdt.Subject, author string, goodSource, goodCertificate bool) (source, certificate crdt.Hash) {
	blob := func(kind string, good bool) crdt.Hash {
		name := crdt.Sum(fmt.Appendf(nil, "%s %t %s %s", kind, good, author, subject.Binding[:]))
		if good {
			p.proves[name] = subject
		}
		return name
	}
	return blob("source", goodSource), blob("certificate", goodCertificate)
}

func (p *pool) noteTried(t *truth) {
	if !t.tried {
		t.tried, p.progressed = true, p.w.now
	}
}

// untried returns an open goal that no attempt has run its course on, or nil.
func (p *pool) untried() *goal {
	for _, g := range slices.Backward(p.goals) {
		if !g.merged && !p.truths[g.Subject].tried {
			return g
		}
	}
	return nil
}

// provable counts the goals that can be proved, but for those that a person proved first.
func (p *pool) provable() (count int) {
	for _, g := range p.goals {
		t := p.truths[g.Subject]
		_, derived := p.derived[g.Subject]
		splits := slices.ContainsFunc(logicOf(p.w).plans[g.Subject], func(s *sketch) bool { return s.solvable })
		if derived || (t.provable || t.found || splits || p.w.modelsProve(g.Subject)) && (t.tried || !g.merged) {
			count++
		}
	}
	return count
}
