package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const (
	// callTimeout is how long one anchor has to answer. It leaves an anchor on
	// etcd time to give up on one member and ask the next.
	callTimeout = 6 * time.Second
	// demotionTime is how long an anchor that failed is asked last. Afterwards nodes
	// gather at the first again, which spares the anchors conflicting writes.
	demotionTime = 30 * time.Second
)

// Client calls a ledger through whichever of its anchors answers. It is safe
// for concurrent use, and keeps one stream to each anchor.
type Client struct {
	dial func(context.Context, crdt.Key) (Stream, error)

	mu    sync.Mutex
	peers map[crdt.Key]*peer
}

type peer struct {
	failed  time.Time     // guarded by the client's mutex
	dialing chan struct{} // a lock on link that can be given up on
	link    *link
}

// NewClient returns a client that reaches anchors through dial, which must
// authenticate the key and open a stream of Protocol.
func NewClient(dial func(context.Context, crdt.Key) (Stream, error)) *Client {
	return &Client{dial: dial, peers: map[crdt.Key]*peer{}}
}

// Do sends request to each anchor in turn until one decides it. If none does,
// the answer is Unavailable, and sending the same request again is safe.
func (c *Client) Do(ctx context.Context, anchors []crdt.Key, request anchor.Request) *anchor.Answer {
	if err := request.Validate(); err != nil {
		return &anchor.Answer{Refusal: anchor.Invalid, Reason: err.Error()}
	}
	answer := &anchor.Answer{Refusal: anchor.Unavailable, Reason: "no anchor is known: list one under [[anchors]] in qedmesh.toml"}
	for _, key := range c.order(anchors) {
		var err error
		answer, err = c.ask(ctx, key, request)
		if err != nil {
			answer = &anchor.Answer{Refusal: anchor.Unavailable, Reason: fmt.Sprintf("the anchor %s cannot be reached: %v", key.Short(), err)}
		}
		if !answer.Refusal.TryAnother() {
			break
		}
		c.mu.Lock()
		c.peers[key].failed = time.Now()
		c.mu.Unlock()
		if ctx.Err() != nil {
			break
		}
	}
	return answer
}

func (c *Client) order(anchors []crdt.Key) []crdt.Key {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range anchors {
		if c.peers[key] == nil {
			c.peers[key] = &peer{dialing: make(chan struct{}, 1)}
		}
	}
	now := time.Now()
	penalty := func(key crdt.Key) time.Duration { return max(0, c.peers[key].failed.Add(demotionTime).Sub(now)) }
	return slices.SortedStableFunc(slices.Values(anchors), func(a, b crdt.Key) int { return cmp.Compare(penalty(a), penalty(b)) })
}

func (c *Client) ask(ctx context.Context, key crdt.Key, request anchor.Request) (*anchor.Answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errSilent)
	defer cancel()
	for {
		open, fresh, err := c.connect(ctx, key)
		if err != nil {
			return nil, err
		}
		answer, err := open.call(ctx, request)
		if errors.Is(err, errSilent) {
			open.close()
		}
		// An old stream may have died unnoticed, with the anchor well.
		if fresh || !errors.Is(err, errBroken) {
			return answer, err
		}
	}
}

func (c *Client) connect(ctx context.Context, key crdt.Key) (_ *link, fresh bool, _ error) {
	c.mu.Lock()
	to := c.peers[key]
	c.mu.Unlock()
	if !send(to.dialing, struct{}{}, ctx.Done()) {
		return nil, false, context.Cause(ctx)
	}
	defer func() { <-to.dialing }()
	if to.link != nil && to.link.alive.Err() == nil {
		return to.link, false, nil
	}
	stream, err := c.dial(ctx, key)
	if err != nil {
		return nil, false, err
	}
	to.link = newLink(stream)
	return to.link, true, nil
}

var (
	errSilent = errors.New("it did not answer in time")
	errBroken = errors.New("the connection broke")
)

// link is one stream, and the calls that wait on it. It ends with the stream.
type link struct {
	requests chan requestFrame
	alive    context.Context
	close    context.CancelFunc

	mu      sync.Mutex
	lastTag uint64
	waiting map[uint64]chan *anchor.Answer
}

func newLink(stream Stream) *link {
	l := &link{requests: make(chan requestFrame, window), waiting: map[uint64]chan *anchor.Answer{}}
	l.alive, l.close = context.WithCancel(context.Background())
	context.AfterFunc(l.alive, func() { _ = stream.Reset() })
	go func() {
		defer l.close()
		_ = writeFrames(stream, l.requests, l.alive.Done(), func() {})
	}()
	go func() {
		defer l.close()
		_ = readFrames(stream, maxAnswerBytes, func(frame answerFrame) bool {
			if frame.Answer == nil {
				return false
			}
			if reply := l.take(frame.Tag); reply != nil {
				reply <- frame.Answer
			}
			return true
		})
	}()
	return l
}

func (l *link) take(tag uint64) chan *anchor.Answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	reply := l.waiting[tag]
	delete(l.waiting, tag)
	return reply
}

func (l *link) call(ctx context.Context, request anchor.Request) (*anchor.Answer, error) {
	reply := make(chan *anchor.Answer, 1)
	l.mu.Lock()
	l.lastTag++
	tag := l.lastTag
	l.waiting[tag] = reply
	l.mu.Unlock()
	defer l.take(tag)
	for requests := l.requests; ; requests = nil {
		select {
		case requests <- requestFrame{Tag: tag, Request: request}:
		case answer := <-reply:
			return answer, nil
		case <-l.alive.Done():
			return nil, errBroken
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
