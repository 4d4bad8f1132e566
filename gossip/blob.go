package gossip

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// The requester sends one chunkRequest after another. The provider answers each
	// with the size of the whole blob, in four bytes, and then the chunk.
	chunkProtocol = "/qedmesh/blob/2"
	// The requester sends a hash. The provider sends the blob and closes, or resets the stream.
	wholeProtocol = "/qedmesh/blob/1"

	// noSuchBlob is the size that a provider gives for a blob that it lacks.
	noSuchBlob       = math.MaxUint32
	yamuxHeaderBytes = 12
	// requesterTimeout is how long a provider waits for a requester's next request, or for it to read on.
	requesterTimeout = 5 * time.Minute
)

// chunkRequest asks for a blob's bytes from an offset on. Fewer come if the blob ends first.
type chunkRequest struct {
	Hash           crdt.Hash
	Offset, Length uint32
}

// serveChunks answers requests until the requester closes the stream.
func (h *Host) serveChunks(stream network.Stream) {
	provider := chunkServer{stream: stream, load: h.blob}
	var err error
	for err == nil {
		err = provider.answer()
	}
	if errors.Is(err, io.EOF) {
		_ = stream.Close() // nothing is left to say
	} else {
		_ = stream.Reset()
	}
}

// chunkServer keeps a blob in memory from the first request for it to the last.
type chunkServer struct {
	stream network.Stream
	load   func(crdt.Hash) ([]byte, error)
	hash   crdt.Hash
	blob   []byte
}

func (p *chunkServer) answer() error {
	var request chunkRequest
	_ = p.stream.SetReadDeadline(time.Now().Add(requesterTimeout)) // a stream that has ended says so below
	if err := binary.Read(p.stream, binary.BigEndian, &request); err != nil {
		return err
	}
	if p.blob == nil || p.hash != request.Hash {
		p.forget()
		blob, err := p.load(request.Hash)
		if err != nil {
			return send(p.stream, binary.BigEndian.AppendUint32(nil, noSuchBlob))
		}
		if err := reserve(p.stream, blob); err != nil {
			return err
		}
		p.hash, p.blob = request.Hash, blob
	}
	size := uint32(len(p.blob))
	rest := p.blob[min(request.Offset, size):]
	length := min(request.Length, uint32(len(rest)))
	if int(length) == len(rest) {
		defer p.forget()
	}
	// The size shares a packet with the first bytes.
	first := min(length, frameBytes-yamuxHeaderBytes-4)
	if err := send(p.stream, append(binary.BigEndian.AppendUint32(nil, size), rest[:first]...)); err != nil {
		return err
	}
	return send(p.stream, rest[first:length])
}

func (p *chunkServer) forget() {
	p.stream.Scope().ReleaseMemory(len(p.blob))
	p.blob = nil
}

func (h *Host) serveWhole(stream network.Stream) {
	if err := h.sendWhole(stream); err != nil {
		_ = stream.Reset()
	}
}

func (h *Host) sendWhole(stream network.Stream) error {
	var hash crdt.Hash
	_ = stream.SetReadDeadline(time.Now().Add(requesterTimeout)) // a stream that has ended says so below
	if _, err := io.ReadFull(stream, hash[:]); err != nil {
		return err
	}
	blob, err := h.blob(hash)
	if err != nil {
		return err
	}
	if err := reserve(stream, blob); err != nil {
		return err
	}
	if err := send(stream, blob); err != nil {
		return err
	}
	return stream.Close()
}

// reserve charges a blob to the stream's memory budget, which bounds what slow readers can cost. The memory is freed with
// the stream at the latest.
func reserve(stream network.Stream, blob []byte) error {
	return stream.Scope().ReserveMemory(len(blob), network.ReservationPriorityHigh)
}

// send writes data, for as long as the reader makes progress.
func send(stream network.Stream, data []byte) error {
	for chunk := range slices.Chunk(data, 4*(frameBytes-yamuxHeaderBytes)) {
		_ = stream.SetWriteDeadline(time.Now().Add(requesterTimeout)) // a stream that has ended says so below
		if _, err := stream.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}
