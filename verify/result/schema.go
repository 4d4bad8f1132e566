// Package result owns the export of a checked proof as a VerificationResult
// v0.1, idkmesh's format for an independent verifier's evidence. One file holds
// all that is needed to check the proof again against a checkout.
package result

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// The versions of the format, and of our extension to it.
const (
	schemaVersion    = "0.1"
	extensionVersion = 1
)

// Result is a VerificationResult, with those optional fields that we write.
type Result struct {
	SchemaVersion    string             `json:"schema_version"`
	ID               string             `json:"id"`
	ResultManifestID crdt.Hash          `json:"result_manifest_id"`
	WorkUnitID       crdt.Task          `json:"work_unit_id"`
	WorkUnitVersion  int                `json:"work_unit_version"`
	Attempt          crdt.Epoch         `json:"attempt"`
	Verifier         Verifier           `json:"verifier"`
	Independence     Independence       `json:"independence"`
	Status           Status             `json:"status"`
	StartedAt        time.Time          `json:"started_at"`
	FinishedAt       time.Time          `json:"finished_at"`
	Checks           []Check            `json:"checks"`
	Evidence         []Evidence         `json:"evidence"`
	Findings         []Remark           `json:"findings"`
	Metrics          map[string]float64 `json:"metrics"`
	Resources        Resources          `json:"resources"`
	Provenance       Provenance         `json:"provenance"`
	DecisionSupport  DecisionSupport    `json:"decision_support"`
	Extensions       Extensions         `json:"extensions"`
}

// Status is how a verification, or one of its checks, ended.
type Status string

// The statuses that we write.
const (
	Passed       Status = "passed"
	Failed       Status = "failed"
	Inconclusive Status = "inconclusive"
)

// Verifier is the node that made the checks.
type Verifier struct {
	ID      crdt.Key `json:"id"`
	Type    string   `json:"type"`
	Adapter string   `json:"adapter"`
}

// Independence says what the verifier shares with the proof's author.
type Independence struct {
	IndependentFromWorker bool     `json:"independent_from_worker"`
	WorkerIDObserved      crdt.Key `json:"worker_id_observed"`
	SharedModelFamily     bool     `json:"shared_model_family"`
	SharedRuntime         bool     `json:"shared_runtime"`
}

// Check is one validator's outcome.
type Check struct {
	ID          string   `json:"id"`
	Type        string   `json:"type"`
	Required    bool     `json:"required"`
	Status      Status   `json:"status"`
	Summary     string   `json:"summary"`
	EvidenceIDs []string `json:"evidence_ids"`
}

// Evidence names an artifact by its digest.
type Evidence struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Locator string `json:"locator"`
	Digest  string `json:"digest"`
}

// Remark is one of the format's "findings": something that a reader should know.
type Remark struct {
	Severity string `json:"severity"`
	Category string `json:"category"`
	Summary  string `json:"summary"`
}

// Resources is what the checks took.
type Resources struct {
	WallSeconds float64 `json:"wall_seconds"`
}

// Provenance pins what was checked, and where.
type Provenance struct {
	ResultManifestDigest string      `json:"result_manifest_digest"`
	WorkUnitDigest       string      `json:"work_unit_digest"`
	SourceRevision       string      `json:"source_revision"`
	Environment          Environment `json:"environment"`
}

// Environment is the verifier's machine.
type Environment struct {
	Platform     string            `json:"platform"`
	ToolVersions map[string]string `json:"tool_versions"`
}

// DecisionSupport is advice. Nothing merges on it.
type DecisionSupport struct {
	Recommendation Recommendation `json:"recommendation"`
	Confidence     float64        `json:"confidence"`
	Rationale      string         `json:"rationale"`
}

// Recommendation is what the verifier advises.
type Recommendation string

// The recommendations.
const (
	AcceptCandidate      Recommendation = "accept_candidate"
	RejectCandidate      Recommendation = "reject_candidate"
	Escalate             Recommendation = "escalate"
	InsufficientEvidence Recommendation = "insufficient_evidence"
)

// Extensions holds what the format leaves to us.
type Extensions struct {
	Qedmesh Bundle `json:"qedmesh"`
}

// Bundle is the objects that a result refers to.
type Bundle struct {
	Version  int      `json:"version"`
	WorkUnit WorkUnit `json:"work_unit"`
	// Manifest is the author's signed candidate record, which is the format's ResultManifest.
	Manifest    []byte `json:"manifest"`
	Source      string `json:"source"`
	Certificate []byte `json:"certificate"`
}

// WorkUnit is a goal at one binding, and what checking it takes.
type WorkUnit struct {
	ID                  crdt.Task `json:"id"`
	Binding             crdt.Hash `json:"binding"`
	File                string    `json:"file"`
	Statement           string    `json:"statement"`
	Validators          []string  `json:"validators"`
	RequiresIndependent bool      `json:"requires_independence"`
}
