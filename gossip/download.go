package gossip

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// A provider is silent while no download from it gains progressBytes or ends. After
	// its head start the next provider is asked too, and after silenceTimeout it is given up.
	progressBytes  = 1 << 10
	minHeadStart   = 2 * time.Second
	silenceTimeout = 40 * time.Second
	// providerTurn is how long a blob stays with one provider when another might be faster.
	providerTurn = 20 * time.Second
	// chunkTimeout ends a chunk however much else its provider sends. A chunk is sized to take about a second.
	chunkTimeout = 5 * time.Minute
	// turnBytes is how much of a blob arrives before it goes to the end of the window's line.
	turnBytes = 64 << 10
	// idleStreamLife is how long a stream waits for another download from its provider.
	idleStreamLife = 5 * time.Second
)

var (
	errSilentProvider = errors.New("it fell silent")
	errSlowProvider   = errors.New("it is slow")
	errNoSuchBlob     = errors.New("it does not have it")
)

// download gets the rest of one blob from one provider.
type download struct {
	host     *Host
	hash     crdt.Hash
	provider crdt.Key
	stalled  chan<- struct{} // tells Fetch to ask another provider too
	switchAt time.Time       // when to let another provider try, or zero

	link      *link
	stream    network.Stream
	blob      []byte // what has arrived
	resumedAt int    // how much of that came from earlier downloads
	size      int

	reusedDeadStream bool // it failed on an earlier download's stream, which is no fault of the provider's
	err              error
}

func (d *download) run(ctx context.Context) error {
	if err := d.connect(ctx); err != nil {
		return err
	}
	err := d.getChunks(ctx)
	if err == nil && (len(d.blob) > crdt.MaxBlobBytes || crdt.Sum(d.blob) != d.hash) {
		err = errCorruptBlob
	}
	switch inStep := err == nil || errors.Is(err, errNoSuchBlob) || errors.Is(err, errSlowProvider); {
	case d.stream == nil:
	case !inStep:
		_ = d.stream.Reset()
	case d.stream.Protocol() == chunkProtocol:
		go d.link.keepStream(d.stream)
	default:
		_ = d.stream.Close() // the blob is whole, whatever the error
	}
	return err
}

func (d *download) connect(ctx context.Context) error {
	id := peerOf(d.provider)
	if !d.host.isConnected(id) {
		slow := time.AfterFunc(minHeadStart, func() { signal(d.stalled) })
		defer slow.Stop()
		if err := d.host.dial(ctx, d.provider); err != nil {
			return err
		}
	}
	if conns := d.host.p2p.Network().ConnsToPeer(id); len(conns) > 0 {
		d.link = d.host.linkTo(conns[0])
	}
	if d.link == nil {
		return network.ErrNoConn
	}
	return nil
}

