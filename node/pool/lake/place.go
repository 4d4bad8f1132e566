package lake

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// placeLimits bound the elaboration of one declaration with a proof in it.
var placeLimits = sandbox.Limits{CPU: 2 * time.Minute, Wall: 20 * time.Minute}

// placement is Lean's Qedmesh.Goals.Placement, and the judge's verdict on it.
type placement struct {
	Objection   string   `json:"objection"`
	Limited     bool     `json:"limited"`
	Certificate []byte   `json:"certificate"`
	Layout      int      `json:"layout"`
	Warnings    []string `json:"warnings"`
	Unused      []string `json:"unused"`

	verdict verify.Verdict
	splice  splice // how an accepted source is written
}

// placed is a source that was accepted in a hole, and how it is written there.
type placed struct {
	source string
	splice splice
}

// Judge replays a certificate against one of the file's goals.
func (f *File) Judge(ctx context.Context, task crdt.Task, certificate []byte) (verify.Verdict, error) {
	h, refusal, err := f.target(task)
	if refusal != "" || err != nil {
		return verify.Verdict{Outcome: verify.Undecided, Reason: refusal}, err
	}
	return f.judge(ctx, h, certificate)
}

func (f *File) judge(ctx context.Context, h hole, certificate []byte) (verdict verify.Verdict, err error) {
	err = f.withImports(ctx, f.source.privately(), func(imports worker.Imports) (err error) {
		verdict, err = f.project.workers.Judge(ctx, imports, h.Certificate, certificate)
		return err
	})
	return verdict, err
}

// Place checks that source, a tactic block, is inert and stays in the goal's
// hole, elaborates it there, and judges what that yields.
func (f *File) Place(ctx context.Context, task crdt.Task, source []byte) (verify.Verdict, error) {
	h, refusal, err := f.target(task)
	if refusal != "" || err != nil {
		return verify.Verdict{Outcome: verify.Undecided, Reason: refusal}, err
	}
	result, err := f.placeForeign(ctx, h, source)
	return result.verdict, err
}

// placeForeign places source that may be anyone's.
func (f *File) placeForeign(ctx context.Context, h hole, source []byte) (placement, error) {
	if known, ok := f.accepted(h, source); ok {
		return known, nil
	}
	result, err := f.placeInQuarantine(ctx, h, source)
	for range f.project.width { // each try ends one stale worker
		if !result.blamesWorker() || err != nil {
			break
		}
		result, err = f.placeInQuarantine(ctx, h, source)
	}
	if result.blamesWorker() {
		result.verdict.Outcome = verify.Undecided
	}
	return result, err
}

// blamesWorker reports whether the kernel lacked a constant that the elaborator
// had. That has been seen of a lemma that Lean derives on demand, such as an
// induction principle, in a process that had placed other proofs before.
func (p placement) blamesWorker() bool {
	return strings.Contains(p.Objection, "(kernel) unknown constant")
}

func (f *File) placeInQuarantine(ctx context.Context, h hole, source []byte) (placement, error) {
	w, err := f.open(ctx, worker.Quarantine)
	if errors.Is(err, worker.ErrNoSandbox) {
		return f.recognize(ctx, h, source, err)
	}
	if err != nil {
		verdict, err := worker.VerdictOf(err)
		return placement{verdict: verdict}, err
	}
	defer w.Release()
	result, err := f.place(ctx, w, h, source)
	if result.blamesWorker() {
		w.Kill()
	}
	return result, err
}

// recognizeBudget is ample for the tactic lane to find a proof a second time.
const recognizeBudget = 10 * time.Second

// recognize stands in for Place on a machine without a sandbox: it accepts a
// source only if our own tactics write the very same.
func (f *File) recognize(ctx context.Context, h hole, source []byte, why error) (placement, error) {
	_, err := f.attempt(ctx, h, recognizeBudget)
	if known, ok := f.accepted(h, source); ok {
		return known, nil
	}
	return placement{verdict: verify.Verdict{Outcome: verify.Undecided, Reason: why.Error()}}, err
}

// place runs on a worker that has the file open.
func (f *File) place(ctx context.Context, w *worker.Worker, h hole, source []byte) (result placement, err error) {
	lines, err := proofLines(source)
	if err != nil {
		return placement{verdict: verify.Verdict{Outcome: verify.Reject, Reason: err.Error()}}, nil
	}
	request := struct {
		Hole    int      `json:"hole"`
		Source  string   `json:"source"`
		Layouts []splice `json:"layouts"`
		Goal    []byte   `json:"goal"`
	}{h.Start, strings.Join(lines, "\n"), layouts(f.text, h, lines), h.Certificate}
	_, err = w.Call(ctx, "place", request, &result, placeLimits)
	failure, failed := errors.AsType[*worker.LeanError](err)
	switch {
	case failed:
		result.verdict, err = verify.Verdict{Outcome: verify.Undecided, Reason: oneLine(failure.Message)}, nil
	case err != nil:
		result.verdict, err = worker.VerdictOf(err)
	case result.Limited:
		result.verdict = verify.Verdict{Outcome: verify.Undecided, Reason: oneLine(result.Objection)}
	case result.Objection != "" || result.Layout < 0 || result.Layout >= len(request.Layouts):
		result.verdict = verify.Verdict{Outcome: verify.Reject, Reason: oneLine(result.Objection)}
	default:
		result.verdict, err = f.judge(ctx, h, result.Certificate)
	}
	if result.verdict.Outcome == verify.Accept {
		result.splice = request.Layouts[result.Layout]
		f.mu.Lock()
		defer f.mu.Unlock()
		f.placed[h.Start] = placed{string(source), result.splice}
	}
	return result, err
}

// accepted spares placing the source that a hole last accepted once more.
func (f *File) accepted(h hole, source []byte) (placement, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last, ok := f.placed[h.Start]
	return placement{verdict: verify.Verdict{Outcome: verify.Accept}, splice: last.splice}, ok && last.source == string(source)
}
