package service

import (
	"bufio"
	"io"
	"runtime"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/libp2p/go-msgio"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// Protocol is the id of the libp2p protocol. A stream carries length-prefixed
// CBOR frames, and an answer has the tag of its request.
const Protocol = "/qedmesh/lease/1"

const (
	maxRequestBytes = 4 << 10
	maxAnswerBytes  = 4 << 20
	// window is how many of a stream's requests may be unanswered at once.
	window = 128
	// streamTimeout is how long an anchor waits on a stream that is silent, or will not read.
	streamTimeout = 10 * time.Minute
)

// Stream is the part of a libp2p stream that the protocol uses.
type Stream interface {
	io.ReadWriter
	SetDeadline(time.Time) error
	Reset() error
}

type requestFrame struct {
	_       struct{} `cbor:",toarray"`
	Tag     uint64
	Request anchor.Request
}

type answerFrame struct {
	_      struct{} `cbor:",toarray"`
	Tag    uint64
	Answer *anchor.Answer
}

type frame interface{ requestFrame | answerFrame }

// readFrames delivers frames until the stream fails or deliver returns false.
func readFrames[F frame](stream io.Reader, limit int, deliver func(F) bool) error {
	reader := msgio.NewVarintReaderSize(bufio.NewReader(stream), limit)
	for {
		data, err := reader.ReadMsg()
		if err != nil {
			return err
		}
		var decoded F
		err = cbor.Unmarshal(data, &decoded)
		reader.ReleaseMsg(data)
		if err != nil || !deliver(decoded) {
			return err
		}
	}
}

// writeFrames sends frames until stop, those that are ready together in one write.
func writeFrames[F frame](stream io.Writer, frames <-chan F, stop <-chan struct{}, sent func()) error {
	buffer := bufio.NewWriter(stream)
	writer := msgio.NewVarintWriter(buffer)
	for {
		select {
		case <-stop:
			return nil
		case next := <-frames:
			data, err := cbor.Marshal(next)
			if err == nil {
				err = writer.WriteMsg(data)
			}
			if len(frames) == 0 {
				runtime.Gosched() // those about to send share this write, which costs far more than a frame
			}
			if err == nil && len(frames) == 0 {
				err = buffer.Flush()
			}
			if err != nil {
				return err
			}
			sent()
		}
	}
}

// Serve answers a stream's requests as coming from the key that the transport
// has authenticated. It returns, having reset the stream, when either side ends.
func (s *Service) Serve(from crdt.Key, stream Stream) {
	answers, unanswered := make(chan answerFrame, window), make(chan struct{}, window)
	ended := make(chan struct{})
	defer close(ended)
	broken := make(chan struct{}, 2)
	extend := func() { _ = stream.SetDeadline(time.Now().Add(streamTimeout)) }
	extend()
	go func() {
		_ = writeFrames(stream, answers, ended, func() { <-unanswered })
		broken <- struct{}{}
	}()
	go func() {
		extended := time.Now()
		_ = readFrames(stream, maxRequestBytes, func(request requestFrame) bool {
			if time.Since(extended) > time.Second {
				extend()
				extended = time.Now()
			}
			return send(unanswered, struct{}{}, ended) &&
				send(s.calls, waiter{anchor.Call{From: from, Request: request.Request}, request.Tag, answers}, ended)
		})
		broken <- struct{}{}
	}()
	select {
	case <-broken:
	case <-s.done:
	}
	_ = stream.Reset() // the caller tries again, here or elsewhere
}

func send[T any](to chan<- T, value T, stop <-chan struct{}) bool {
	select {
	case to <- value:
		return true
	case <-stop:
		return false
	}
}
