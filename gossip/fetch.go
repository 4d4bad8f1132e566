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
	providersAtOnce = 3
	// partialSlots is how many unfinished blobs are kept for a later Fetch to finish.
	partialSlots = 8
	// fetchTimeout ends a Fetch however steadily its chunks come. The largest blob takes 35 minutes at 32 kbit/s.
	fetchTimeout = time.Hour
)

var errCorruptBlob = errors.New("it sent something else")

// Fetch returns the blob with this hash. It asks the providers in order, and turns to the
// next when one fails, falls silent or is slow. What has arrived is not asked for again,
// even by a later Fetch, so one that runs out of time can be taken up again.
func (h *Host) Fetch(ctx context.Context, hash crdt.Hash, providers []crdt.Key) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, h.fetchTimeout)
	defer cancel()
	f := fetch{providers: slices.Clone(providers), problem: errors.New("no peer is connected")}
	f.partial, _ = h.partials.Get(hash)
	h.partials.Remove(hash)

	ended, stalled := make(chan *download, providersAtOnce), make(chan struct{}, 1)
	for running := 0; running > 0 || len(f.providers) > 0; {
		if len(f.providers) > 0 && running < providersAtOnce {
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
			f.providers = nil
		}
	}
	if len(f.partial) > 0 {
		h.partials.Add(hash, f.partial)
	}
	return nil, fmt.Errorf("no holder gave blob %v: %w", hash, errors.Join(ctx.Err(), f.problem))
}

// fetch is how far one call of Fetch has come.
type fetch struct {
	providers []crdt.Key // those still to ask
	partial   []byte     // the longest start of the blob that has arrived
	// singleSource is set once bytes from several downloads have made a wrong blob. From then
	// on each provider must send it all, so that a liar cannot spoil an honest one's.
	singleSource bool
	problem      error
}

// next returns a download from the next provider.
func (f *fetch) next(h *Host, hash crdt.Hash, stalled chan<- struct{}) *download {
	d := &download{
		host: h, hash: hash, provider: f.providers[0], stalled: stalled,
		blob: slices.Clip(f.partial), resumedAt: len(f.partial), size: unknownLength,
	}
	f.providers = f.providers[1:]
	if len(f.providers) > 0 && !f.singleSource {
		d.switchAt = time.Now().Add(providerTurn)
	}
	return d
}

// learn keeps what a download brought before it ended, and asks its provider again later if that may help.
func (f *fetch) learn(d *download) {
	f.problem = d.err
	again := d.reusedDeadStream
	switch corrupt := errors.Is(d.err, errCorruptBlob); {
	case corrupt && d.resumedAt > 0:
		f.partial, f.singleSource, again = nil, true, true
	case corrupt:
		d.host.meter.drop(DropCorruptBlob, 1)
	case !f.singleSource && len(d.blob) >= len(f.partial)+minChunk:
		f.partial, again = d.blob, true
	case errors.Is(d.err, errSlowProvider):
		again = true
	}
	if again {
		f.providers = append(f.providers, d.provider)
	}
}
