package result

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify"
)

// The validators. A candidate that offers a certificate and a source asks for both.
const (
	kernelReplay  = "kernel-replay"
	sourceInPlace = "source-in-place"
)

var requestedValidators = []string{kernelReplay, sourceInPlace}

// workUnitVersion is the version of every work unit. It is constant, because a goal that changes is a new binding.
const workUnitVersion = 1

// ErrNeedsSource is how a Checkout declines to replay another's certificate, for what it declares.
var ErrNeedsSource = errors.New("only the proof's source can be checked")

// Checkout judges proofs against its own reading of a goal. A pool is one.
type Checkout interface {
	Judge(ctx context.Context, goal crdt.Subject, certificate []byte) (verify.Verdict, error)
	Place(ctx context.Context, goal crdt.Subject, source []byte) (verify.Verdict, error)
}

// Proof is a candidate to export, and who exports it.
type Proof struct {
	Record              *crdt.Record // whose body is a crdt.Candidate
	Source, Certificate []byte
	File, Statement     string
	Peers               []Opinion

	Verifier            crdt.Key
	Toolchain, Revision string
}

// Opinion is a peer's published finding.
type Opinion struct {
	Author crdt.Key
	crdt.Verification
}

// Make checks a proof afresh, and reports on that.
func Make(ctx context.Context, checkout Checkout, proof Proof) (Result, error) {
	offer, _ := proof.Record.Body.(crdt.Candidate) // if it is not one, Validate says so
	independent := proof.Verifier != proof.Record.Author
	bundle := Bundle{
		Version: extensionVersion, Manifest: proof.Record.Bytes(), Source: string(proof.Source), Certificate: proof.Certificate,
		WorkUnit: WorkUnit{
			ID: offer.Subject.Task, Binding: offer.Subject.Binding, File: proof.File, Statement: proof.Statement,
			Validators: requestedValidators, RequiresIndependent: independent,
		},
	}
	started := time.Now()
	found, err := bundle.check(ctx, checkout)
	if err != nil {
		return Result{}, err
	}
	r := Result{
		SchemaVersion:    schemaVersion,
		ID:               fmt.Sprintf("qedmesh/%x/%x", proof.Record.ID[:16], proof.Verifier[:8]),
		ResultManifestID: proof.Record.ID,
		WorkUnitID:       offer.Subject.Task,
		WorkUnitVersion:  workUnitVersion,
		Attempt:          attemptOf(offer),
		Verifier:         Verifier{ID: proof.Verifier, Type: "system", Adapter: "qedmesh"},
		// A binding includes the toolchain, so author and verifier ran the same kernel.
		Independence: Independence{IndependentFromWorker: independent, WorkerIDObserved: proof.Record.Author, SharedRuntime: true},
		StartedAt:    started.UTC(),
		FinishedAt:   time.Now().UTC(),
		Checks:       found.checks(),
		Evidence:     bundle.evidence(),
		Findings:     []Remark{},
		Metrics:      map[string]float64{"certificate_bytes": float64(len(proof.Certificate)), "source_bytes": float64(len(proof.Source))},
		Resources:    Resources{WallSeconds: time.Since(started).Seconds()},
		Provenance: Provenance{
			ResultManifestDigest: digest(proof.Record.ID), WorkUnitDigest: bundle.WorkUnit.digest(), SourceRevision: proof.Revision,
			Environment: Environment{Platform: runtime.GOOS + "/" + runtime.GOARCH, ToolVersions: map[string]string{"lean": proof.Toolchain}},
		},
		Extensions: Extensions{bundle},
	}
	r.conclude(found.verdict(), proof.Peers)
	return r, r.Validate()
}

// Recheck judges a valid result's proof against a checkout. It takes nothing
// that the result concludes on trust.
func (r Result) Recheck(ctx context.Context, checkout Checkout) (verify.Verdict, error) {
	found, err := r.Extensions.Qedmesh.check(ctx, checkout)
	return found.verdict(), err
}

// bothVerdicts are a checkout's verdicts on a proof's certificate and on its source.
type bothVerdicts struct {
	replayed, placed verify.Verdict
	// remade says that the kernel replayed only the certificate that placing the source yields.
	remade bool
}

