package lake

import (
	"context"
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Hole implements project.Project.
func (p *Project) Hole(ctx context.Context, goal project.Goal) (project.Hole, error) {
	f, err := p.File(goal.Root())
	if err != nil {
		return nil, err
	}
	return f.Hole(ctx, goal)
}

// Hole opens one of the file's goals, or a part of one.
func (f *File) Hole(ctx context.Context, goal project.Goal) (*Hole, error) {
	return f.HoleOf(ctx, goal.Root().Task, goal)
}

// HoleOf is Hole for a layout with names of its own: goal.Root() stands for the file's task.
func (f *File) HoleOf(ctx context.Context, task crdt.Task, goal project.Goal) (*Hole, error) {
	holes := f.holes[task]
	if len(holes) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoGoal, task)
	}
	o := f.at(holes[0])
	o.subject, o.proved = goal.Root(), goal.Proved
	for i, split := range goal.Ancestry {
		wanted := goal.Subject
		if i+1 < len(goal.Ancestry) {
			wanted = goal.Ancestry[i+1].Parent
		}
		var err error
		o, err = o.part(ctx, split.Sketch, wanted)
		if err != nil {
			return nil, err
		}
	}
	return o, nil
}

// Hole is one hole of a file or of a sketch. It implements project.Hole.
type Hole struct {
	file    *File
	info    holeInfo
	subject crdt.Subject
	depth   int // how many sketches it is below a hole of the checkout

	lemmas  lemmaScope
	proved  func(crdt.Subject) bool // may be nil
	limits  sandbox.Limits          // if set, in the place of placeLimits
	sparing bool                    // whether placing may leave the kernel's work to the judge
}

func (f *File) at(h holeInfo) *Hole { return &Hole{file: f, info: h, lemmas: lemmaScope{f, h.Start}} }

// Unfillable implements project.Hole.
func (o *Hole) Unfillable() string { return o.info.refusal() }

func undecided(reason string) project.Check {
	return project.Check{Verdict: verify.Verdict{Outcome: verify.Undecided, Reason: reason}}
}

func rejected(reason string) project.Check {
	return project.Check{Verdict: verify.Verdict{Outcome: verify.Reject, Reason: reason}}
}

// Judge implements project.Hole.
func (o *Hole) Judge(ctx context.Context, certificate []byte, uses []crdt.Subject) (project.Check, error) {
	if refusal := o.info.refusal(); refusal != "" {
		return undecided(refusal), nil
	}
	given, err := o.lemmas.givens(ctx, uses)
	if err != nil {
		return project.Check{}, err
	}
	ruling, err := o.askJudge(ctx, worker.Case{Proof: certificate, Given: given, Foreign: true})
	if ruling.Outcome == verify.Accept && len(given) == 0 {
		o.remember(func(last *placed) { last.judged = crdt.Sum(certificate) })
	}
	return project.Check{Verdict: ruling.Verdict, NeedsSource: ruling.NeedsSource}, err
}

// askJudge puts a case about this goal to the judge.
func (o *Hole) askJudge(ctx context.Context, c worker.Case) (ruling worker.Ruling, err error) {
	c.Goal = o.info.Certificate
	err = o.file.withImports(ctx, o.file.source.privately(), func(imports worker.Imports) (err error) {
		ruling, err = o.file.workspace.workers.Judge(ctx, imports, c)
		return err
	})
	return ruling, err
}

// about is Lean's Qedmesh.Goals.About.
type about struct {
	State     string   `json:"state"`
	Binders   []string `json:"binders"`
	Unsettled bool     `json:"unsettled"`
}

// question is the body of the requests that name a hole, and at most one thing more.
type question struct {
	Hole int    `json:"hole"`
	Text string `json:"text"`
}

// ask puts one question about the hole to a worker.
func (o *Hole) ask(ctx context.Context, role worker.Role, op worker.Op, text string, answer any) error {
	w, err := o.file.open(ctx, role)
	if err != nil {
		return err
	}
	defer w.Release()
	_, err = w.Call(ctx, op, question{o.info.Start, text}, answer, placeLimits)
	return err
}

// Brief implements project.Hole.
func (o *Hole) Brief(ctx context.Context) (project.Brief, error) {
	var said about
	var glossary []string
	err := o.ask(ctx, worker.Elaborator, worker.OpAbout, "", &said)
	if err == nil {
		_ = o.ask(ctx, worker.Elaborator, worker.OpGlossary, "", &glossary) // the goal can be read without it
	}
	return project.Brief{
		Declaration: o.info.Declaration, State: said.State,
		Before: o.file.text[:o.info.Start], After: o.file.text[o.info.Stop:o.info.CommandStop],
		Definitions: strings.Join(glossary, "\n\n"), MaySplit: o.depth < crdt.MaxDepth,
		Informal: o.planned().Proof, Lemmas: o.planned().Uses, Axioms: o.file.tree.axioms,
	}, err
}

// Restate returns the text of a file that states the goal as an open theorem,
// below all that precedes its command. It is empty if Lean cannot print the goal so.
func (o *Hole) Restate(ctx context.Context, name string) (text string, err error) {
	err = o.ask(ctx, worker.Elaborator, worker.OpRestate, name, &text)
	if strings.ContainsFunc(text, func(r rune) bool { return prooftext.IsHidden(r) && !strings.ContainsRune(o.file.text, r) }) {
		return "", err
	}
	return text, err
}
