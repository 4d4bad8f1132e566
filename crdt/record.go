package crdt

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// A record's bytes are its format version, its signature, and then what was
// signed: the author's key and the CBOR payload.
const (
	recordVersion  = 1
	signatureStart = 1
	authorStart    = signatureStart + ed25519.SignatureSize
	payloadStart   = authorStart + ed25519.PublicKeySize
)

// MaxRecordBytes bounds a record. Anything larger travels as a blob.
const MaxRecordBytes = 32 << 10

// Incarnation tells apart the processes that have used one key, so that a
// restored backup is not taken for a cheat.
type Incarnation uint32

// Record is one immutable signed statement. Nothing may change it once made.
type Record struct {
	ID          Hash
	Author      Key
	Incarnation Incarnation
	Kind        Kind
	Time        Time // by the author's clock, which may lie
	Expires     Time // zero if durable
	Body        Body // nil for a kind that this version does not know

	encoded []byte
}

type payload struct {
	_           struct{} `cbor:",toarray"`
	Kind        Kind
	Incarnation Incarnation
	Time        Time
	Expires     Time
	Body        cbor.RawMessage
}

var (
	canonical = must(cbor.CoreDetEncOptions().EncMode())
	strict    = must(cbor.DecOptions{
		DupMapKey:   cbor.DupMapKeyEnforcedAPF,
		IndefLength: cbor.IndefLengthForbidden,
		TagsMd:      cbor.TagsForbidden,
		UTF8:        cbor.UTF8DecodeInvalid, // whatever Sign accepts must be readable
	}.DecMode())
)

// must is for calls that only a mistake in this package can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Bytes returns the record as it is stored and sent.
func (r *Record) Bytes() []byte { return r.encoded }

// Durable reports whether the record never expires.
func (r *Record) Durable() bool { return r.Expires == 0 }

// Expired reports whether the record has lapsed by now.
func (r *Record) Expired(now Time) bool { return !r.Durable() && r.Expires <= now }

// Compare orders records by time, then by id.
func (r *Record) Compare(other *Record) int {
	if order := cmp.Compare(r.Time, other.Time); order != 0 {
		return order
	}
	return r.ID.Compare(other.ID)
}

// ErrForged is the error for a record that its author did not sign.
var ErrForged = errors.New("the record's signature is not its author's")

// ErrNewer is the error for a record or a message in a later version's format, which is no fault of its sender's.
var ErrNewer = errors.New("upgrade qedmesh")

// Open reads a record that came from a peer. The record keeps data.
func Open(data []byte) (*Record, error) {
	record, err := Decode(data)
	if err != nil {
		return nil, err
	}
	if !ed25519.Verify(record.Author[:], data[authorStart:], data[signatureStart:authorStart]) {
		return nil, ErrForged
	}
	return record, nil
}

// Decode is Open without the signature check, for records from our own disk.
func Decode(data []byte) (*Record, error) {
	switch {
	case len(data) > 0 && data[0] > recordVersion:
		return nil, fmt.Errorf("record format %d is newer than format %d: %w", data[0], recordVersion, ErrNewer)
	case len(data) <= payloadStart || len(data) > MaxRecordBytes:
		return nil, fmt.Errorf("a record cannot be %d bytes long", len(data))
	case data[0] != recordVersion:
		return nil, fmt.Errorf("there is no record format %d", data[0])
	}
	var fields payload
	if err := strict.Unmarshal(data[payloadStart:], &fields); err != nil {
		return nil, fmt.Errorf("read record: %w", err)
	}
	record := &Record{
		ID:          Sum(data),
		Author:      Key(data[authorStart:payloadStart]),
		Incarnation: fields.Incarnation,
		Kind:        fields.Kind,
		Time:        fields.Time,
		Expires:     fields.Expires,
		encoded:     data,
	}
	if err := record.readBody(fields.Body); err != nil {
		return nil, fmt.Errorf("read %v record: %w", record.Kind, err)
	}
	return record, nil
}

// Signer makes the records of one process.
type Signer struct {
	private     ed25519.PrivateKey
	key         Key
	incarnation Incarnation
}

// NewSigner returns a signer. Draw a new incarnation at every start.
func NewSigner(private ed25519.PrivateKey, incarnation Incarnation) *Signer {
	return &Signer{private, Key(private[ed25519.SeedSize:]), incarnation}
}

// Key returns the signer's public key.
func (s *Signer) Key() Key { return s.key }

// Incarnation returns the number that marks this process's records.
func (s *Signer) Incarnation() Incarnation { return s.incarnation }

// Sign makes a record of body. A durable one has expires zero.
func (s *Signer) Sign(now, expires Time, body Body) *Record {
	fields := payload{
		Kind:        body.Kind(),
		Incarnation: s.incarnation,
		Time:        now,
		Expires:     expires,
		Body:        must(canonical.Marshal(body)),
	}
	data := append(make([]byte, payloadStart), must(canonical.Marshal(fields))...)
	data[0] = recordVersion
	copy(data[authorStart:], s.key[:])
	copy(data[signatureStart:], ed25519.Sign(s.private, data[authorStart:]))
	return &Record{
		ID:          Sum(data),
		Author:      s.key,
		Incarnation: s.incarnation,
		Kind:        fields.Kind,
		Time:        now,
		Expires:     expires,
		Body:        body,
		encoded:     data,
	}
}
