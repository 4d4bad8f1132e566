package lake

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// drafts implements project.BrokenProof.
type drafts struct {
	hole  *Hole
	blank *blank
}

// Broken implements project.Hole.
func (o *Hole) Broken() project.BrokenProof {
	if b := o.file.blankEnding(o.info.Stop); b != nil {
		return drafts{o, b}
	}
	return nil
}

func (d drafts) Blank() project.Draft {
	return project.Draft{Text: d.hole.file.text, Proof: d.blank.at}
}

func (d drafts) Original() project.Draft {
	text, at, proof := d.hole.file.text, d.blank.at, d.hole.file.authorsText()[d.blank.Start:d.blank.Stop]
	return project.Draft{Text: text[:at.Start] + proof + text[at.Stop:], Proof: prooftext.Span{Start: at.Start, Stop: at.Start + len(proof)}}
}

// draftRequest is Lean's Qedmesh.Goals.DraftRequest.
type draftRequest struct {
	Hole  int             `json:"hole"`
	Start int             `json:"start"`
	Text  string          `json:"text"`
	Focus *prooftext.Span `json:"focus"`
}

func (d drafts) request(draft project.Draft) *draftRequest {
	request := &draftRequest{Hole: d.hole.info.Start, Start: d.blank.at.Start, Text: draft.Source()}
	if draft.Focus != (prooftext.Span{}) {
		request.Focus = &draft.Focus
	}
	return request
}

func (d drafts) Elaborate(ctx context.Context, draft project.Draft, limit time.Duration) (project.Elaborated, error) {
	w, err := d.hole.file.open(ctx, worker.Elaborator)
	if err != nil {
		return project.Elaborated{}, err
	}
	defer w.Release()
	var result project.Elaborated
	spent, err := w.Call(ctx, worker.OpDraft, d.request(draft), &result, cpuLimits(limit))
	if _, failed := errors.AsType[*worker.LeanError](err); failed || worker.CutShort(err) {
		result, err = project.Elaborated{}, nil
	}
	result.Spent = spent
	return result, err
}

func (d drafts) Explore(draft project.Draft, gap project.Gap, budget time.Duration) project.Session {
	inGap := *d.hole
	inGap.file, inGap.info = d.hole.file.view(), holeInfo{Place: gap}
	inGap.file.draft = d.request(draft)
	return inGap.Explore(budget)
}

func (d drafts) SimilarNames(ctx context.Context, name string) (names []project.Name, err error) {
	err = d.hole.ask(ctx, worker.Elaborator, worker.OpSimilar, name, &names)
	if _, failed := errors.AsType[*worker.LeanError](err); failed || worker.CutShort(err) {
		return nil, nil
	}
	return names, err
}

func (d drafts) Certify(ctx context.Context, draft project.Draft) (node.Result, error) {
	w, err := d.hole.file.open(ctx, worker.Elaborator)
	if err != nil {
		return node.Result{}, err
	}
	defer w.Release()
	placed, err := d.hole.place(ctx, w, []byte(prooftext.VerbatimMark+draft.Source()))
	if placed.verdict.Outcome != verify.Accept {
		return node.Result{Lesson: placed.verdict.Reason, Wants: d.hole.wants(placed)}, err
	}
	return placed.result(node.ResultProof), err
}

// verbatim returns the one layout of a mended proof, and the author's text that it replaces.
// It reports false for any other source.
func (o *Hole) verbatim(source string) (layout prooftext.Splice, original string, ok bool) {
	b := o.file.blankEnding(o.info.Stop)
	proof, marked := strings.CutPrefix(source, prooftext.VerbatimMark)
	if b == nil || !marked {
		return layout, "", false
	}
	return prooftext.Splice{Start: b.at.Start, Stop: b.at.Stop, Text: proof}, o.file.authorsText()[b.Start:b.Stop], true
}
