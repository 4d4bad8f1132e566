package lake

import (
	"context"
	"errors"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// EachBroken calls mend with each file that has an error, after the broken files that it imports and for
// several at once. A file is read with its imports as mend has revised them, and nothing is written.
// It returns the errors that are not any file's breakages: those of a build with every revision in place.
func (p *Project) EachBroken(ctx context.Context, mend func(context.Context, *File) error) ([]project.Fault, error) {
	t, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	unread := make(chan project.Fault, len(t.order))
	sv := survey{workspace: p.Workspace, tree: t, visited: map[string]bool{}, eager: true}
	sv.targets = slices.DeleteFunc(slices.Clone(t.order), func(s *source) bool { return s.importOnly })
	sv.visit = func(ctx context.Context, s *source) error {
		f, err := p.newFile(t, s)
		if err == nil {
			err = f.readAfresh(ctx)
		}
		if _, refused := errors.AsType[*worker.LeanError](err); refused || worker.CutShort(err) {
			if sv.loose[s.path] { // the build tells of any other
				unread <- project.Fault{File: f.Path, Message: err.Error()}
			}
			return nil
		}
		if errors.Is(err, errChanged) {
			return fault.Refusedf("nothing was written, because %s changed while it was being read: try again", p.root.repoPath(s.path))
		}
		if err != nil || len(f.breakages) == 0 {
			return err
		}
		if s.hasBOM {
			unread <- project.Fault{File: f.Path, Message: f.Problem}
		}
		return mend(ctx, f)
	}
	faults, err := sv.run(ctx)
	close(unread)
	for fault := range unread {
		faults = append(faults, fault)
	}
	return faults, err
}

// readAfresh has Lean read all of the file. The reading is not saved, since its imports may be revised ones.
func (f *File) readAfresh(ctx context.Context) error {
	p := f.workspace
	setup, err := p.setupOf(ctx, f.tree, f.source, nil)
	if err != nil {
		return err
	}
	if setup.problem != "" {
		return &worker.LeanError{Message: setup.problem}
	}
	found := reading{Module: setup.Name}
	if err := f.findHoles(ctx, setup.Setup, nil, &found); err != nil {
		return err
	}
	p.keep(f, found)
	return nil
}

// Content returns the file as it was read.
func (f *File) Content() []byte { return f.raw }

// Revise makes edits in the file's normalized text, for the files that import it. It returns the
// whole edit. The edits must leave no error, or else Reread or Leave must follow.
func (f *File) Revise(edits []prooftext.Splice) project.Edit {
	after := prooftext.Apply(f.raw, edits)
	f.workspace.shadow.put(f.tree, f.source, after)
	return project.Edit{Path: f.Path, Before: f.raw, After: after}
}

// Reread returns the file with the content that Revise has given it.
func (f *File) Reread(ctx context.Context, content []byte) (*File, error) {
	revised := f.workspace.fileWith(f.tree, f.source, content)
	revised.version = combine(revised.version, crdt.Sum(content))
	return revised, revised.readAfresh(ctx)
}

// Leave takes the breakages that Revise's edits do not replace to be all that is left, and returns them at their new places.
// That spares reading the file again.
func (f *File) Leave(edits []prooftext.Splice) []Breakage {
	revised := f.workspace.fileWith(f.tree, f.source, prooftext.Apply(f.raw, edits))
	moved := func(position int) int {
		shift := 0
		for _, e := range edits {
			if e.Stop <= position {
				shift += len(e.Text) - (e.Stop - e.Start)
			}
		}
		return position + shift
	}
	for _, b := range f.breakages {
		if !slices.ContainsFunc(edits, func(e prooftext.Splice) bool { return e.Start <= b.Start && b.Stop <= e.Stop }) {
			b.Start, b.Stop, b.Blamed = moved(b.Start), moved(b.Stop), moved(b.Blamed)
			revised.breakages = append(revised.breakages, b)
		}
	}
	f.workspace.shadow.put(f.tree, f.source, revised.standIn())
	return revised.Breakages()
}

// InLibrary reports whether `lake build` may build the file at a path from the repository's root.
func (p *Project) InLibrary(path string) bool {
	return p.setups.libraries.Load().of(p.root.lakePath(path)).module != unknownModule
}
