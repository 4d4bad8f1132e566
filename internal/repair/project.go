package repair

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/leantext"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// refuteBudget is the time spent on asking whether a statement that found no proof is false.
const refuteBudget = 300 * time.Millisecond

// Request says what to mend in a project.
type Request struct {
	Files  []string      // slash-separated, from the repository's root; by default all
	Budget time.Duration // for each proof
	Tell   func(Repaired)
	// Meet, if set, is shown each broken file before anything in it is mended.
	Meet func(*lake.File)
}

// Way says how an error was mended.
type Way string

// The ways to mend an error.
const (
	Edited  Way = "edited"  // some of the author's proof is kept
	Anew    Way = "anew"    // the whole proof is new
	Removed Way = "removed" // a theorem went, since an import now has it
)

// Repaired is an error that is gone. Its position is in the file as it was.
type Repaired struct {
	project.Fault
	Way   Way `json:"way"`
	Lines int `json:"lines"` // that were changed: those removed or those added, whichever are more
}

// Left is an error that stays. Its position is in the file with the repairs made.
type Left struct {
	project.Fault
	Reason Reason `json:"reason"`
	// Counterexample is set if the statement is False, and has variables.
	Counterexample string `json:"counterexample,omitempty"`
	// StandIn is set for a proof, and puts a `sorry` in its place.
	StandIn splice `json:"-"`
}

// Reason says why an error stays.
type Reason string

// The reasons why an error stays.
const (
	NoProof   Reason = "no-proof"  // none was found within the budget
	False     Reason = "false"     // the statement is false now
	Blocked   Reason = "blocked"   // the statement rests on a definition with an error or a `sorry`
	Statement Reason = "statement" // the error is not in a proof, so it is for a person
	NotNamed  Reason = "not-named" // the file is not among those to mend
)

// Report is what came of mending a project.
type Report struct {
	Repaired []Repaired    `json:"repaired"`
	Left     []Left        `json:"left"`
	Patch    project.Patch `json:"-"`
	Builds   bool          `json:"-"` // with the patch
}

// job is the work on one project.
type job struct {
	Request
	mu        sync.Mutex
	report    Report
	standings map[crdt.Task]Standing // of the declarations with broken proofs
}

// Project mends the broken proofs of a project, imports first, and writes nothing.
func Project(ctx context.Context, p *lake.Project, request Request) (Report, error) {
	j := &job{Request: request, standings: map[crdt.Task]Standing{}, report: Report{Repaired: []Repaired{}, Left: []Left{}}}
	unbuilt, err := p.EachBroken(ctx, j.mendFile)
	report := j.report
	for _, fault := range unbuilt {
		report.Left = append(report.Left, Left{Fault: fault, Reason: Statement})
	}
	slices.SortStableFunc(report.Repaired, func(a, b Repaired) int { return compareFaults(a.Fault, b.Fault) })
	slices.SortStableFunc(report.Left, func(a, b Left) int { return compareFaults(a.Fault, b.Fault) })
	slices.SortFunc(report.Patch.Edits, func(a, b project.Edit) int { return cmp.Compare(a.Path, b.Path) })
	report.Builds = !slices.ContainsFunc(report.Left, func(l Left) bool { return p.InLibrary(l.File) || slices.Contains(request.Files, l.File) })
	return report, err
}

func compareFaults(a, b project.Fault) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }

// mendFile mends a file in rounds. What one round mends may free other proofs, or end other errors.
func (j *job) mendFile(ctx context.Context, f *lake.File) error {
	pass := filePass{job: j, failed: map[proofKey]Left{}}
	var whole project.Edit
	if j.Meet != nil {
		j.Meet(f)
	}
	for {
		edits, left, err := pass.round(ctx, f)
		if err != nil {
			return err
		}
		if len(edits) > 0 {
			edit := f.Revise(edits)
			if whole.Before == nil {
				whole = edit
			}
			whole.After = edit.After
		}
		if len(edits) == 0 || len(left) == 0 {
			j.finish(whole, left)
			return nil
		}
		if !slices.ContainsFunc(left, func(l Left) bool { return l.Reason != NoProof && l.Reason != False }) {
			for i, b := range f.Leave(edits) {
				left[i].Line, left[i].Column, left[i].StandIn = b.Line, b.Column, b.StandIn
			}
			j.finish(whole, left)
			return nil
		}
		f, err = f.Reread(ctx, whole.After)
		if err != nil {
			return err
		}
	}
}

func (j *job) finish(edit project.Edit, left []Left) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.report.Left = append(j.report.Left, left...)
	if edit.Before != nil {
		j.report.Patch.Edits = append(j.report.Patch.Edits, edit)
	}
}

func (j *job) note(r Repaired) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.report.Repaired = append(j.report.Repaired, r)
	if j.Tell != nil {
		j.Tell(r)
	}
}

