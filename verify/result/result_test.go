package result

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify"
)

// verdicts is a checkout whose answers are set. Package daemon tests with Lean.
type verdicts struct{ judge, place verify.Outcome }

func (v verdicts) Judge(context.Context, crdt.Subject, []byte) (verify.Verdict, error) {
	return verify.Verdict{Outcome: v.judge}, nil
}

func (v verdicts) Place(context.Context, crdt.Subject, []byte) (verify.Verdict, error) {
	return verify.Verdict{Outcome: v.place}, nil
}

var (
	author = crdt.NewSigner(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), 1)
	sound  = verdicts{verify.Accept, verify.Accept}
)

func export(t testing.TB, checkout Checkout, peers ...Opinion) Result {
	source, certificate := []byte("simp [«é»]"), []byte{0, 1, 255}
	offer := crdt.Candidate{Subject: crdt.Subject{Task: "A:b"}, Source: crdt.Sum(source), Certificate: crdt.Sum(certificate), Epoch: 7}
	r, err := Make(t.Context(), checkout, Proof{
		Record: author.Sign(1, 0, offer), Source: source, Certificate: certificate, Verifier: crdt.Key{1}, Revision: "abc", Peers: peers,
	})
	require.NoError(t, err)
	return r
}

func encode(t testing.TB, r Result) []byte {
	data, err := json.MarshalIndent(r, "", " ")
	require.NoError(t, err)
	return data
}

func TestExportHasTheFormatsFieldsAndReadsBack(t *testing.T) {
	r := export(t, sound)
	data := encode(t, r)
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(data, &fields))
	require.ElementsMatch(t, strings.Fields(`schema_version id result_manifest_id work_unit_id work_unit_version attempt verifier independence
		status started_at finished_at checks evidence findings metrics resources provenance decision_support extensions`), slices.Collect(maps.Keys(fields)))
	require.NotContains(t, string(data), "null")
	require.Regexp(t, `^[a-z0-9][a-z0-9._/-]{2,127}$`, r.ID)
	require.Regexp(t, `^sha256:[0-9a-f]{64}$`, r.Provenance.WorkUnitDigest)

	read, err := Read(strings.NewReader("\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n")))
	require.NoError(t, err)
	require.NoError(t, read.Validate())
	require.Equal(t, data, encode(t, read))
}

func TestRecommendations(t *testing.T) {
	for checkout, want := range map[verdicts]Recommendation{
		sound:                             AcceptCandidate,
		{verify.Reject, verify.Accept}:    RejectCandidate,
		{verify.Undecided, verify.Reject}: RejectCandidate,
		{verify.Accept, verify.Undecided}: InsufficientEvidence,
		{verify.Undecided, verify.Accept}: InsufficientEvidence,
	} {
		require.Equal(t, want, export(t, checkout).DecisionSupport.Recommendation, checkout)
	}
	disputed := export(t, sound, Opinion{Verification: crdt.Verification{Finding: crdt.BadSource}})
	require.Equal(t, Escalate, disputed.DecisionSupport.Recommendation)
	require.Contains(t, disputed.Findings[0].Summary, "verifiers disagree")

	verdict, err := export(t, sound).Recheck(t.Context(), verdicts{verify.Accept, verify.Reject})
	require.NoError(t, err)
	require.Equal(t, verify.Reject, verdict.Outcome, "what the file says counts for nothing")
}

func TestInvariants(t *testing.T) {
	for want, spoil := range map[string]func(*Result){
		"not about the manifest":       func(r *Result) { r.ResultManifestID[0]++ },
		"not about the work unit":      func(r *Result) { r.Extensions.Qedmesh.WorkUnit.Statement = "False" },
		"another goal or attempt":      func(r *Result) { r.Attempt++ },
		"not what the author signed":   func(r *Result) { r.Extensions.Qedmesh.Source = "sorry" },
		"not a signed record":          func(r *Result) { r.Extensions.Qedmesh.Manifest[1]++ },
		`cites evidence "source"`:      func(r *Result) { r.Evidence = r.Evidence[:2] },
		`evidence "manifest" does not`: func(r *Result) { r.Evidence[0].Digest = r.Evidence[1].Digest },
		`requires validator "lint"`:    func(r *Result) { r.Extensions.Qedmesh.WorkUnit.Validators = []string{"lint"} },
		"requests validator":           func(r *Result) { r.Checks = r.Checks[:1] },
		"requires an independent":      func(r *Result) { r.Verifier.ID = author.Key() },
		"says of its independence":     func(r *Result) { r.Independence.WorkerIDObserved[0]++ },
		"recommends acceptance":        func(r *Result) { r.Checks[1].Status = Inconclusive },
		"has not passed":               func(r *Result) { r.Status = Failed },
	} {
		r := export(t, sound)
		spoil(&r)
		require.ErrorContains(t, r.Validate(), want)
	}
}

func TestReadRefuses(t *testing.T) {
	good := string(encode(t, export(t, sound)))
	for text, want := range map[string]string{
		"{}": "holds no proof",
		strings.Replace(good, `"version": 1`, `"version": 2, "more": 1`, 1): "newer qedmesh",
		strings.Replace(good, `"id"`, `"extra": 1, "id"`, 1):                `unknown field "extra"`,
		good + good: "after top-level value",
	} {
		_, err := Read(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(f, export(f, sound)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := Read(bytes.NewReader(data)); err == nil && r.Validate() == nil {
			require.Equal(t, "simp [«é»]", r.Extensions.Qedmesh.Source, "only one source was ever signed")
		}
	})
}

type declining struct{ verdicts }

func (declining) Judge(context.Context, crdt.Subject, []byte) (verify.Verdict, error) {
	return verify.Verdict{}, ErrNeedsSource
}

func TestSourceDecidesWhereTheCertificateIsNotReplayed(t *testing.T) {
	for outcome, status := range statuses {
		checkout := declining{verdicts{place: outcome}}
		r := export(t, checkout)
		require.Equal(t, status, r.Status)
		require.Equal(t, []string{"source"}, r.Checks[0].EvidenceIDs)
		verdict, err := r.Recheck(t.Context(), checkout)
		require.NoError(t, err)
		require.Equal(t, outcome, verdict.Outcome)
	}
}
