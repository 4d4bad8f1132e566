// Package forgemodel is a forge in memory: upstream, its forks and its pull
// requests, with no I/O. It answers an outbox's calls in tests and simulations.
package forgemodel

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// Forge is the whole forge. Any two changes to one file conflict.
type Forge struct {
	Pulls []*Pull // the first is number 1
	// Runs is how many CI jobs are running, or nil if that cannot be found out.
	Runs *int
	CI   outbox.CI
	// Broken holds the goals whose proofs do not build.
	Broken map[crdt.Task]bool
	Calls  map[outbox.Kind]int

	head      int
	proved    map[crdt.Task]bool
	changedAt map[string]int // the head that last changed each file
	commits   map[string]commit
	branches  map[branch]string
}

// Pull is a pull request, and the fork that it came from.
type Pull struct {
	outbox.Pull
	Fork string
}

type commit struct {
	base int
	file string
}

type branch struct{ fork, name string }

// New returns a forge with no pull requests, and CI that is idle and green.
func New() *Forge {
	return &Forge{
		Runs: new(0), CI: outbox.Green, Broken: map[crdt.Task]bool{}, Calls: map[outbox.Kind]int{},
		proved: map[crdt.Task]bool{}, changedAt: map[string]int{}, commits: map[string]commit{}, branches: map[branch]string{},
	}
}

// Do makes a call on behalf of a fork.
func (f *Forge) Do(now crdt.Time, fork string, call outbox.Call) (result outbox.Result) {
	f.Calls[call.Kind]++
	entry, at := call.Entry, branch{fork, call.Entry.Branch}
	pull := f.openOn(at)
	switch call.Kind {
	case outbox.Look:
		result.View = f.view(fork, call)
	case outbox.Build:
		result.Built = f.build(call.Proofs)
	case outbox.Push:
		f.branches[at] = entry.Commit()
		if pull != nil {
			pull.Head = entry.Commit()
		}
	case outbox.Create:
		if pull != nil || f.branches[at] == "" {
			result.Failure = &outbox.Failure{Message: "the branch is missing, or has a pull request already"}
			break
		}
		pull = f.Open(now, fork)
		pull.Branch, pull.Head = entry.Branch, f.branches[at]
		pull.describe(entry)
		result.Created = pull.Pull
	case outbox.Edit:
		f.Pulls[entry.Number-1].describe(entry)
	case outbox.Close, outbox.Delete:
		if pull != nil {
			pull.State, pull.Sources = outbox.PullClosed, nil
		}
		if call.Kind == outbox.Delete {
			delete(f.branches, at)
		}
	case outbox.Inspect:
		result.Inspection = outbox.Inspection{CI: f.CI, Failed: "build"}
	}
	return result
}

func (p *Pull) describe(entry outbox.Entry) {
	p.File, p.Goals, p.Sources = entry.Proofs[0].File, entry.Tasks(), nil
	for _, proof := range entry.Proofs {
		p.Sources = append(p.Sources, proof.Source)
	}
}

func (f *Forge) openOn(at branch) *Pull {
	for _, pull := range f.Pulls {
		if pull.State == outbox.PullOpen && (branch{pull.Fork, pull.Branch}) == at {
			return pull
		}
	}
	return nil
}

func (f *Forge) view(fork string, call outbox.Call) outbox.View {
	view := outbox.View{Head: strconv.Itoa(f.head), Drift: map[string]outbox.Drift{}}
	if call.CountRuns && f.Runs != nil {
		view.Runs = new(*f.Runs)
	}
	for _, pull := range f.Pulls {
		seen := pull.Pull
		seen.OurFork = pull.Fork == fork
		view.Pulls = append(view.Pulls, seen)
	}
	for _, entry := range call.Entries {
		if f.conflicts(entry.Commit()) {
			view.Drift[entry.Branch] = outbox.Conflicting
		}
	}
	view.Waste = outbox.NewWaste(len(f.In(outbox.PullClosed)), len(f.Pulls))
	return view
}

func (f *Forge) conflicts(id string) bool {
	return f.changedAt[f.commits[id].file] > f.commits[id].base
}

func (f *Forge) build(proofs []outbox.Proof) outbox.Built {
	built := outbox.Built{Base: strconv.Itoa(f.head), LeftOut: map[crdt.Task]string{}}
	for _, proof := range proofs {
		if task := proof.Goal.Task; f.proved[task] || f.Broken[task] {
			built.LeftOut[task] = "it does not fit"
		} else {
			built.Filled = append(built.Filled, task)
		}
	}
	if len(built.Filled) > 0 {
		built.Commit = fmt.Sprint("commit-", len(f.commits))
		built.Branch, built.Title = "for-"+built.Commit, fmt.Sprint(built.Filled)
		f.commits[built.Commit] = commit{f.head, proofs[0].File}
	}
	return built
}

// Open opens a pull request, as a person would.
func (f *Forge) Open(now crdt.Time, fork string, goals ...crdt.Task) *Pull {
	pull := &Pull{outbox.Pull{Number: len(f.Pulls) + 1, Created: now, Goals: goals}, fork}
	f.Pulls = append(f.Pulls, pull)
	return pull
}

// Merge merges a pull request if it is open and does not conflict.
func (f *Forge) Merge(pull *Pull) bool {
	if pull.State != outbox.PullOpen || f.conflicts(pull.Head) || slices.ContainsFunc(pull.Goals, f.Proved) {
		return false
	}
	pull.State = outbox.PullMerged
	f.Commit(pull.File, pull.Goals...)
	return true
}

// Commit changes a file on upstream's main, and proves the given goals there.
func (f *Forge) Commit(file string, proves ...crdt.Task) {
	f.head++
	if file != "" {
		f.changedAt[file] = f.head
	}
	for _, task := range proves {
		f.proved[task] = true
	}
}

// Proved reports whether upstream's main proves task.
func (f *Forge) Proved(task crdt.Task) bool { return f.proved[task] }

// In returns the pull requests that are in a state.
func (f *Forge) In(state outbox.PullState) []*Pull {
	return slices.DeleteFunc(slices.Clone(f.Pulls), func(pull *Pull) bool { return pull.State != state })
}

// Branches counts the branches on all forks.
func (f *Forge) Branches() int { return len(f.branches) }
