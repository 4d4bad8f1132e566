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
	minChunk = 4 << 10
	// The bounds of the window, and its size before anything is known of the link.
	minWindow, firstWindow, maxWindow = 2 * minChunk, 8 * minChunk, 2 * crdt.MaxBlobBytes
	// The window grows while chunks take less than targetDelay, and shrinks when they take over twice that.
	targetDelay = time.Second
	// maxGrowth is how many bytes the window gains for each that arrives quickly.
	maxGrowth = 4
	// unknownLength stands for what is left of a blob whose size we have not yet heard.
	unknownLength = -1
)

// window is a congestion window for blobs. It limits the bytes that have been requested and have not arrived, over all
// providers, to about what the link delivers in a second, so that neither messages nor small blobs wait long on a slow link.
type window struct {
	mutex      sync.Mutex
	size, used int
	delivered  int           // bytes, since the start
	delay      time.Duration // that slow chunks have taken lately
	lastTurn   uint64
	waiting    []*chunk // by turn
}

// chunk is room in the window for one request.
type chunk struct {
	turn     uint64
	length   int
	granted  chan struct{}
	reserved bool // it counts in the window's used bytes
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
// Earlier turns go first. The caller must release the chunk.
func (w *window) reserve(ctx context.Context, turn uint64, left int) (*chunk, error) {
	p := &chunk{turn: turn, length: left, granted: make(chan struct{})}
	w.mutex.Lock()
	at, _ := slices.BinarySearchFunc(w.waiting, turn, func(other *chunk, turn uint64) int { return cmp.Compare(other.turn, turn) })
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

// grant gives the free room to those that wait. No chunk takes over half of the
// window, and first chunks take little, so that many small blobs can go at once.
func (w *window) grant() {
	for len(w.waiting) > 0 {
		p := w.waiting[0]
		length := min(p.length, w.size/2)
		if p.length == unknownLength {
			length = max(minChunk, w.size/16)
		}
		if w.used+length > w.size {
			return
		}
		w.waiting, w.used = slices.Delete(w.waiting, 0, 1), w.used+length
		p.length, p.reserved, p.since, p.previous = length, true, time.Now(), w.delivered
		close(p.granted)
	}
}

// release gives back a chunk's room, or its place in the line. A second call does nothing.
func (w *window) release(p *chunk) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if p.reserved {
		p.reserved, w.used = false, w.used-p.length
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(other *chunk) bool { return other == p })
	w.grant()
}

// arrived resizes the window by the time that a chunk took to bring its bytes.
func (w *window) arrived(p *chunk, bytes int, took time.Duration) {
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
		w.size += int(float64(bytes) * min(speedup-1, maxGrowth))
	}
	w.size = min(max(w.size, minWindow), maxWindow)
}

// headStart is how long a provider may be silent before another is asked. It is longer on a slow link.
func (w *window) headStart() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return min(max(minHeadStart, 3*w.delay), silenceTimeout/2)
}
