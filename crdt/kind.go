package crdt

import (
	"errors"
	"fmt"
	"time"
)

// Kind says what a record's body is. Numbers are never reused.
type Kind uint8

// The kinds that this version reads. Others are stored and passed on.
const (
	KindHeartbeat       Kind = 1
	KindClaim           Kind = 2
	KindFailure         Kind = 3
	KindCandidate       Kind = 4
	KindVerification    Kind = 5
	KindRevocation      Kind = 6
	KindSubmission      Kind = 7
	KindGrant           Kind = 8
	KindReceipt         Kind = 9
	KindCharter         Kind = 10
	KindSuccession      Kind = 11
	KindRefutation      Kind = 12
	KindDecomposition   Kind = 13
	KindPass            Kind = 14
	KindDeepAttempt     Kind = 15
	KindHints           Kind = 16
	KindTentativeSketch Kind = 17
)

// IsSketch reports whether records of the kind offer a sketch, firm or tentative.
func (k Kind) IsSketch() bool { return k == KindDecomposition || k == KindTentativeSketch }

// Body is the part of a record that its kind defines.
type Body interface {
	Kind() Kind
	// validate refuses values past the kind's limits.
	validate() error
}

// The longest that records may live.
const (
	MaxHeartbeatLife = 24 * time.Hour
	MaxClaimLife     = 15 * time.Minute
	MaxFailureLife   = 30 * 24 * time.Hour
	MaxLife          = 90 * 24 * time.Hour
)

// MaxSkew is how far ahead of ours an author's clock may be.
const MaxSkew = 10 * time.Minute

// endOfTime keeps sums and differences of times from overflowing a Duration.
const endOfTime Time = 1 << 43

type kindRule struct {
	name    string
	maxLife time.Duration // zero if durable
	decode  func([]byte) (Body, error)
}

var kindRules = map[Kind]kindRule{
	KindHeartbeat:       {"heartbeat", MaxHeartbeatLife, decodeAs[Heartbeat]},
	KindClaim:           {"claim", MaxClaimLife, decodeAs[Claim]},
	KindFailure:         {"failure", MaxFailureLife, decodeAs[Failure]},
	KindCandidate:       {"candidate", 0, decodeAs[Candidate]},
	KindVerification:    {"verification", 0, decodeAs[Verification]},
	KindRevocation:      {"revocation", 0, decodeAs[Revocation]},
	KindSubmission:      {"submission", 0, decodeAs[Submission]},
	KindGrant:           {"grant", MaxLife, decodeAs[Grant]},
	KindReceipt:         {"receipt", 0, decodeAs[Receipt]},
	KindCharter:         {"charter", MaxLife, decodeAs[Charter]},
	KindSuccession:      {"succession", 0, decodeAs[Succession]},
	KindRefutation:      {"refutation", 0, decodeAs[Refutation]},
	KindDecomposition:   {"decomposition", 0, decodeAs[Decomposition]},
	KindPass:            {"pass", MaxFailureLife, decodeAs[Pass]},
	KindDeepAttempt:     {"deep-attempt", MaxFailureLife, decodeAs[DeepAttempt]},
	KindHints:           {"hints", MaxFailureLife, decodeAs[Hints]},
	KindTentativeSketch: {"tentative-sketch", 0, decodeAs[TentativeSketch]},
}

func (k Kind) String() string {
	if rule, known := kindRules[k]; known {
		return rule.name
	}
	return fmt.Sprintf("kind-%d", uint8(k))
}

func decodeAs[B Body](data []byte) (Body, error) {
	var body B
	if err := strict.Unmarshal(data, &body); err != nil {
		return nil, err
	}
	return body, body.validate()
}

// readBody checks the record's times against its kind, and decodes its body.
func (r *Record) readBody(data []byte) (err error) {
	rule, known := kindRules[r.Kind]
	if !known && !r.Durable() {
		rule.maxLife = MaxLife
	}
	switch {
	case r.Time <= 0 || r.Time > endOfTime:
		return errors.New("its time is out of range")
	case r.Durable() != (rule.maxLife == 0):
		return errors.New("its expiry does not suit its kind")
	case !r.Durable() && (r.Expires <= r.Time || r.Expires > r.Time.Add(rule.maxLife)):
		return fmt.Errorf("it must expire within %v", rule.maxLife)
	case known:
		r.Body, err = rule.decode(data)
	}
	return err
}

// Limits on the text in records, in bytes.
const (
	MaxTaskBytes   = 1024
	MaxNameBytes   = 128 // an agent id, a lane, a toolchain or a platform
	MaxLessonBytes = 512
	MaxNoteBytes   = 4 << 10
)

func checkLength(what string, length, limit int) error {
	if length > limit {
		return fmt.Errorf("its %s is %d long, and the limit is %d", what, length, limit)
	}
	return nil
}

func (t Task) validate() error {
	if t == "" {
		return errors.New("it names no task")
	}
	return checkLength("task", len(t), MaxTaskBytes)
}

// validateSubjects returns the error of the first subject whose task is not valid.
func validateSubjects(subjects []Subject) error {
	for _, subject := range subjects {
		if err := subject.Task.validate(); err != nil {
			return err
		}
	}
	return nil
}
