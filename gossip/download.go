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
	// A holder is silent while no download from it gains progressBytes or ends. After
	// its head start the next holder is asked too, and after silenceTimeout it is given up.
	progressBytes  = 1 << 10
	leastHeadStart = 2 * time.Second
	silenceTimeout = 40 * time.Second
	// holderTurn is how long a blob stays with one holder when another might be faster.
	holderTurn = 20 * time.Second
	// turnBytes is how much of a blob arrives before it goes to the end of the window's line.
	turnBytes = 64 << 10
	// spareStreamLife is how long a stream waits for another download from its holder.
	spareStreamLife = 5 * time.Second
)

var (
	errSilentHolder = errors.New("it fell silent")
	errSlowHolder   = errors.New("it is slow")
	errNoSuchBlob   = errors.New("it does not have it")
)

// download gets the rest of one blob from one holder.
type download struct {
	host    *Host
	hash    crdt.Hash
	holder  crdt.Key
	stalled chan<- struct{} // tells Fetch to ask another holder too
	yieldAt time.Time       // when to let another holder try, or zero

	link      *link
	stream    network.Stream
	blob      []byte // what has arrived
	resumedAt int    // how much of that came from earlier downloads
	size      int

	reusedDeadStream bool // it failed on an earlier download's stream, which is no fault of the holder's
	err              error
}

func (d *download) run(ctx context.Context) error {
	if err := d.connect(ctx); err != nil {
		return err
	}
	err := d.getPieces(ctx)
	if err == nil && (len(d.blob) > crdt.MaxBlobBytes || crdt.Sum(d.blob) != d.hash) {
		err = errCorruptBlob
	}
	switch inStep := err == nil || errors.Is(err, errNoSuchBlob) || errors.Is(err, errSlowHolder); {
	case d.stream == nil:
	case !inStep:
		_ = d.stream.Reset()
	case d.stream.Protocol() == pieceProtocol:
		go d.link.offerSpare(d.stream)
	default:
		_ = d.stream.Close() // the blob is whole, whatever the error
	}
	return err
}

func (d *download) connect(ctx context.Context) error {
	id := peerOf(d.holder)
	if !d.host.isConnected(id) {
		slow := time.AfterFunc(leastHeadStart, func() { signal(d.stalled) })
		defer slow.Stop()
		if err := d.host.dial(ctx, d.holder); err != nil {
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

func (d *download) getPieces(ctx context.Context) error {
	window := d.host.window
	turn, turnEnds := window.nextTurn(), len(d.blob)+turnBytes
	for left := unknownLength; left != 0; left = d.size - len(d.blob) {
		if left != unknownLength && !d.yieldAt.IsZero() && time.Now().After(d.yieldAt) {
			return errSlowHolder
		}
		if len(d.blob) >= turnEnds {
			turn, turnEnds = window.nextTurn(), len(d.blob)+turnBytes
		}
		p, err := window.reserve(ctx, turn, left)
		if err != nil {
			return err
		}
		if err := d.getPiece(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// getPiece asks for a piece, adds it to the blob, and releases its room.
func (d *download) getPiece(ctx context.Context, p *piece) error {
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
	if stream.Protocol() == pieceProtocol {
		err = d.readPiece(p.length)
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
	case d.stream = <-d.link.spares:
		return true, nil
	default:
	}
	// Without a deadline, libp2p would set one that a slow link cannot meet.
	ctx, cancel := context.WithTimeout(ctx, askerTimeout)
	defer cancel()
	d.stream, err = d.host.p2p.NewStream(network.WithNoDial(ctx, "it was connected"), d.link.id, pieceProtocol, wholeProtocol)
	return false, err
}

// watch lets others have the piece's room once the holder is silent, and in the end
// gives the holder up. A piece that waits behind the holder's other bytes is not late.
func (d *download) watch(ctx context.Context, p *piece, giveUp context.CancelCauseFunc) {
	const lookEvery = leastHeadStart / 4
	for ticks, reported := time.Tick(lookEvery), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		switch silence := min(time.Since(p.since), d.link.silence()); {
		case silence >= silenceTimeout:
			giveUp(errSilentHolder)
		case silence >= d.host.window.headStart() && !reported:
			reported = true
			d.host.window.release(p)
			signal(d.stalled)
		}
	}
}

func (d *download) readPiece(length int) error {
	request := pieceRequest{Hash: d.hash, Offset: uint32(len(d.blob)), Length: uint32(length)}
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
	if d.size != unknownLength { // the holder has earned the room by sending a piece
		d.blob = slices.Grow(d.blob, int(size)-len(d.blob))
	}
	d.size = int(size)
	return d.readUpTo(min(d.size, len(d.blob)+length))
}

// readWhole gets the blob from a holder that cannot send pieces.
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

// offerSpare keeps a stream for the next download, since opening one costs more than a small blob.
func (l *link) offerSpare(stream network.Stream) {
	select {
	case l.spares <- stream:
	case <-time.After(spareStreamLife):
		_ = stream.Close() // it is closed, whatever the error
	}
}

// progressed notes that the peer is sending something that we wait for.
func (l *link) progressed() { l.progressAt.Store(new(time.Now())) }

func (l *link) silence() time.Duration { return time.Since(*l.progressAt.Load()) }
