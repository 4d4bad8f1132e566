package lake

import (
	"context"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify/worker"
)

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
	request := unfinishedRequest{Hole: o.spot.Start, Project: o.file.projectModules(imports.Setup)}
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
