package unsorry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

// draft is a proof that is being turned into a module of the library.
type draft struct {
	goal      crdt.Task
	credit    credit
	statement statement
	stem      string
	module    string
	binding   string
	records   []project.Edit
	// leftOut says why the proof cannot go in, once that is known.
	leftOut string
}

// Fill implements project.Project. Each proof becomes a module, an index entry, a run
// record and an edit of its goal's record, and has passed what Gate A will check.
// Each sketch becomes a decomposition.
func (p *Project) Fill(ctx context.Context, proofs []project.Proof) (project.Patch, error) {
	if len(proofs) == 0 {
		return project.Patch{}, nil
	}
	library, err := p.readLibrary(ctx)
	if err != nil {
		return project.Patch{}, err
	}
	drafts, err := p.draftAll(ctx, slices.DeleteFunc(slices.Clone(proofs), func(proof project.Proof) bool { return proof.Sketch }))
	if err != nil {
		return project.Patch{}, err
	}
	solver := p.solver(ctx)
	for _, d := range drafts {
		d.credit.solver = solver
		if d.leftOut != "" {
			continue
		}
		if err := p.compose(d, library); err != nil {
			d.leftOut = err.Error()
		}
	}
	if err := p.build(ctx, drafts); err != nil {
		return project.Patch{}, err
	}

	var patch project.Patch
	for _, d := range drafts {
		if d.leftOut != "" {
			patch.LeftOut = append(patch.LeftOut, project.Omission{Task: d.goal, Reason: d.leftOut})
			continue
		}
		patch.Filled = append(patch.Filled, d.goal)
		patch.Edits = append(append(patch.Edits, d.moduleEdit()), d.records...)
	}
	for _, proof := range proofs {
		if proof.Sketch && !slices.Contains(patch.Filled, proof.Goal.Task) {
			if err := p.addSplit(ctx, &patch, proof, solver); err != nil {
				return project.Patch{}, err
			}
		}
	}
	return patch, nil
}

func (d *draft) moduleEdit() project.Edit {
	return project.Edit{Path: modulePath(d.stem), After: []byte(d.module)}
}

// solver returns the GitHub handle to credit, or "" if that is not known.
func (p *Project) solver(ctx context.Context) string {
	solver := p.options.Settings.Solver
	if solver == "" && p.options.Login != nil {
		solver, _ = p.options.Login(ctx) // the warning below says what to do
	}
	if handlePattern.MatchString(solver) {
		return solver
	}
	if p.options.Warn != nil {
		p.options.Warn("your GitHub handle is not known, so the proofs carry no credit and no run record: set UNSORRY_SOLVER, or run `gh auth login`")
	}
	return ""
}

func (p *Project) draftAll(ctx context.Context, proofs []project.Proof) ([]*draft, error) {
	drafts := make([]*draft, len(proofs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(p.options.Lake.Workers, runtime.GOMAXPROCS(0)))
	for i, proof := range proofs {
		drafts[i] = &draft{goal: proof.Goal.Task, credit: creditFor(proof)}
		group.Go(func() error { return p.writeModule(ctx, drafts[i], proof) })
	}
	return drafts, group.Wait()
}

// writeModule makes a draft's module, by putting the proof into a copy of the goal's file.
func (p *Project) writeModule(ctx context.Context, d *draft, proof project.Proof) error {
	if err := checkText("a proof", proof.Source); err != nil {
		d.leftOut = err.Error()
		return nil //nolint:nilerr // it costs only this proof
	}
	h, err := p.hole(ctx, proof.Goal)
	if _, unusable := errors.AsType[project.UnusableError](err); unusable || errors.Is(err, lake.ErrNoGoal) {
		d.leftOut = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	proof.Goal = h.goal
	patch, err := h.file.Fill(ctx, []project.Proof{proof})
	switch {
	case err != nil:
		return err
	case len(patch.LeftOut) > 0:
		d.leftOut = patch.LeftOut[0].Reason
	default:
		d.statement, d.module = h.statement, withoutBannedComments(unixText(patch.Edits[0].Before), unixText(patch.Edits[0].After))
	}
	return nil
}

// library is the names that a new proof must not collide with.
type library struct {
	declaring map[string]string // modules by the theorems that they declare
	stems     map[string]bool   // of this patch's modules, in lower case
}

func (p *Project) readLibrary(ctx context.Context) (library, error) {
	modules := folder[[]string]{modulesDir, leanExt, publicNames}
	found := library{declaring: map[string]string{}, stems: map[string]bool{}}
	err := modules.readAll(ctx, p.root, func(file parsed[[]string]) {
		for _, name := range file.value {
			found.declaring[name] = file.stem
		}
	})
	return found, err
}

// compose writes the rest of a draft, and makes the checks that need no Lean.
func (p *Project) compose(d *draft, library library) error {
	s, c := d.statement, d.credit
	if p.exists(indexPath(s.sha())) {
		return fmt.Errorf("%s already holds this statement", indexPath(s.sha()))
	}
	// Gate A binds a goal to the first module that declares its name.
	if other, taken := library.declaring[s.name]; taken {
		return fmt.Errorf("%s also declares %s, so unsorry's Gate A could not tell the two apart", modulePath(other), s.name)
	}
	d.stem = p.freeStem(d.goal, s)
	if library.stems[strings.ToLower(d.stem)] {
		d.stem = spareStem(s)
	}
	before, _ := readFile(p.root, recordPath(d.goal)) // then it does not parse
	if record, err := parseGoal(string(d.goal), unixText(before)); err != nil || !record.open {
		return fmt.Errorf("%s no longer says that the goal is open", recordPath(d.goal))
	}
	now := time.Now()
	index := indexEntry(d.goal, s, c, now)
	proved, recordErr := markProved(d.goal, before, s)
	binding, bindingErr := bindingModule(d.stem, s)
	err := cmp.Or(recordErr, bindingErr, checkText(modulePath(d.stem), []byte(d.module)), checkText(index.Path, index.After))
	if err != nil {
		return err
	}
	d.binding, d.records = binding, []project.Edit{index, proved}
	if c.solver != "" {
		d.records = append(d.records, runRecord(d.goal, "proved", s.sha(), c, now))
	}
	library.declaring[s.name], library.stems[strings.ToLower(d.stem)] = d.stem, true
	return nil
}

// freeStem returns a name for the goal's module. That is the usual one, unless it is taken (a-b1 and a-b-1
// share one), cannot be imported, or looks like a generated binding. Gate A finds a module by what it declares.
func (p *Project) freeStem(goal crdt.Task, s statement) string {
	stem := moduleStem(goal)
	if unicode.IsDigit(rune(stem[0])) || strings.HasSuffix(stem, bindingSuffix) || p.hasModule(stem) {
		return spareStem(s)
	}
	return stem
}

// hasModule reports whether the library has a module. It ignores case, as macOS does.
func (p *Project) hasModule(stem string) bool {
	entries, _ := os.ReadDir(filepath.Join(p.root, modulesDir)) // there may be none yet
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), stem+leanExt) })
}

func spareStem(s statement) string { return "Goal" + s.sha()[:12] }

func (p *Project) exists(path string) bool {
	_, err := os.Lstat(filepath.Join(p.root, path))
	return err == nil
}
