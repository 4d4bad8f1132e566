package gossip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	holdersAtOnce = 3
	// partialSlots is how many unfinished blobs are kept for a later Fetch to finish.
	partialSlots = 8
)

var errCorruptBlob = errors.New("it sent something else")

// Fetch returns the blob with this hash. It asks the holders in order, and turns to the
// next when one fails, falls silent or is slow. What has arrived is not asked for again,
// even by a later Fetch, and there is no time limit while bytes keep coming.
func (h *Host) Fetch(ctx context.Context, hash crdt.Hash, holders []crdt.Key) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := fetch{holders: slices.Clone(holders), problem: errors.New("no peer is connected")}
	f.partial, _ = h.partials.Get(hash)
	h.partials.Remove(hash)

	ended, stalled := make(chan *download, holdersAtOnce), make(chan struct{}, 1)
	for running := 0; running > 0 || len(f.holders) > 0; {
		if len(f.holders) > 0 && running < holdersAtOnce {
			d := f.next(h, hash, stalled)
			running++
			go func() {
				d.err = d.run(ctx)
				ended <- d
			}()
		}
		select {
		case d := <-ended:
			if d.err == nil {
				return d.blob, nil
			}
			running--
			f.learn(d)
		case <-stalled:
		}
		if ctx.Err() != nil {
			f.holders = nil
		}
	}
	if len(f.partial) > 0 {
		h.partials.Add(hash, f.partial)
	}
	return nil, fmt.Errorf("no holder gave blob %v: %w", hash, errors.Join(ctx.Err(), f.problem))
}

// fetch is how far one call of Fetch has come.
type fetch struct {
	holders []crdt.Key // those still to ask
	partial []byte     // the longest start of the blob that has arrived
	// unmixed is set once bytes from several downloads have made a wrong blob. From then
	// on each holder must send it all, so that a liar cannot spoil an honest one's.
	unmixed bool
	problem error
}

// next returns a download from the next holder.
func (f *fetch) next(h *Host, hash crdt.Hash, stalled chan<- struct{}) *download {
	d := &download{
		host: h, hash: hash, holder: f.holders[0], stalled: stalled,
		blob: slices.Clip(f.partial), resumedAt: len(f.partial), size: unknownLength,
	}
	if f.holders = f.holders[1:]; len(f.holders) > 0 && !f.unmixed {
		d.yieldAt = time.Now().Add(holderTurn)
	}
	return d
}

// learn keeps what a download brought before it ended, and asks its holder again later if that may help.
func (f *fetch) learn(d *download) {
	f.problem = d.err
	again := d.reusedDeadStream
	switch corrupt := errors.Is(d.err, errCorruptBlob); {
	case corrupt && d.resumedAt > 0:
		f.partial, f.unmixed, again = nil, true, true
	case corrupt:
		d.host.meter.drop(DropCorruptBlob, 1)
	case !f.unmixed && len(d.blob) >= len(f.partial)+leastPiece:
		f.partial, again = d.blob, true
	case errors.Is(d.err, errSlowHolder):
		again = true
	}
	if again {
		f.holders = append(f.holders, d.holder)
	}
}
