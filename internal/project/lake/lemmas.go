package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// shelf is the open theorems that a hole's proof could use: those above it in its
// file, and those that the file imports. So no goal ever leans on itself.
type shelf struct {
	file *File // of the checkout
	hole int
}

// lemma is a goal that is a theorem's whole proof.
type lemma struct {
	subject crdt.Subject
	given   worker.Given
}

// openTheorem is Lean's Qedmesh.Goals.OpenTheorem.
type openTheorem struct {
	Module      string `json:"module"`
	Declaration string `json:"declaration"`
}

func (t openTheorem) task() crdt.Task { return crdt.Task(t.Module + ":" + t.Declaration) }

func (s shelf) find(task crdt.Task) (lemma, bool) {
	f := s.file
	if f.holes[task] == nil {
		module, _, _ := strings.Cut(string(task), ":")
		f = f.seenModule(module) // whether f does import it is for the judge to see
	}
	if f == nil || f.holes[task] == nil {
		return lemma{}, false
	}
	h := f.holes[task][0]
	found := lemma{f.goal(task).Subject, worker.Given{Name: h.Declaration, Certificate: h.Certificate}}
	if f != s.file {
		found.given.Module = f.module
	}
	return found, h.Whole && h.Declaration != "" && h.Certificate != nil && (f != s.file || h.CommandStop <= s.hole)
}

// sees reports whether other is a reading of s as it was when f was read.
func (f *File) sees(other *File, s *source) bool {
	return other != nil && !other.unread() && other.tree.version(other.source) == f.tree.version(s)
}

// canTell fails if a lean may be in a file that has yet to be read. Passing over
// it would reject a good proof.
func (s shelf) canTell(uses []crdt.Subject) error {
	f := s.file
	f.workspace.mu.Lock()
	defer f.workspace.mu.Unlock()
	for _, lean := range uses {
		module, _, _ := strings.Cut(string(lean.Task), ":")
		for _, other := range f.tree.bySuffix[sourcePath(module)] {
			if other.mayHold && !other.borrowed && other.path != f.source.path && !f.sees(f.workspace.files[other.path], other) {
				return fmt.Errorf("the lemma %.200s is in %s, which has not been read as it is now", lean.Task, other.path)
			}
		}
	}
	return nil
}

// allowed returns those of the theorems that are proved, for the judge and for the node.
func (s shelf) allowed(theorems []openTheorem, proved func(crdt.Subject) bool) (given []worker.Given, uses []crdt.Subject) {
	for _, theorem := range theorems {
		found, ok := s.find(theorem.task())
		if ok && proved != nil && proved(found.subject) && len(uses) < crdt.MaxUses && !slices.Contains(uses, found.subject) {
			given, uses = append(given, found.given), append(uses, found.subject)
		}
	}
	return given, uses
}

// givens returns what the judge needs of leans. It passes over any that the hole cannot use.
func (s shelf) givens(ctx context.Context, uses []crdt.Subject) ([]worker.Given, error) {
	if err := s.canTell(uses); err != nil {
		return nil, err
	}
	var given []worker.Given
	for i, lean := range uses {
		found, ok := s.find(lean.Task)
		name, local := strings.CutPrefix(string(lean.Task), s.file.module+":")
		switch {
		case slices.ContainsFunc(uses[:i], func(other crdt.Subject) bool { return other.Task == lean.Task }):
		case ok && found.subject == lean:
			given = append(given, found.given)
		case local && s.file.holes[lean.Task] == nil:
			// It has been filled since, but the certificate still leaves its proof out.
			var finished []byte
			if err := s.file.at(spot{Place: prooftext.Place{Start: s.hole}}).ask(ctx, worker.Elaborator, worker.OpLemma, name, &finished); err != nil {
				return nil, err
			}
			if finished != nil {
				given = append(given, worker.Given{Name: name, Certificate: finished})
			}
		}
	}
	return given, nil
}

// using returns the hole with just these goals counted as proved.
func (o *Hole) using(uses []crdt.Subject) (*Hole, error) {
	narrowed := *o
	narrowed.proved = func(goal crdt.Subject) bool { return slices.Contains(uses, goal) }
	return &narrowed, o.lemmas.canTell(uses)
}

// wants lists the goals that a source uses as lemmas, though they are not proved yet.
func (o *Hole) wants(p placement) (tasks []crdt.Task) {
	for _, theorem := range p.Lemmas {
		if found, ok := o.lemmas.find(theorem.task()); ok && !slices.Contains(p.uses, found.subject) {
			tasks = append(tasks, theorem.task())
		}
	}
	return tasks
}
