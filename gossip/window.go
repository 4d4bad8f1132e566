package gossip

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	leastPiece = 4 << 10
	// The bounds of the window, and its size before anything is known of the link.
	leastWindow, firstWindow, mostWindow = 2 * leastPiece, 8 * leastPiece, 2 * crdt.MaxBlobBytes
	// The window grows while pieces take less than targetDelay, and shrinks when they take over twice that.
	targetDelay = time.Second
	// mostGrowth is how many bytes the window gains for each that arrives quickly.
	mostGrowth = 4
	// unknownLength stands for what is left of a blob whose size we have not yet heard.
	unknownLength = -1
)

// window limits the bytes of blobs that have been asked for and have not arrived,
// over all holders, to about what the link delivers in a second. A slow link then has
// a short queue, in which neither messages nor small blobs wait long.
type window struct {
	mutex      sync.Mutex
	size, used int
	delivered  int           // bytes, since the start
	delay      time.Duration // that slow pieces have taken lately
	lastTurn   uint64
	waiting    []*piece // by turn
}

// piece is room in the window for one request.
type piece struct {
	turn     uint64
	length   int
	granted  chan struct{}
	holding  bool // it counts in the window's used bytes
	since    time.Time
	previous int // the bytes that the window had delivered by then
}

func newWindow() *window { return &window{size: firstWindow} }

// nextTurn returns a place at the end of the line.
func (w *window) nextTurn() uint64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.lastTurn++
	return w.lastTurn
}

// reserve waits for room to ask for some of the bytes that are left of a blob.
// Earlier turns go first. The caller must release the piece.
func (w *window) reserve(ctx context.Context, turn uint64, left int) (*piece, error) {
	p := &piece{turn: turn, length: left, granted: make(chan struct{})}
	w.mutex.Lock()
	at, _ := slices.BinarySearchFunc(w.waiting, turn, func(other *piece, turn uint64) int { return cmp.Compare(other.turn, turn) })
	w.waiting = slices.Insert(w.waiting, at, p)
	w.grant()
	w.mutex.Unlock()
	select {
	case <-p.granted:
		return p, nil
	case <-ctx.Done():
		w.release(p)
		return nil, ctx.Err()
	}
}

// grant gives the free room to those that wait. No piece takes over half of the
// window, and first pieces take little, so that many small blobs can go at once.
func (w *window) grant() {
	for len(w.waiting) > 0 {
		p := w.waiting[0]
		length := min(p.length, w.size/2)
		if p.length == unknownLength {
			length = max(leastPiece, w.size/16)
		}
		if w.used+length > w.size {
			return
		}
		w.waiting, w.used = slices.Delete(w.waiting, 0, 1), w.used+length
		p.length, p.holding, p.since, p.previous = length, true, time.Now(), w.delivered
		close(p.granted)
	}
}

// release gives back a piece's room, or its place in the line. A second call does nothing.
func (w *window) release(p *piece) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if p.holding {
		p.holding, w.used = false, w.used-p.length
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(other *piece) bool { return other == p })
	w.grant()
}

// arrived resizes the window by the time that a piece took to bring its bytes.
func (w *window) arrived(p *piece, bytes int, took time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.delivered += bytes
	w.delay = max(took, w.delay*7/8)
	speedup := float64(targetDelay) / float64(max(took, 1))
	heldBack := bytes >= p.length || len(w.waiting) > 0
	switch {
	case took > 2*targetDelay:
		w.size = min(w.size, int(float64(w.delivered-p.previous)*speedup))
	case took < targetDelay && heldBack:
		w.size += int(float64(bytes) * min(speedup-1, mostGrowth))
	}
	w.size = min(max(w.size, leastWindow), mostWindow)
}

// headStart is how long a holder may be silent before another is asked. It is longer on a slow link.
func (w *window) headStart() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return min(max(leastHeadStart, 3*w.delay), silenceTimeout/2)
}
