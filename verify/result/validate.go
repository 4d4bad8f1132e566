package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/qedmesh/qedmesh/crdt"
)

// maxBytes is above the largest certificate and source together, once encoded.
const maxBytes = 32 << 20

// Read parses a result that qedmesh exported. It does not validate it.
func Read(from io.Reader) (r Result, err error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return r, err
	} else if len(data) > maxBytes {
		return r, fmt.Errorf("it is over the limit of %d MiB", maxBytes>>20)
	}
	// Versions first: a newer file is likely to have fields that we do not know.
	err = json.Unmarshal(data, &r)
	switch version := r.Extensions.Qedmesh.Version; {
	case version > extensionVersion || (version > 0 && r.SchemaVersion != schemaVersion):
		return r, errors.New("it was exported by a newer qedmesh; upgrade this one")
	case err != nil:
		return r, err
	case version < 1:
		return r, errors.New("it holds no proof from `qedmesh export`")
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	return r, strict.Decode(&r)
}

// Validate enforces the format's six invariants between a result, its manifest
// and its work unit. Only Recheck says whether the proof is right.
func (r Result) Validate() error {
	bundle := r.Extensions.Qedmesh
	manifest, err := crdt.Open(bundle.Manifest)
	if err != nil {
		return fmt.Errorf("the manifest is not a signed record: %w", err)
	}
	return errors.Join(
		r.refersExactlyTo(manifest),
		r.evidenceResolves(),
		r.ran(bundle.WorkUnit.Validators, "the work unit requires"),
		r.ran(requestedValidators, "the manifest requests"),
		r.independentOf(manifest.Author),
		r.acceptsOnlyWhatPassed())
}

func (r Result) refersExactlyTo(manifest *crdt.Record) error {
	bundle := r.Extensions.Qedmesh
	unit := bundle.WorkUnit
	offer, ok := manifest.Body.(crdt.Candidate)
	switch {
	case !ok || r.ResultManifestID != manifest.ID || r.Provenance.ResultManifestDigest != digest(manifest.ID):
		return errors.New("the result is not about the manifest that it holds")
	case r.WorkUnitID != unit.ID || r.WorkUnitVersion != workUnitVersion || r.Provenance.WorkUnitDigest != unit.digest():
		return errors.New("the result is not about the work unit that it holds")
	case offer.Subject != crdt.Subject{Task: unit.ID, Binding: unit.Binding} || r.Attempt != attemptOf(offer):
		return errors.New("the manifest is of another goal or attempt")
	case offer.Source != crdt.Sum([]byte(bundle.Source)) || offer.Certificate != crdt.Sum(bundle.Certificate):
		return errors.New("the source or the certificate is not what the author signed")
	}
	return nil
}

func (r Result) evidenceResolves() error {
	held, listed := r.Extensions.Qedmesh.evidence(), map[string]bool{}
	for _, evidence := range r.Evidence {
		if !slices.Contains(held, evidence) {
			return fmt.Errorf("evidence %.80q does not match what the result holds", evidence.ID)
		}
		listed[evidence.ID] = true
	}
	for _, check := range r.Checks {
		for _, id := range check.EvidenceIDs {
			if !listed[id] {
				return fmt.Errorf("check %.80q cites evidence %.80q, which the result lacks", check.ID, id)
			}
		}
	}
	return nil
}

func (r Result) ran(validators []string, who string) error {
	required := map[string]bool{}
	for _, check := range r.Checks {
		required[check.ID] = required[check.ID] || check.Required
	}
	for _, id := range validators {
		if !required[id] {
			return fmt.Errorf("%s validator %.80q, which is not among the required checks", who, id)
		}
	}
	return nil
}

func (r Result) independentOf(author crdt.Key) error {
	independent := r.Verifier.ID != author
	switch {
	case r.Extensions.Qedmesh.WorkUnit.RequiresIndependent && !independent:
		return errors.New("the work unit requires an independent verifier, and this one is the proof's author")
	case r.Independence.WorkerIDObserved != author || r.Independence.IndependentFromWorker != independent:
		return errors.New("what the result says of its independence does not match the proof's author")
	}
	return nil
}

func (r Result) acceptsOnlyWhatPassed() error {
	unmet := func(c Check) bool { return c.Required && c.Status != Passed }
	if r.DecisionSupport.Recommendation == AcceptCandidate && (r.Status != Passed || slices.ContainsFunc(r.Checks, unmet)) {
		return errors.New("the result recommends acceptance, though it or a required check has not passed")
	}
	return nil
}
