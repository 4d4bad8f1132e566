package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// maxHoles bounds a sketch before repair, which may leave few enough to share.
	maxHoles = 64
	// sketchesKept is how many sketches of one hole stay derived.
	sketchesKept = 4
)

// part is Lean's Qedmesh.Goals.PartReport.
type part struct {
	Hole   holeInfo `json:"report"`
	Again  bool     `json:"again"`  // it states the sketch's goal, or an ancestor of that
	Padded bool     `json:"padded"` // it does so but for further hypotheses
}

// written is a sketch in its hole.
type written struct {
	Hole   int              `json:"hole"`
	Layout prooftext.Splice `json:"layout"`
}

// sketch is a source with holes, as Lean read it in its place.
type sketch struct {
	placement
	digest crdt.Hash
	file   *File // with the sketch written in; nil if Lean refused it
}

// Blank implements project.Hole.
func (o *Hole) Blank(ctx context.Context, source []byte) (blanked project.Blanked, err error) {
	err = o.ask(ctx, worker.Quarantine, worker.OpMend, string(source), &blanked)
	if _, failed := errors.AsType[*worker.LeanError](err); failed || worker.CutShort(err) {
		return project.Blanked{Errors: []string{err.Error()}}, nil
	}
	return blanked, err
}

// Derive implements project.Hole.
func (o *Hole) Derive(ctx context.Context, source []byte) (project.Sketch, error) {
	s, err := o.derive(ctx, source)
	if err != nil {
		return project.Sketch{}, err
	}
	if s.file == nil {
		return project.Sketch{Refusal: s.verdict}, nil
	}
	derived := project.Sketch{Fill: s.withProofs}
	for i, part := range o.parts(s) {
		derived.Parts = append(derived.Parts, project.Part{Hole: part, Repeats: s.Parts[i].Again})
	}
	return derived, nil
}

// derive finds a sketch's parts, and judges nothing.
func (o *Hole) derive(ctx context.Context, source []byte) (*sketch, error) {
	s := &sketch{digest: crdt.Sum(source)}
	if known := o.file.derived(o.info, s.digest); known != nil {
		return known, nil
	}
	if refusal := o.info.refusal(); refusal != "" {
		s.verdict = undecided(refusal).Verdict
		return s, nil
	}
	if len(prooftext.HoleWord.FindAllIndex(source, maxHoles+1)) > maxHoles {
		s.verdict = rejected(fmt.Sprintf("the sketch has more than %d holes", maxHoles)).Verdict
		return s, nil
	}
	var err error
	s.placement, err = o.inQuarantine(ctx, source, func(ctx context.Context, w *worker.Worker, source []byte) (placement, error) {
		return o.elaborate(ctx, w, worker.OpSketch, source)
	})
	if s.isDecided() || err != nil {
		return s, err
	}
	s.file = o.file.view()
	s.file.text = string(prooftext.Apply([]byte(o.file.text), []prooftext.Splice{s.splice}))
	s.file.sketches = append(slices.Clone(o.file.sketches), written{o.info.Start, s.splice})
	if !s.holesAreItsOwn() {
		return nil, errors.New("a worker reported holes that are not in the sketch")
	}
	o.file.keepDerived(o.info, s)
	return s, nil
}

// holesAreItsOwn checks the positions that a worker in quarantine gave.
func (s *sketch) holesAreItsOwn() bool {
	from := s.splice.Start
	for _, p := range s.Parts {
		h := p.Hole
		if h.Start < from || h.Stop > s.splice.Start+len(s.splice.Text) || h.Stop < h.Start ||
			h.CommandStop < h.Stop || h.CommandStop > len(s.file.text) || !prooftext.HoleWord.MatchString(s.file.text[h.Start:h.Stop]) {
			return false
		}
		from = h.Stop
	}
	return true
}

func (f *File) derived(h holeInfo, digest crdt.Hash) *sketch {
	f.mu.Lock()
	defer f.mu.Unlock()
	if at := slices.IndexFunc(f.sketched[h.Start], func(s *sketch) bool { return s.digest == digest }); at >= 0 {
		return f.sketched[h.Start][at]
	}
	return nil
}

func (f *File) keepDerived(h holeInfo, s *sketch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	kept := append(f.sketched[h.Start], s)
	f.sketched[h.Start] = kept[max(0, len(kept)-sketchesKept):]
}

// parts opens each hole of a sketch of this goal. A part's binding covers the
// sketch, whose names its proof will use.
func (o *Hole) parts(s *sketch) []*Hole {
	parts := make([]*Hole, len(s.Parts))
	for i, p := range s.Parts {
		task := crdt.Task(fmt.Sprintf("%s-s%d", o.subject.Task, i+1))
		binding := combine(o.subject.Binding, s.digest, crdt.Sum([]byte(task)), crdt.Sum([]byte(p.Hole.Digest)))
		parts[i] = &Hole{
			file: s.file, info: p.Hole, subject: crdt.Subject{Task: task, Binding: binding},
			depth: o.depth + 1, lemmas: o.lemmas, proved: o.proved,
		}
	}
	return parts
}