func (d *download) getChunks(ctx context.Context) error {
	window := d.host.window
	turn, turnEnds := window.nextTurn(), len(d.blob)+turnBytes
	for left := unknownLength; left != 0; left = d.size - len(d.blob) {
		if left != unknownLength && !d.switchAt.IsZero() && time.Now().After(d.switchAt) {
			return errSlowProvider
		}
		if len(d.blob) >= turnEnds {
			turn, turnEnds = window.nextTurn(), len(d.blob)+turnBytes
		}
		p, err := window.reserve(ctx, turn, left)
		if err != nil {
			return err
		}
		if err := d.getChunk(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// getChunk asks for a chunk, adds it to the blob, and releases its room.
func (d *download) getChunk(ctx context.Context, p *chunk) error {
	defer d.host.window.release(p)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go d.watch(ctx, p, cancel)

	reused, err := d.open(ctx)
	if err != nil {
		return err
	}
	stream, before := d.stream, len(d.blob)
	defer context.AfterFunc(ctx, func() { _ = stream.Reset() })()
	if stream.Protocol() == chunkProtocol {
		err = d.readChunk(p.length)
	} else {
		before, err = 0, d.readWhole()
	}
	switch {
	case err == nil:
		d.link.progressed()
		d.host.window.arrived(p, len(d.blob)-before, time.Since(p.since))
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case reused && d.size == unknownLength:
		d.reusedDeadStream = !errors.Is(err, errNoSuchBlob) && !errors.Is(err, errCorruptBlob)
	}
	return err
}

// open gives the download a stream if it has none, and reports whether that is an earlier download's.
func (d *download) open(ctx context.Context) (reused bool, err error) {
	if d.stream != nil {
		return false, nil
	}
	select {
	case d.stream = <-d.link.idleStreams:
		return true, nil
	default:
	}
	// Without a deadline, libp2p would set one that a slow link cannot meet.
	ctx, cancel := context.WithTimeout(ctx, requesterTimeout)
	defer cancel()
	d.stream, err = d.host.p2p.NewStream(network.WithNoDial(ctx, "it was connected"), d.link.id, chunkProtocol, wholeProtocol)
	return false, err
}

// watch monitors one chunk's download. When the provider falls silent or takes a whole turn over it, it frees the chunk's
// share of the window, and later it cancels the download. Other bytes from the same provider count as progress.
func (d *download) watch(ctx context.Context, p *chunk, giveUp context.CancelCauseFunc) {
	const lookEvery = minHeadStart / 4
	for ticks, reported := time.Tick(lookEvery), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		age := time.Since(p.since)
		switch silence := min(age, d.link.silence()); {
		case silence >= silenceTimeout || age >= chunkTimeout:
			giveUp(errSilentProvider)
		case (silence >= d.host.window.headStart() || age >= providerTurn) && !reported:
			reported = true
			d.host.window.release(p)
			signal(d.stalled)
		}
	}
}

func (d *download) readChunk(length int) error {
	request := chunkRequest{Hash: d.hash, Offset: uint32(len(d.blob)), Length: uint32(length)}
	if err := binary.Write(d.stream, binary.BigEndian, request); err != nil {
		return err
	}
	var size uint32
	switch err := binary.Read(d.stream, binary.BigEndian, &size); {
	case err != nil:
		return err
	case size == noSuchBlob:
		return errNoSuchBlob
	case size > crdt.MaxBlobBytes || int(size) < len(d.blob):
		return errCorruptBlob
	}
	if d.size != unknownLength { // the provider has earned the room by sending a chunk
		d.blob = slices.Grow(d.blob, int(size)-len(d.blob))
	}
	d.size = int(size)
	return d.readUpTo(min(d.size, len(d.blob)+length))
}

// readWhole gets the blob from a provider that cannot send chunks.
func (d *download) readWhole() error {
	d.blob, d.resumedAt = nil, 0
	if _, err := d.stream.Write(d.hash[:]); err != nil {
		return err
	}
	if err := d.readUpTo(crdt.MaxBlobBytes + 1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	d.size = len(d.blob)
	return nil
}

// readUpTo reads until the blob has this length.
func (d *download) readUpTo(length int) error {
	for len(d.blob) < length {
		had := len(d.blob)
		d.blob = slices.Grow(d.blob, min(length-had, max(had, frameBytes)))
		count, err := d.stream.Read(d.blob[had:min(length, cap(d.blob))])
		d.blob = d.blob[:had+count]
		if len(d.blob)/progressBytes > had/progressBytes {
			d.link.progressed()
		}
		if err != nil && len(d.blob) < length {
			return err
		}
	}
	return nil
}

// keepStream keeps a stream for the next download, since opening one costs more than a small blob.
func (l *link) keepStream(stream network.Stream) {
	select {
	case l.idleStreams <- stream:
	case <-time.After(idleStreamLife):
		_ = stream.Close() // it is closed, whatever the error
	}
}

// progressed notes that the peer is sending something that we wait for.
func (l *link) progressed() { l.progressAt.Store(new(time.Now())) }

func (l *link) silence() time.Duration { return time.Since(*l.progressAt.Load()) }
