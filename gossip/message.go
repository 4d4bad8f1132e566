package gossip

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-msgio"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// A peer's messages come in order on one stream, each after its length.
const messageProtocol = "/qedmesh/message/1"

// Send queues a message of any size for a connected peer. It never waits, and the message may be lost.
func (h *Host) Send(to crdt.Key, message crdt.Message) {
	if l := h.link(peerOf(to)); l != nil {
		h.enqueue(l, message)
	} else {
		h.meter.drop(DropUnconnected, 1)
	}
}

func (h *Host) enqueue(l *link, message crdt.Message) {
	for _, part := range message.Split() {
		if !trySend(l.outbox, part) {
			h.meter.drop(DropQueueFull, 1)
		}
	}
}

// writeMessages empties the link's outbox until ctx ends, or the host has closed and flushed.
func (h *Host) writeMessages(ctx context.Context, l *link) {
	writer := messageWriter{host: h, link: l}
	for ctx.Err() == nil {
		select {
		case message := <-l.outbox:
			writer.write(ctx, message)
		case <-h.running.Done():
			// Gossipsub cannot be flushed, so the latest records are also sent directly.
			h.enqueue(l, crdt.Message{Records: h.recentRecords()})
			for len(l.outbox) > 0 {
				writer.write(ctx, <-l.outbox)
			}
			writer.finish()
			return
		case <-ctx.Done():
		}
	}
}

type messageWriter struct {
	host     *Host
	link     *link
	stream   network.Stream // nil until there is something to write, and after an error
	keepOpen func() bool    // stops ctx from resetting the stream
}

func (w *messageWriter) write(ctx context.Context, message crdt.Message) {
	if w.stream == nil {
		stream, err := w.host.p2p.NewStream(network.WithNoDial(ctx, "messages may be lost"), w.link.id, messageProtocol)
		if err != nil {
			w.host.meter.drop(DropUnconnected, 1)
			return
		}
		w.stream, w.keepOpen = stream, context.AfterFunc(ctx, func() { _ = stream.Reset() })
	}
	if err := msgio.NewVarintWriter(headFirst{w.stream}).WriteMsg(message.Encode()); err != nil {
		w.host.meter.drop(DropUnconnected, 1)
		w.keepOpen()
		_ = w.stream.Reset()
		w.stream = nil
	}
}

// headFirst writes the start of a long message on its own, so that the reader
// knows at once that the message is coming.
type headFirst struct{ io.Writer }

func (w headFirst) Write(data []byte) (int, error) {
	const headBytes = 64
	if len(data) <= progressBytes {
		return w.Writer.Write(data)
	}
	head, err := w.Writer.Write(data[:headBytes])
	if err != nil {
		return head, err
	}
	rest, err := w.Writer.Write(data[headBytes:])
	return head + rest, err
}

// finish waits until the peer has read everything, which it shows by closing.
func (w *messageWriter) finish() {
	if w.stream != nil && w.stream.CloseWrite() == nil {
		_, _ = w.stream.Read(make([]byte, 1))
	}
}

// readMessages delivers a peer's messages. It checks each while the node
// takes in the one before.
func (h *Host) readMessages(stream network.Stream) {
	defer stream.Close()
	l := h.linkTo(stream.Conn())
	if l == nil {
		return
	}
	<-l.up
	reader := msgio.NewVarintReaderSize(stream, crdt.MaxMessageBytes)
	// The wait is for a peer that opens stream after stream.
	for err := l.requests.Wait(h.running); err == nil; {
		var message crdt.Message
		message, err = h.readMessage(reader, l)
		if err == nil {
			h.notice(message.Records, l.scope)
			h.emit(node.Received{From: l.key, Message: message})
		} else if !errors.Is(err, io.EOF) {
			_ = stream.Reset()
		}
	}
}

func (h *Host) readMessage(reader msgio.Reader, from *link) (crdt.Message, error) {
	data, err := h.readReporting(reader, from)
	if err != nil {
		return crdt.Message{}, err
	}
	defer reader.ReleaseMsg(data)
	message, err := crdt.DecodeMessage(data, h.open)
	switch {
	case errors.Is(err, crdt.ErrNewer):
		h.skipNewer(err)
		err = from.requests.Wait(h.running) // and it counts as a message that says nothing
	case err != nil:
		h.meter.drop(DropInvalid, 1)
		from.requests.ReserveN(time.Now(), requestBurst) // it waits some seconds for each
	case !message.Sync.IsZero() || message.WantRoster || message.WantStanding:
		err = from.requests.Wait(h.running)
	}
	return message, err
}

// readReporting reads the next message. While a long one crosses a slow link it emits
// Receiving, and sends empty messages, since the peer's pings wait behind its own bytes.
func (h *Host) readReporting(reader msgio.Reader, from *link) ([]byte, error) {
	const reportEvery, reassureEvery = 250 * time.Millisecond, 5 * time.Second
	length, err := reader.NextMsgLen()
	if err != nil {
		return nil, err
	}
	if length <= progressBytes {
		return reader.ReadMsg()
	}
	read := make(chan struct{})
	defer close(read)
	go func() {
		reports, reassurances := time.Tick(reportEvery), time.Tick(reassureEvery)
		for seen := uint64(0); ; {
			select {
			case <-read:
				return
			case <-reassurances:
				trySend(from.outbox, crdt.Message{})
			case <-reports:
				if arrived := h.meter.in.bytes.Load(); arrived >= seen+progressBytes {
					seen = arrived
					from.progressed()
					h.emit(node.Receiving{From: from.key})
				}
			}
		}
	}()
	return reader.ReadMsg()
}

// Handle serves another package's protocol, whose id should end in a version.
// Only members can connect. serve must close the stream.
func (h *Host) Handle(id protocol.ID, serve func(from crdt.Key, stream network.Stream)) {
	h.p2p.SetStreamHandler(id, func(stream network.Stream) { serve(memberKey(stream.Conn().RemotePeer()), stream) })
}

// NewStream opens a stream to a member, which it dials if need be.
func (h *Host) NewStream(ctx context.Context, to crdt.Key, id protocol.ID) (network.Stream, error) {
	if !h.isConnected(peerOf(to)) {
		err := h.dial(ctx, to)
		h.noteDial(err)
		if err != nil {
			return nil, err
		}
	}
	return h.p2p.NewStream(ctx, peerOf(to), id)
}