func (o *Hole) part(ctx context.Context, source []byte, wanted crdt.Subject) (*Hole, error) {
	s, err := o.derive(ctx, source)
	if err != nil {
		return nil, err
	}
	if s.file == nil {
		return nil, fmt.Errorf("%w: the sketch of %s does not work here: %s", ErrNoGoal, o.subject.Task, s.verdict.Reason)
	}
	for _, part := range o.parts(s) {
		if part.subject == wanted {
			return part, nil
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrNoGoal, wanted.Task)
}

// Split implements project.Hole.
func (o *Hole) Split(ctx context.Context, source []byte, uses []crdt.Subject) (project.Check, error) {
	o, err := o.using(uses)
	if err != nil {
		return project.Check{}, err
	}
	result, parts, err := o.split(ctx, source)
	if errors.Is(err, worker.ErrNoSandbox) {
		return undecided(err.Error()), nil
	}
	return project.Check{Verdict: result.verdict, Parts: parts}, err
}

func (o *Hole) split(ctx context.Context, source []byte) (placement, []crdt.Part, error) {
	if o.depth >= crdt.MaxDepth {
		return placement{verdict: rejected(fmt.Sprintf("the goal is %d splits deep already", o.depth)).Verdict}, nil, nil
	}
	s, err := o.derive(ctx, source)
	if err != nil {
		return placement{}, nil, err
	}
	if s.file == nil {
		return s.placement, nil, nil
	}
	if reason := s.whyNoSplit(); reason != "" {
		return placement{verdict: rejected(reason).Verdict}, nil, nil
	}
	var (
		given []worker.Given
		parts []crdt.Part
	)
	for i, part := range o.parts(s) {
		given = append(given, worker.Given{Name: fmt.Sprintf("_s%d", i+1), Certificate: part.info.Certificate})
		parts = append(parts, crdt.Part{Subject: part.subject, Statement: strings.Join(strings.Fields(part.info.Statement), " ")})
	}
	result, err := o.judge(ctx, s.placement, given...)
	if result.verdict.Outcome != verify.Accept {
		parts = nil
	}
	return result, parts, err
}

func (s *sketch) whyNoSplit() string {
	again := slices.IndexFunc(s.Parts, func(p part) bool { return p.Again || (p.Padded && len(s.Parts) == 1) })
	switch {
	case len(s.Parts) == 0:
		return "the sketch has no hole"
	case len(s.Parts) > crdt.MaxParts:
		return fmt.Sprintf("the sketch has %d holes, and the limit is %d", len(s.Parts), crdt.MaxParts)
	case again >= 0:
		return fmt.Sprintf("hole %d of the sketch states the goal again, or one that it is a part of", again+1)
	}
	return ""
}

// CheckSketch implements project.Hole.
func (o *Hole) CheckSketch(ctx context.Context, sources ...[]byte) (result node.Result, err error) {
	for _, source := range sources {
		placed, parts, err := o.split(ctx, source)
		if err != nil {
			return node.Result{}, err
		}
		if placed.verdict.Outcome == verify.Accept {
			return node.Result{Kind: node.ResultSketch, Source: source, Certificate: placed.Certificate, Uses: placed.uses, Parts: parts}, nil
		}
		result.Errors = placed.verdict.Reason
	}
	return result, nil
}

// Assemble implements project.Hole.
func (o *Hole) Assemble(ctx context.Context, source []byte, parts []project.Proof, uses []crdt.Subject) (node.Result, error) {
	o, err := o.using(uses)
	if err != nil {
		return node.Result{}, err
	}
	s, err := o.derive(ctx, source)
	if err != nil {
		return node.Result{}, err
	}
	if s.file == nil {
		return node.Result{Lesson: "the sketch no longer works: " + s.verdict.Reason}, indecision(s.verdict)
	}
	var proofs [][]byte
	for _, part := range o.parts(s) {
		at := slices.IndexFunc(parts, func(proof project.Proof) bool { return proof.Goal == part.subject })
		if at < 0 {
			return node.Result{Lesson: fmt.Sprintf("%s has no proof", part.subject.Task)}, nil
		}
		proofs = append(proofs, parts[at].Source)
	}
	result, verdict, err := o.CheckProof(ctx, s.withProofs(proofs)...)
	return result, cmp.Or(err, indecision(verdict))
}

// indecision returns an error for an undecided verdict, since a limit or a crash must not count against a split.
func indecision(verdict verify.Verdict) error {
	if verdict.Outcome == verify.Undecided {
		return errors.New(verdict.Reason)
	}
	return nil
}

// withProofs is project.Sketch.Fill.
func (s *sketch) withProofs(proofs [][]byte) [][]byte {
	// A layout adds only spaces and punctuation, so the same words stand in both texts.
	inFile, inSource := prooftext.HoleWord.FindAllStringIndex(s.splice.Text, -1), prooftext.HoleWord.FindAllStringIndex(s.source, -1)
	var neat, safe []prooftext.Splice
	for i, p := range s.Parts {
		h := p.Hole
		word := slices.IndexFunc(inFile, func(at []int) bool { return s.splice.Start+at[0] == h.Start })
		if lines, err := prooftext.Lines(proofs[i]); err == nil && word >= 0 {
			h.Start, h.Stop = inSource[word][0], inSource[word][1]
			ways := prooftext.Layouts(s.source, h.Place, lines)
			neat, safe = append(neat, ways[0]), append(safe, ways[len(ways)-1])
		}
	}
	return [][]byte{prooftext.Apply([]byte(s.source), neat), prooftext.Apply([]byte(s.source), safe)}
}
