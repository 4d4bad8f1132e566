package lake

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// studied is what is known of the finished proofs of one version of a file.
type studied struct {
	upTo     int                     // the byte above which Lean has listed the author's
	authors  []project.Example       // in their order
	accepted map[int]project.Example // the mesh's, by hole
}

// examplesRequest is Lean's Qedmesh.Goals.Learning.ExamplesRequest.
type examplesRequest struct {
	Hole  int `json:"hole"`
	After int `json:"after"`
}

// Examples implements project.Session.
func (s *session) Examples(ctx context.Context) (project.Examples, error) {
	f, hole := s.in.lemmas.file, s.in.lemmas.hole
	if err := s.study(ctx); err != nil {
		return project.Examples{}, err
	}
	proofs := f.examplesAbove(hole)
	for _, imported := range f.readImports() {
		proofs = append(proofs, imported.examplesAbove(len(imported.text))...)
	}
	return project.Examples{Declaration: s.in.info.Declaration, Proofs: proofs}, nil
}

// study has Lean list the proofs above the hole that it has not listed yet. Below a sketch the worker is in
// quarantine, and what it says must not become the author's text.
func (s *session) study(ctx context.Context) error {
	f, hole := s.in.lemmas.file, s.in.lemmas.hole
	f.mu.Lock()
	upTo := f.studied.upTo
	f.mu.Unlock()
	if hole <= upTo || len(s.in.file.sketches) > 0 {
		return nil
	}
	if err := s.acquire(ctx); err != nil {
		return err
	}
	var more []project.Example
	_, err := s.worker.Call(ctx, worker.OpExamples, examplesRequest{Hole: s.in.info.Start, After: upTo}, &more, placeLimits)
	if worker.CutShort(err) {
		s.release()
	}
	if _, failed := errors.AsType[*worker.LeanError](err); failed || worker.CutShort(err) {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil && f.studied.upTo == upTo {
		f.studied.upTo, f.studied.authors = hole, append(f.studied.authors, more...)
	}
	return err
}

// examplesAbove returns the proofs of the declarations that end above a byte, the nearest first.
func (f *File) examplesAbove(at int) []project.Example {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := slices.AppendSeq(slices.Clone(f.studied.authors), maps.Values(f.studied.accepted))
	all = slices.DeleteFunc(all, func(e project.Example) bool { return e.Stop > at || len(e.Steps) == 0 })
	slices.SortFunc(all, func(a, b project.Example) int {
		return cmp.Or(b.Stop-a.Stop, cmp.Compare(a.Steps[0].Text, b.Steps[0].Text))
	})
	return all
}

// readImports returns those of the file's imports that have been read as it sees them, the nearest first.
func (f *File) readImports() (files []*File) {
	f.workspace.mu.Lock()
	defer f.workspace.mu.Unlock()
	for imported := range f.tree.allImports(f.source) {
		if other := f.workspace.files[imported.path]; f.sees(other, imported) {
			files = append(files, other)
		}
	}
	return files
}

// learnFrom keeps the steps of a proof that the judge has accepted in a hole of the checkout.
func (o *Hole) learnFrom(accepted placement) {
	f := o.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.studied.accepted == nil {
		f.studied.accepted = map[int]project.Example{}
	}
	f.studied.accepted[o.info.Start] = project.Example{Name: o.info.Declaration, Stop: o.info.CommandStop, Steps: accepted.Steps, Foreign: true}
}