func (b Bundle) check(ctx context.Context, checkout Checkout) (r bothVerdicts, err error) {
	goal := crdt.Subject{Task: b.WorkUnit.ID, Binding: b.WorkUnit.Binding}
	r.replayed, err = checkout.Judge(ctx, goal, b.Certificate)
	r.remade = errors.Is(err, ErrNeedsSource)
	if err == nil || r.remade {
		r.placed, err = checkout.Place(ctx, goal, []byte(b.Source))
	}
	if r.remade {
		r.replayed = r.placed
	}
	return r, err
}

// verdict combines the two: it accepts only what both accept, and rejects what either rejects.
func (r bothVerdicts) verdict() verify.Verdict {
	if r.replayed.Outcome == verify.Accept || (r.replayed.Outcome != verify.Reject && r.placed.Outcome == verify.Reject) {
		return r.placed
	}
	return r.replayed
}

func (r bothVerdicts) checks() []Check {
	evidence, replayed := "certificate", "the certificate"
	if r.remade {
		evidence, replayed = "source", "a certificate that this verifier made from the source"
	}
	return []Check{
		checkOf(kernelReplay, "formal", evidence, r.replayed, "Lean's kernel accepts "+replayed+", with no axiom but propext, Classical.choice, Quot.sound and any of the project's that the goal's binding covers"),
		checkOf(sourceInPlace, "reproduction", "source", r.placed, "the source is inert, and proves the goal in its place"),
	}
}

var statuses = map[verify.Outcome]Status{verify.Accept: Passed, verify.Reject: Failed, verify.Undecided: Inconclusive}

func checkOf(id, kind, evidence string, verdict verify.Verdict, ifPassed string) Check {
	check := Check{ID: id, Type: kind, Required: true, Status: statuses[verdict.Outcome], Summary: verdict.Reason, EvidenceIDs: []string{evidence}}
	if check.Status == Passed {
		check.Summary = ifPassed
	}
	return check
}

func (r *Result) conclude(verdict verify.Verdict, peers []Opinion) {
	r.Status = statuses[verdict.Outcome]
	switch r.Status {
	case Passed:
		r.DecisionSupport = DecisionSupport{AcceptCandidate, 1, "both required checks passed"}
	case Failed:
		r.DecisionSupport = DecisionSupport{RejectCandidate, 1, verdict.Reason}
	default:
		r.DecisionSupport = DecisionSupport{InsufficientEvidence, 0, verdict.Reason}
	}
	for i, peer := range peers {
		check := Check{ID: fmt.Sprint("peer-", i+1), Type: "reproduction", Status: Passed, EvidenceIDs: []string{}}
		check.Summary = fmt.Sprintf("node %s, with Lean %q on %q, reports that the proof holds", peer.Author, peer.Toolchain, peer.Platform)
		if peer.Finding.Rejected() {
			check.Status = Failed
			check.Summary = fmt.Sprintf("node %s, with Lean %q on %q, rejects the proof: %q", peer.Author, peer.Toolchain, peer.Platform, peer.Reason)
		}
		r.Checks = append(r.Checks, check)
		if r.Status != Inconclusive && check.Status != r.Status {
			r.Findings = append(r.Findings, Remark{"high", "correctness", "verifiers disagree: " + check.Summary})
			r.DecisionSupport = DecisionSupport{Escalate, 0.5, "a peer's published finding contradicts this verifier's"}
		}
	}
}

func (b Bundle) evidence() []Evidence {
	const within = "#/extensions/qedmesh/"
	return []Evidence{
		{"manifest", "attestation", within + "manifest", digest(crdt.Sum(b.Manifest))},
		{"certificate", "artifact_hash", within + "certificate", digest(crdt.Sum(b.Certificate))},
		{"source", "artifact_hash", within + "source", digest(crdt.Sum([]byte(b.Source)))},
	}
}

func (w WorkUnit) digest() string {
	encoded, _ := json.Marshal(w) // its fields cannot fail to encode
	return digest(crdt.Sum(encoded))
}

func digest(hash crdt.Hash) string { return "sha256:" + hex.EncodeToString(hash[:]) }

// attemptOf returns the attempt's epoch. The format counts from one.
func attemptOf(offer crdt.Candidate) crdt.Epoch { return max(offer.Epoch, 1) }
