package lake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify"
)

// filling is a proof on its way into a file.
type filling struct {
	project.Proof
	file     *File // nil if the goal is gone
	splices  []prooftext.Splice
	uses     []crdt.Subject // the open goals that it turned out to use
	omission string         // why it is left out
	note     string
}

// Fill implements project.Project. It builds the edited modules and those that import
// them, and leaves out each proof that adds an error to any.
func (p *Project) Fill(ctx context.Context, proofs []project.Proof) (project.Patch, error) {
	t, _, err := p.readAll(ctx)
	if err != nil {
		return project.Patch{}, err
	}
	fillings, err := p.fit(ctx, proofs, func(proof project.Proof) *File {
		f, _ := p.File(proof.Goal) // nil says it
		return f
	})
	if err != nil {
		return project.Patch{}, err
	}
	omitMissingLemmas(fillings)
	fitting := slices.DeleteFunc(slices.Clone(fillings), isOmitted)
	if len(fitting) == 0 {
		return patchOf(fillings), nil
	}
	failing, err := p.omitBreaking(ctx, t, fitting)
	if err != nil {
		return project.Patch{}, err
	}
	patch := patchOf(fillings)
	patch.Failing = failing
	return patch, nil
}

// Fill returns the edit that puts proofs into the file. Each is checked in its
// place, but nothing is built.
func (f *File) Fill(ctx context.Context, proofs []project.Proof) (project.Patch, error) {
	fillings, err := f.workspace.fit(ctx, proofs, func(proof project.Proof) *File {
		if !f.has(proof.Goal) {
			return nil
		}
		return f
	})
	if err != nil {
		return project.Patch{}, err
	}
	return patchOf(fillings), nil
}

func isOmitted(f *filling) bool { return f.omission != "" }

// fit places each proof, a file at a time, so that each file is elaborated once.
func (p *Workspace) fit(ctx context.Context, proofs []project.Proof, fileOf func(project.Proof) *File) ([]*filling, error) {
	var fillings []*filling
	byFile := map[*File][]*filling{}
	for _, proof := range proofs {
		next := &filling{Proof: proof, file: fileOf(proof)}
		switch {
		case proof.Sketch: // a Lake project has no place for one
			continue
		case next.file == nil:
			next.omission = p.whyGone(proof.Goal.Task)
		case slices.ContainsFunc(byFile[next.file], func(other *filling) bool { return other.Goal == proof.Goal }):
			continue
		default:
			byFile[next.file] = append(byFile[next.file], next)
		}
		fillings = append(fillings, next)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.width)
	for _, together := range byFile {
		group.Go(func() error {
			for _, next := range together {
				if err := next.fit(ctx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return fillings, group.Wait()
}

// whyGone says why a goal is missing: the user has changed it, or its file cannot be read just now.
func (p *Workspace) whyGone(task crdt.Task) string {
	module, _, _ := strings.Cut(string(task), ":")
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.tree.bySuffix[sourcePath(module)] {
		if f := p.files[s.path]; f != nil && f.unread() {
			return f.Path + " does not compile: " + f.Problem
		}
	}
	return "its hole has been edited or filled since"
}

// fit writes the proof into each of the goal's holes that accepts it, given any
// lemma. omitMissingLemmas then sees to it that the lemmas go in too.
func (f *filling) fit(ctx context.Context) error {
	for i, h := range f.file.holes[f.Goal.Task] {
		f.omission = h.refusal()
		if isOmitted(f) {
			return nil
		}
		o := f.file.at(h)
		o.proved = func(crdt.Subject) bool { return true }
		result, err := o.placeForeign(ctx, f.Source)
		switch {
		case err != nil:
			return err
		case result.verdict.Outcome == verify.Accept:
			f.Reduced = f.Reduced && h.Declaration != "" // nothing would show that an `example` rests on a `sorry`
			f.splices, f.uses, f.note = append(f.splices, result.splice), append(f.uses, result.uses...), result.note()
		case i == 0:
			f.omission = "it does not work in its place: " + result.verdict.Reason
			return nil
		}
	}
	return nil
}

// omitMissingLemmas leaves out each proof that uses a lemma whose own proof does not go in, unless it is a reduction.
func omitMissingLemmas(fillings []*filling) {
	for changed := true; changed; {
		changed = false
		filled := map[crdt.Subject]bool{}
		for _, f := range fillings {
			filled[f.Goal] = filled[f.Goal] || !isOmitted(f)
		}
		for _, f := range fillings {
			if at := slices.IndexFunc(f.uses, func(use crdt.Subject) bool { return !filled[use] }); at >= 0 && !isOmitted(f) && !f.Reduced {
				f.omission, changed = fmt.Sprintf("it uses %s, which is still open here", f.uses[at].Task), true
			}
		}
	}
}

func patchOf(fillings []*filling) project.Patch {
	omitMissingLemmas(fillings)
	var patch project.Patch
	written := map[crdt.Subject]*filling{}
	for _, f := range fillings {
		if !isOmitted(f) {
			written[f.Goal] = f
		}
	}
	for _, f := range fillings {
		if isOmitted(f) {
			patch.LeftOut = append(patch.LeftOut, project.Omission{Task: f.Goal.Task, Reason: f.omission})
		} else {
			patch.Filled = append(patch.Filled, f.Goal.Task)
			if open := openUnder(f, written); len(open) > 0 {
				patch.Reduced = append(patch.Reduced, project.Reduction{Task: f.Goal.Task, RestsOn: open})
			}
		}
		if !isOmitted(f) && f.note != "" {
			patch.Notes = append(patch.Notes, project.Note{Task: f.Goal.Task, Text: f.note})
		}
	}
	for file, splices := range splicesByFile(fillings) {
		patch.Edits = append(patch.Edits, project.Edit{Path: file.Path, Before: file.raw, After: file.withProofs(splices)})
	}
	slices.SortFunc(patch.Edits, func(a, b project.Edit) int { return cmp.Compare(a.Path, b.Path) })
	return patch
}

// openUnder returns the goals that a filling rests on and that stay open, also by way of others that are written.
func openUnder(f *filling, written map[crdt.Subject]*filling) (open []crdt.Task) {
	seen := map[crdt.Subject]bool{}
	for pending := slices.Clone(f.uses); len(pending) > 0; pending = pending[1:] {
		switch use := pending[0]; {
		case seen[use]:
		case written[use] == nil:
			open = append(open, use.Task)
		default:
			pending = append(pending, written[use].uses...)
		}
		seen[pending[0]] = true
	}
	return open
}

func splicesByFile(fillings []*filling) map[*File][]prooftext.Splice {
	byFile := map[*File][]prooftext.Splice{}
	for _, f := range fillings {
		if !isOmitted(f) {
			byFile[f.file] = append(byFile[f.file], f.splices...)
		}
	}
	return byFile
}