func (j *job) standingOf(r project.Reliance) Standing {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.standings[r.Task()]
}

// rate sets the standing of a declaration. It is no better than that of what its proof rests on.
func (j *job) rate(declaration crdt.Task, standing Standing, proof string, reliances []project.Reliance) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, r := range reliances {
		standing = min(standing, j.standings[r.Task()])
	}
	if mentions(proof, "sorry") || mentions(proof, "admit") {
		standing = Open
	}
	if other, rated := j.standings[declaration]; rated { // it has several broken proofs
		standing = min(standing, other)
	}
	j.standings[declaration] = standing
}

// filePass is the work on one file.
type filePass struct {
	*job
	failed map[proofKey]Left // so that no round tries a proof again
}

type proofKey struct{ declaration, proof, message string }

// round mends what it can of a file as it was read.
func (p filePass) round(ctx context.Context, f *lake.File) (edits []splice, left []Left, err error) {
	text := worker.Normalize(string(f.Content()))
	for _, b := range f.Breakages() {
		key := proofKey{b.Declaration, text[b.Span.Start:b.Span.Stop], b.Message}
		stays, failed := p.failed[key]
		var edit *splice
		switch {
		case len(p.Files) > 0 && !slices.Contains(p.Files, f.Path):
			p.rate(b.Task, OnceProved, key.proof, nil)
			stays.Reason = NotNamed
		case b.Duplicate:
			edit = new(removal(text, b.Span))
			p.note(Repaired{Fault: b.Fault, Way: Removed, Lines: changedLines(key.proof, "")})
		case b.StandIn.Text == "":
			stays.Reason = Statement
		case b.Proof == nil || b.Blocked:
			stays.Reason = Blocked
		case !failed:
			edit, stays, err = p.mendProof(ctx, b)
			if err != nil {
				return nil, nil, err
			}
		}
		if edit != nil {
			edits = append(edits, *edit)
			continue
		}
		stays.Fault, stays.StandIn = b.Fault, b.StandIn
		left = append(left, stays)
		if stays.Reason == NoProof || stays.Reason == False {
			p.failed[key] = stays
		}
	}
	return edits, left, nil
}

// mendProof returns the edit that mends a proof, or else why it stays.
func (j *job) mendProof(ctx context.Context, b lake.Breakage) (*splice, Left, error) {
	broken := b.Proof.Broken()
	original := broken.Original().Source()
	outcome, err := Mend(ctx, broken, Options{Budget: j.Budget, Standing: j.standingOf})
	if err != nil {
		return nil, Left{}, err
	}
	if outcome.Mended && outcome.Source() != original {
		way := Edited
		if outcome.Anew {
			way = Anew
		}
		j.rate(b.Task, Sound, outcome.Source(), outcome.Reliances)
		j.note(Repaired{Fault: b.Fault, Way: way, Lines: changedLines(original, outcome.Source())})
		return new(replace(b.Span, outcome.Source())), Left{}, nil
	}
	found, err := prover.Prover{Hole: b.Proof}.Search(ctx, min(refuteBudget, j.Budget))
	if found.Kind == node.ResultRefutation {
		return nil, Left{Reason: False, Counterexample: found.Counterexample}, err
	}
	j.rate(b.Task, OnceProved, original, nil)
	return nil, Left{Reason: NoProof}, err
}

// mentions reports whether the code of a proof names a declaration, under any namespace.
func mentions(proof, name string) bool {
	for token := range leantext.Tokens(proof) {
		if token.Kind == leantext.Name && slices.Contains(strings.Split(token.Text, "."), lastPart(name)) {
			return true
		}
	}
	return false
}

// removal deletes a command, with the blank lines after it.
func removal(text string, command span) splice {
	rest := strings.TrimLeft(text[command.Stop:], " \n")
	stop := len(text) - len(rest)
	if start := strings.LastIndexByte(text[:command.Start], '\n') + 1; strings.TrimSpace(text[start:command.Start]) == "" {
		if line := strings.LastIndexByte(text[:stop], '\n') + 1; line > command.Stop {
			return replace(span{Start: start, Stop: line}, "")
		}
	}
	return replace(command, "")
}

var lineEnding = regexp.MustCompile(` *\n`)

// changedLines counts the lines that a change removes or those that it adds, whichever are more. Trailing spaces do not count.
func changedLines(before, after string) int {
	before, after = lineEnding.ReplaceAllString(before+"\n", "\n"), lineEnding.ReplaceAllString(after+"\n", "\n")
	removed, added := 0, 0
	for _, edit := range udiff.Lines(before, after) {
		removed, added = removed+strings.Count(before[edit.Start:edit.End], "\n"), added+strings.Count(edit.New, "\n")
	}
	return max(removed, added)
}
