package crdt

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	messageVersion = 1
	// batchBytes bounds the records that Split leaves in one message.
	batchBytes = 256 << 10
	// maxMessageRecords is as many of the smallest records as fit in a batch.
	maxMessageRecords = batchBytes / payloadStart
)

// MaxMessageBytes bounds an encoded message: a batch of records and a full turn.
const MaxMessageBytes = 512 << 10

// Message is what one node sends to one peer.
type Message struct {
	// Sync is one turn of range reconciliation.
	Sync Sync
	// Records are those that reconciliation found missing, and heartbeats.
	Records []*Record
	// WantRoster asks for every live heartbeat.
	WantRoster bool
	// WantStanding asks for a Standing.
	WantStanding bool
	Standing     *Standing
	// Ping asks for the peer's current claim, which comes with the same number as its Pong. Zero is none.
	Ping, Pong uint64
}

// Standing tells a peer which durable records its sender has, and whether it may add more.
type Standing struct {
	Digest   Hash `cbor:"1,keyasint"`           // of the durable records
	Checking bool `cbor:"2,keyasint,omitempty"` // it may yet publish verifications
}

type wireMessage struct {
	Spans        []span    `cbor:"1,keyasint,omitempty"`
	Records      [][]byte  `cbor:"2,keyasint,omitempty"`
	WantRoster   bool      `cbor:"3,keyasint,omitempty"`
	WantStanding bool      `cbor:"4,keyasint,omitempty"`
	Standing     *Standing `cbor:"5,keyasint,omitempty"`
	Ping         uint64    `cbor:"6,keyasint,omitempty"`
	Pong         uint64    `cbor:"7,keyasint,omitempty"`
}

// Split returns messages that together say what m does, each of which encodes
// within MaxMessageBytes. The last carries all that is not a record. A message
// that says nothing yields none.
func (m Message) Split() []Message {
	var parts []Message
	start, size := 0, 0
	for i, record := range m.Records {
		size += len(record.encoded)
		if size > batchBytes {
			parts = append(parts, Message{Records: m.Records[start:i:i]})
			start, size = i, len(record.encoded)
		}
	}
	m.Records = m.Records[start:]
	if len(m.Records) > 0 || !m.Sync.IsZero() || m.WantRoster || m.WantStanding || m.Standing != nil || m.Ping != 0 || m.Pong != 0 {
		parts = append(parts, m)
	}
	return parts
}

// Encode returns the message as it is sent: its format version, then CBOR.
func (m Message) Encode() []byte {
	wire := wireMessage{m.Sync.spans, make([][]byte, len(m.Records)), m.WantRoster, m.WantStanding, m.Standing, m.Ping, m.Pong}
	for i, record := range m.Records {
		wire.Records[i] = record.encoded
	}
	return append([]byte{messageVersion}, must(canonical.Marshal(wire))...)
}

// DecodeMessage reads a peer's message, and refuses it whole if any part is
// bad. It leaves out records of a newer format. It reads the records in parallel
// with open, which is Open or a function that remembers what Open has accepted.
func DecodeMessage(data []byte, open func([]byte) (*Record, error)) (Message, error) {
	message, err := decodeMessage(data, open)
	if err != nil {
		return Message{}, fmt.Errorf("read message: %w", err)
	}
	return message, nil
}

func decodeMessage(data []byte, open func([]byte) (*Record, error)) (Message, error) {
	switch {
	case len(data) == 0 || len(data) > MaxMessageBytes:
		return Message{}, fmt.Errorf("it cannot be %d bytes long", len(data))
	case data[0] > messageVersion:
		return Message{}, fmt.Errorf("format %d is newer than format %d: %w", data[0], messageVersion, ErrNewer)
	case data[0] != messageVersion:
		return Message{}, fmt.Errorf("there is no format %d", data[0])
	}
	var wire wireMessage
	if err := strict.Unmarshal(data[1:], &wire); err != nil {
		return Message{}, err
	}
	sync := Sync{wire.Spans}
	if err := sync.validate(); err != nil {
		return Message{}, err
	}
	if err := checkLength("list of records", len(wire.Records), maxMessageRecords); err != nil {
		return Message{}, err
	}
	records, err := openAll(wire.Records, open)
	return Message{sync, records, wire.WantRoster, wire.WantStanding, wire.Standing, wire.Ping, wire.Pong}, err
}

// openAll reads records with open, on every core if there are many.
func openAll(encoded [][]byte, open func([]byte) (*Record, error)) ([]*Record, error) {
	const leastShare = 16
	records := slices.Grow([]*Record(nil), len(encoded))[:len(encoded)]
	share := max(leastShare, len(encoded)/runtime.GOMAXPROCS(0)+1)
	var group errgroup.Group
	for start := 0; start < len(encoded); start += share {
		group.Go(func() (err error) {
			for i := start; i < min(start+share, len(encoded)) && err == nil; i++ {
				records[i], err = open(encoded[i])
				if errors.Is(err, ErrNewer) {
					err = nil
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(records, func(record *Record) bool { return record == nil }), nil
}
