package gossip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/qedmesh/qedmesh/crdt"
)

// The asker sends a hash. The holder sends the blob and closes, or resets the stream.
const blobProtocol = "/qedmesh/blob/1"

const (
	blobTimeout = 5 * time.Minute
	// A holder that has said nothing for this long is given up.
	silenceTimeout = 15 * time.Second
	// A holder has this long before the next is asked too.
	holderHeadStart = 2 * time.Second
	holdersAtOnce   = 3
)

var errCorruptBlob = errors.New("it sent something else")

func (h *Host) serveBlob(stream network.Stream) {
	if err := h.sendBlob(stream); err != nil {
		_ = stream.Reset()
	}
}

func (h *Host) sendBlob(stream network.Stream) error {
	if err := stream.SetDeadline(time.Now().Add(blobTimeout)); err != nil {
		return err
	}
	var hash crdt.Hash
	if _, err := io.ReadFull(stream, hash[:]); err != nil {
		return err
	}
	blob, err := h.blob(hash)
	if err != nil {
		return err
	}
	// This bounds what slow readers can make us hold. It is freed with the stream.
	if err := stream.Scope().ReserveMemory(len(blob), network.ReservationPriorityHigh); err != nil {
		return err
	}
	if _, err := stream.Write(blob); err != nil {
		return err
	}
	return stream.Close()
}

// Fetch returns the blob with this hash from the first holder to deliver it.
// It asks them in order, and a slow one does not hold up the rest.
func (h *Host) Fetch(ctx context.Context, hash crdt.Hash, holders []crdt.Key) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, blobTimeout)
	defer cancel()
	type result struct {
		blob []byte
		err  error
	}
	results := make(chan result, len(holders))
	lastErr := errors.New("no peer is connected")
	for asking := 0; asking > 0 || len(holders) > 0; {
		if len(holders) > 0 && asking < holdersAtOnce {
			go func(holder crdt.Key) {
				blob, err := h.fetchFrom(ctx, holder, hash)
				results <- result{blob, err}
			}(holders[0])
			holders, asking = holders[1:], asking+1
		}
		select {
		case got := <-results:
			if got.err == nil {
				return got.blob, nil
			}
			lastErr, asking = got.err, asking-1
		case <-time.After(holderHeadStart):
		}
	}
	return nil, fmt.Errorf("no holder gave blob %v: %w", hash, errors.Join(ctx.Err(), lastErr))
}

func (h *Host) fetchFrom(ctx context.Context, holder crdt.Key, hash crdt.Hash) ([]byte, error) {
	stream, err := h.NewStream(ctx, holder, blobProtocol)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.Reset() })()
	if _, err := stream.Write(hash[:]); err != nil {
		return nil, err
	}
	blob, err := io.ReadAll(io.LimitReader(impatientReader{stream}, crdt.MaxBlobBytes+1))
	if err != nil {
		return nil, err
	}
	if len(blob) > crdt.MaxBlobBytes || crdt.Sum(blob) != hash {
		h.meter.drop(DropCorruptBlob, 1)
		return nil, errCorruptBlob
	}
	return blob, nil
}

type impatientReader struct{ stream network.Stream }

func (r impatientReader) Read(buffer []byte) (int, error) {
	_ = r.stream.SetReadDeadline(time.Now().Add(silenceTimeout)) // a stream that has ended says so below
	return r.stream.Read(buffer)
}
