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

// lemmaScope is the open theorems that a hole's proof could use: those above it in its
// file, and those that the file imports. So no goal ever uses itself.
type lemmaScope struct {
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

func (s lemmaScope) find(task crdt.Task) (lemma, bool) {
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

// requireRead fails if one of the uses may be in a file that has yet to be read. Passing over
// it would reject a good proof.
func (s lemmaScope) requireRead(uses []crdt.Subject) error {
	f := s.file
	f.workspace.mu.Lock()
	defer f.workspace.mu.Unlock()
	for _, use := range uses {
		module, _, _ := strings.Cut(string(use.Task), ":")
		for _, other := range f.tree.bySuffix[sourcePath(module)] {
			if f.tree.mayHaveHole(other) && !other.importOnly && other.path != f.source.path && !f.sees(f.workspace.files[other.path], other) {
				return fmt.Errorf("the lemma %.200s is in %s, which has not been read as it is now", use.Task, other.path)
			}
		}
	}
	return nil
}

// allowed returns those of the theorems that are proved, in the judge's form and in the node's.
func (s lemmaScope) allowed(theorems []openTheorem, proved func(crdt.Subject) bool) (given []worker.Given, uses []crdt.Subject) {
	for _, theorem := range theorems {
		found, ok := s.find(theorem.task())
		if ok && proved != nil && proved(found.subject) && len(uses) < crdt.MaxUses && !slices.Contains(uses, found.subject) {
			given, uses = append(given, found.given), append(uses, found.subject)
		}
	}
	return given, uses
}

// givens returns what the judge needs of the uses. It passes over any that the hole cannot use.
func (s lemmaScope) givens(ctx context.Context, uses []crdt.Subject) ([]worker.Given, error) {
	if err := s.requireRead(uses); err != nil {
		return nil, err
	}
	var given []worker.Given
	for i, use := range uses {
		found, ok := s.find(use.Task)
		name, local := strings.CutPrefix(string(use.Task), s.file.module+":")
		switch {
		case slices.ContainsFunc(uses[:i], func(other crdt.Subject) bool { return other.Task == use.Task }):
		case ok && found.subject == use:
			given = append(given, found.given)
		case local && s.file.holes[use.Task] == nil:
			// It has been filled since, but the certificate still leaves its proof out.
			var finished []byte
			if err := s.file.at(holeInfo{Place: prooftext.Place{Start: s.hole}}).ask(ctx, worker.Elaborator, worker.OpLemma, name, &finished); err != nil {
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
	return &narrowed, o.lemmas.requireRead(uses)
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

// restatementsRequest is Lean's Qedmesh.Goals.Restatement.Request.
type restatementsRequest struct {
	Hole   int         `json:"hole"`
	Lemmas [][2]string `json:"lemmas"`
}

// restatements returns those of the theorems that only say the goal again. It asks a worker that has the file open.
func (o *Hole) restatements(ctx context.Context, w *worker.Worker, theorems []openTheorem) (tasks []crdt.Task, err error) {
	if len(theorems) == 0 || len(theorems) > crdt.MaxUses {
		return nil, nil
	}
	request := restatementsRequest{Hole: o.info.Start}
	for _, theorem := range theorems {
		request.Lemmas = append(request.Lemmas, [2]string{theorem.Module, theorem.Declaration})
	}
	var restates []bool
	_, err = w.Call(ctx, worker.OpRestatements, request, &restates, placeLimits)
	for i, theorem := range theorems {
		if i < len(restates) && restates[i] {
			tasks = append(tasks, theorem.task())
		}
	}
	return tasks, err
}

// unfinishedRequest is Lean's Qedmesh.Goals.UnfinishedRequest.
type unfinishedRequest struct {
	Hole    int      `json:"hole"`
	Project []string `json:"project"`
}

// Related implements project.Hole. The likeliest to help come first. One that
// cannot serve as a lemma until it is filled has no binding. It lists none if Lean cannot
// say, which only makes a failure stand for longer.
func (o *Hole) Related(ctx context.Context) (goals []crdt.Subject) {
	imports, err := o.file.imports(ctx, o.file.source)
	if err != nil {
		return nil
	}
	w, err := o.file.open(ctx, worker.Elaborator)
	if err != nil {
		return nil
	}
	defer w.Release()
	var unfinished []openTheorem
	request := unfinishedRequest{Hole: o.info.Start, Project: o.file.projectModules(imports.Setup)}
	if _, err := w.Call(ctx, worker.OpUnfinished, request, &unfinished, placeLimits); err != nil {
		return nil
	}
	for _, theorem := range unfinished {
		if lemma, usable := o.lemmas.find(theorem.task()); usable {
			goals = append(goals, lemma.subject)
			continue
		}
		for _, task := range o.lemmas.file.seenModule(theorem.Module).goalsIn(theorem.Declaration) {
			goals = append(goals, crdt.Subject{Task: task})
		}
	}
	return goals
}

// seenModule returns f itself, or another module as f would import it. It is nil if that has not been read so.
func (f *File) seenModule(module string) *File {
	if module == f.module {
		return f
	}
	f.workspace.mu.Lock()
	defer f.workspace.mu.Unlock()
	for _, s := range f.tree.bySuffix[sourcePath(module)] {
		if other := f.workspace.files[s.path]; f.sees(other, s) && other.module == module {
			return other
		}
	}
	return nil
}
