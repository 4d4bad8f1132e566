package lake

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// placeLimits bound the elaboration of one declaration with a proof in it.
var placeLimits = sandbox.Limits{CPU: 2 * time.Minute, Wall: 20 * time.Minute}

// placeRequest is Lean's Qedmesh.Goals.PlaceRequest.
type placeRequest struct {
	Hole    int                `json:"hole"`
	Source  string             `json:"source"`
	Layouts []prooftext.Splice `json:"layouts"`
	Goal    []byte             `json:"goal"`
	Sparing bool               `json:"sparing"`
	// Original is the author's proof, if the one layout is a mended version of it.
	Original string `json:"original"`
}

// placement is Lean's Qedmesh.Goals.Placement, and the judge's verdict on it.
type placement struct {
	Objection    string                `json:"objection"`
	Limited      bool                  `json:"limited"`
	Certificate  []byte                `json:"certificate"`
	Spared       bool                  `json:"spared"` // as in worker.Case
	Layout       int                   `json:"layout"`
	Written      string                `json:"written"`
	Remarks      []prooftext.Remark    `json:"remarks"` // by their positions in source
	FatalWarning string                `json:"fatalWarning"`
	Unused       []string              `json:"unused"`
	Lemmas       []openTheorem         `json:"lemmas"`
	Notes        []string              `json:"notes"`
	Steps        []project.ExampleStep `json:"steps"`
	Parts        []part                `json:"parts"` // of a sketch

	verdict  verify.Verdict   // empty until there is one
	source   string           // without its shared indentation
	splice   prooftext.Splice // how it is written
	uses     []crdt.Subject
	restated []crdt.Task // those of Lemmas that only say the goal again
	polished bool
}

// Place implements project.Hole.
func (o *Hole) Place(ctx context.Context, source []byte, uses []crdt.Subject) (project.Check, error) {
	o, err := o.using(uses)
	if err != nil {
		return project.Check{}, err
	}
	result, err := o.placeBy(ctx, source, o.place)
	if result.breaksBuild() && err == nil {
		result, err = o.placeForeign(ctx, source)
	}
	return project.Check{Verdict: result.verdict, Note: result.note(), Restatements: result.restated}, err
}

// placeForeign places source that may be anyone's, and mends its style.
func (o *Hole) placeForeign(ctx context.Context, source []byte) (placement, error) {
	return o.placeBy(ctx, source, o.polish)
}

func (o *Hole) placeBy(ctx context.Context, source []byte, place placer) (placement, error) {
	if refusal := o.info.refusal(); refusal != "" {
		return placement{verdict: undecided(refusal).Verdict}, nil
	}
	if known, ok := o.accepted(source); ok && !known.needsPolish() {
		return known, nil
	}
	result, err := o.inQuarantine(ctx, source, place)
	if errors.Is(err, worker.ErrNoSandbox) {
		return o.recognize(ctx, source, err)
	}
	return result, err
}

// placer elaborates a source on a worker that has the file open.
type placer func(context.Context, *worker.Worker, []byte) (placement, error)

// inQuarantine runs place on a quarantine worker: a sandboxed Lean for source that peers and models wrote.
func (o *Hole) inQuarantine(ctx context.Context, source []byte, place placer) (result placement, err error) {
	for range o.file.workspace.width + 1 { // each try ends one stale worker
		w, err := o.file.open(ctx, worker.Quarantine)
		if err != nil {
			result.verdict, err = worker.VerdictOf(err)
			return result, err
		}
		result, err = place(ctx, w, source)
		if worker.Stale(result.Objection) {
			w.Kill()
		}
		w.Release()
		if !worker.Stale(result.Objection) || err != nil {
			return result, err
		}
	}
	result.verdict.Outcome = verify.Undecided
	return result, nil
}

// recognize stands in for Place on a machine without a sandbox: it accepts a
// source only if Options.Reprove writes the very same.
func (o *Hole) recognize(ctx context.Context, source []byte, why error) (placement, error) {
	_, err := o.file.workspace.reprove(ctx, o, node.ResultProof)
	if known, ok := o.accepted(source); ok && !known.breaksBuild() {
		return known, nil
	}
	return placement{verdict: undecided(why.Error()).Verdict}, err
}

