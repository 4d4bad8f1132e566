// Package step holds what the parts of a node share during a step: the node's
// identity, the time, the random source, and the effects asked for so far.
package step

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// Never stands for no time at all, such as the end of a wait that only an event ends.
const Never crdt.Time = 0

// MeshKind is who can hear a node.
type MeshKind uint8

// The kinds of mesh.
const (
	Alone    MeshKind = iota
	Private           // by invite
	OpenMesh          // named in the repository; hears only of goals that are upstream
)

// Env is a part's only link to the world outside the node.
type Env struct {
	Signer *crdt.Signer
	Key    crdt.Key
	Agent  string
	Mesh   MeshKind
	Random *rand.Rand

	Started, Now crdt.Time // of the first step, and of this one
	Out          Effects
}

// NewEnv returns the environment of a node that has taken no step.
func NewEnv(signer *crdt.Signer, agent string, mesh MeshKind, seed uint64) *Env {
	key := signer.Key()
	return &Env{Signer: signer, Key: key, Agent: agent, Mesh: mesh, Random: rand.New(rand.NewPCG(seed, uint64(shard.PointOf(key[:]))))}
}

// WakeAt asks for a step no later than at.
func (e *Env) WakeAt(at crdt.Time) {
	if e.Out.Wake == Never || at < e.Out.Wake {
		e.Out.Wake = at
	}
}

// Await asks for a step at a time that is yet to come, or returns true if it has come.
func (e *Env) Await(at crdt.Time) (reached bool) {
	if at > e.Now {
		e.WakeAt(at)
	}
	return at <= e.Now
}

// Gossip sends a record to the whole mesh, if there is one.
func (e *Env) Gossip(record *crdt.Record) {
	if e.Mesh != Alone {
		e.Out.Publish = append(e.Out.Publish, record)
	}
}

// Send sends a message to one peer.
func (e *Env) Send(to crdt.Key, message crdt.Message) {
	e.Out.Send = append(e.Out.Send, Letter{To: to, Message: message})
}

// Tell shows the user a notice.
func (e *Env) Tell(notice Notice) { e.Out.Notices = append(e.Out.Notices, notice) }

// Warn shows the user a warning that concerns no one goal.
func (e *Env) Warn(detail string) {
	e.Tell(Notice{Event: NoticeWarning, Agent: e.Agent, Detail: detail})
}

// MaxSetbacks is how often work may break down before nothing waits for it any more.
const MaxSetbacks = 4

// Backoff delays work that keeps ending without an answer.
type Backoff struct {
	Setbacks int
	Until    crdt.Time
}

// Extend counts one more setback. The delay doubles from a second, and once
// the backoff is exhausted, from a minute up to an hour.
func (b *Backoff) Extend(now crdt.Time) {
	b.Setbacks++
	if b.Exhausted() {
		b.Until = now.Add(min(time.Minute<<min(b.Setbacks-MaxSetbacks, 10), time.Hour))
	} else {
		b.Until = now.Add(time.Second << (b.Setbacks - 1))
	}
}

// Exhausted reports whether the work has had MaxSetbacks.
func (b Backoff) Exhausted() bool { return b.Setbacks >= MaxSetbacks }

// Clip cuts text to the length of a lesson in a record.
func Clip(text string) string { return ClipTo(text, crdt.MaxLessonBytes) }

// ClipTo cuts text to at most so many bytes of valid UTF-8.
func ClipTo(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

// Excerpt is ClipTo with an ellipsis where text was cut.
func Excerpt(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return ClipTo(text, bytes) + "…"
}