// elaborate sends a source to Lean. The result has a verdict only if Lean made no certificate.
func (o *Hole) elaborate(ctx context.Context, w *worker.Worker, op worker.Op, source []byte) (result placement, err error) {
	lines, err := prooftext.Lines(source)
	if err != nil {
		return placement{verdict: rejected(err.Error()).Verdict}, nil
	}
	request := placeRequest{
		Hole: o.info.Start, Source: strings.Join(lines, "\n"), Layouts: prooftext.Layouts(o.file.text, o.info.Place, lines),
		Goal: o.info.Certificate, Sparing: o.sparing,
	}
	if layout, original, mended := o.verbatim(request.Source); mended && op == worker.OpPlace {
		op, request.Layouts, request.Original = worker.OpMended, []prooftext.Splice{layout}, original
	}
	_, err = w.Call(ctx, op, request, &result, cmp.Or(o.limits, placeLimits))
	failure, failed := errors.AsType[*worker.LeanError](err)
	switch {
	case failed:
		result.verdict, err = undecided(project.OneLine(failure.Message)).Verdict, nil
	case err != nil:
		result.verdict, err = worker.VerdictOf(err)
	case result.Limited:
		result.verdict = undecided(project.OneLine(result.Objection)).Verdict
	case result.Objection != "" || result.Layout < 0 || result.Layout >= len(request.Layouts):
		result.verdict = rejected(project.OneLine(result.Objection)).Verdict
	default:
		result.source, result.splice = request.Source, request.Layouts[result.Layout]
		if prooftext.IsRespaced(result.splice.Text, result.Written) {
			result.splice.Text = result.Written
		}
		result.Remarks = prooftext.InSource(result.Remarks, result.splice.Text, result.source)
		if op == worker.OpPlace {
			result.restated, err = o.restatements(ctx, w, result.Lemmas)
		}
	}
	return result, err
}

func (p placement) result(kind node.ResultKind) node.Result {
	return node.Result{Kind: kind, Source: []byte(p.source), Certificate: p.Certificate, Uses: p.uses, Note: p.note(), Restatements: p.restated}
}

func (p placement) note() string { return project.OneLine(strings.Join(p.Notes, "; ")) }

func (p placement) isDecided() bool { return p.verdict.Outcome != "" }

// judge decides what Lean made of a source, given the lemmas of it that are proved, and parts.
func (o *Hole) judge(ctx context.Context, result placement, parts ...worker.Given) (placement, error) {
	var given []worker.Given
	given, result.uses = o.lemmas.allowed(result.Lemmas, o.proved)
	ruling, err := o.askJudge(ctx, worker.Case{Proof: result.Certificate, Given: append(given, parts...), Spared: result.Spared})
	result.verdict = ruling.Verdict
	return result, err
}

// place elaborates a proof as it stands, and has it judged.
func (o *Hole) place(ctx context.Context, w *worker.Worker, source []byte) (placement, error) {
	result, err := o.elaborate(ctx, w, worker.OpPlace, source)
	if result.isDecided() || err != nil {
		return result, err
	}
	return o.confirm(ctx, result)
}

// confirm has the judge decide on a proof that has been elaborated, and remembers one that it accepts.
func (o *Hole) confirm(ctx context.Context, result placement) (_ placement, err error) {
	// An honest peer's source yields the very certificate that came with it.
	if len(result.Lemmas) == 0 && !result.Spared && o.recall().judged == crdt.Sum(result.Certificate) {
		result.verdict.Outcome = verify.Accept
	} else {
		result, err = o.judge(ctx, result)
	}
	if result.verdict.Outcome == verify.Accept {
		o.remember(func(last *placed) { last.result = result })
		o.learnFrom(result)
	}
	return result, err
}

// placed is what was last accepted in a hole.
type placed struct {
	result placement
	judged crdt.Hash // a certificate that needs no lemma
}

func (o *Hole) remember(change func(*placed)) {
	o.file.mu.Lock()
	defer o.file.mu.Unlock()
	last := o.file.placed[o.info.Start]
	change(&last)
	o.file.placed[o.info.Start] = last
}

func (o *Hole) recall() placed {
	o.file.mu.Lock()
	defer o.file.mu.Unlock()
	return o.file.placed[o.info.Start]
}

// accepted returns the placement of a source if the hole last accepted that one, which spares placing it again.
func (o *Hole) accepted(source []byte) (placement, bool) {
	last := o.recall()
	_, uses := o.lemmas.allowed(last.result.Lemmas, o.proved)
	lines, _ := prooftext.Lines(source) // what has none was never accepted
	return last.result, last.result.isDecided() && last.result.source == strings.Join(lines, "\n") && slices.Equal(uses, last.result.uses)
}

// CheckProof implements project.Hole.
func (o *Hole) CheckProof(ctx context.Context, sources ...[]byte) (result node.Result, verdict verify.Verdict, err error) {
	var last placement
	for _, source := range sources {
		last, err = o.placeForeign(ctx, source)
		if err != nil {
			return node.Result{}, verdict, err
		}
		if last.verdict.Outcome == verify.Accept {
			return last.result(node.ResultProof), last.verdict, nil
		}
		if verdict.Outcome != verify.Undecided {
			verdict = last.verdict
		}
	}
	return node.Result{Lesson: last.verdict.Reason, Errors: cmp.Or(last.Objection, last.verdict.Reason), Wants: o.wants(last)}, verdict, nil
}
