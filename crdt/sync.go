package crdt

import (
	"errors"
	"slices"
	"time"
)

// The shape of a reconciliation.
const (
	fanOut    = 16  // a span that differs is split into this many
	maxListed = 32  // unless it holds so few records that their ids are listed
	maxSpans  = 256 // in one message
	// pageBytes bounds the records that one turn is answered with.
	pageBytes = 1 << 20
	// horizonLead leaves out records that are about to lapse, so that the delay
	// of a message does not make two equal sets differ.
	horizonLead = 2 * time.Second
)

// Sync is one turn of range reconciliation. The zero value asks for nothing.
type Sync struct{ spans []span }

// IsZero reports whether the turn asks for nothing.
func (s Sync) IsZero() bool { return len(s.spans) == 0 }

// span describes the sender's records from one bound up to another.
type span struct {
	_        struct{} `cbor:",toarray"`
	Expiring bool
	From, To bound
	Kind     spanKind
	Hashes   []shortHash
}

type spanKind uint8

const (
	spanDigest spanKind = iota // the digest of my records in this span
	spanHave                   // the ids of all my records in it
	spanWant                   // the ids of your records in it that I lack
)

// shortHash is the first half of an id or a digest.
type shortHash [16]byte

func shorten(hash Hash) shortHash { return shortHash(hash[:len(shortHash{})]) }

// validate makes sure that the spans do not overlap, which holds the work of
// answering them to one pass over the set.
func (s Sync) validate() error {
	if err := checkLength("list of spans", len(s.spans), maxSpans); err != nil {
		return err
	}
	var last span
	for _, next := range s.spans {
		switch {
		case next.Kind > spanWant || len(next.Hashes) > maxListed || next.Kind == spanDigest && len(next.Hashes) != 1:
			return errors.New("a span says nothing that is known")
		case max(len(next.From.Prefix), len(next.To.Prefix)) > len(Hash{}) || next.From.compare(next.To) >= 0:
			return errors.New("a span has bad bounds")
		case last.Expiring && !next.Expiring, last.Expiring == next.Expiring && next.From.compare(last.To) < 0:
			return errors.New("its spans are out of order")
		}
		last = next
	}
	return nil
}

func horizon(now Time) bound { return bound{Time: now.Add(horizonLead)} }

// Offer opens a reconciliation, which brings both sides up to date: only one of
// two peers needs to offer.
func (s *Set) Offer(now Time) Message {
	return Message{Sync: Sync{[]span{
		s.summarize(span{To: lastBound}),
		s.summarize(span{Expiring: true, From: horizon(now), To: lastBound}),
	}}}
}

// summarize describes our records within at's bounds by their digest.
func (s *Set) summarize(at span) span {
	list := s.list(at.Expiring)
	records := list.within(at.From, at.To)
	if len(records) == 0 {
		return at.with(spanHave, nil)
	}
	return at.with(spanDigest, []shortHash{shorten(list.digest(records))})
}

func (s span) with(kind spanKind, hashes []shortHash) span {
	s.Kind, s.Hashes = kind, hashes
	return s
}

// Answer returns the replies to a peer's turn, and none if there is nothing
// left to settle. Every reply narrows a span or ends it, so the exchange ends
// whether or not either side keeps the records that it is sent.
func (s *Set) Answer(now Time, in Sync) []Message {
	reply := answer{set: s, room: pageBytes}
	for _, theirs := range in.spans {
		if theirs.Expiring && theirs.From.Time <= now {
			// The later of the two horizons holds.
			theirs.From = horizon(now)
			if theirs.From.compare(theirs.To) >= 0 {
				continue
			}
		}
		ours := s.list(theirs.Expiring).within(theirs.From, theirs.To)
		if theirs.Kind == spanDigest {
			reply.compare(theirs, ours)
		} else {
			reply.supply(theirs, ours)
		}
	}
	return reply.messages()
}

// answer gathers the reply to one turn.
type answer struct {
	set     *Set
	spans   []span
	records []*Record
	room    int // bytes left in the page
}

// compare answers a digest: with nothing, with our ids, or with narrower digests.
func (a *answer) compare(theirs span, ours []*Record) {
	if shorten(a.set.list(theirs.Expiring).digest(ours)) == theirs.Hashes[0] {
		return
	}
	if len(ours) <= maxListed {
		hashes := make([]shortHash, len(ours))
		for i, record := range ours {
			hashes[i] = shorten(record.ID)
		}
		a.spans = append(a.spans, theirs.with(spanHave, hashes))
		return
	}
	part := theirs
	for i := 1; i <= fanOut; i++ {
		part.To = theirs.To
		if end := len(ours) * i / fanOut; end < len(ours) {
			part.To = between(ours[end-1], ours[end])
		}
		a.spans = append(a.spans, a.set.summarize(part))
		part.From = part.To
	}
}

// supply answers a list of ids with the records that the peer lacks, and asks
// for those that we lack. What does not fit in the page is offered afresh.
func (a *answer) supply(theirs span, ours []*Record) {
	unmatched := slices.Clone(theirs.Hashes)
	done, rest := theirs, theirs
	rest.From = theirs.To
	for _, record := range ours {
		index := slices.Index(unmatched, shorten(record.ID))
		listed := index >= 0
		if listed == (theirs.Kind == spanWant) {
			a.room -= len(record.encoded)
			if a.room < 0 {
				done.To, rest.From = record.position(), record.position()
				break
			}
			a.records = append(a.records, record)
		}
		if listed {
			unmatched = slices.Delete(unmatched, index, index+1)
		}
	}
	if theirs.Kind == spanHave && len(unmatched) > 0 && done.From.compare(done.To) < 0 {
		a.spans = append(a.spans, done.with(spanWant, unmatched))
	}
	if rest.From.compare(rest.To) < 0 {
		a.spans = append(a.spans, a.set.summarize(rest))
	}
}

// messages puts the spans first, so that the peer asks for the next page while
// it is still checking this one.
func (a *answer) messages() []Message {
	messages := Message{Records: a.records}.Split()
	index := 0
	for spans := range slices.Chunk(a.spans, maxSpans) {
		if index == len(messages) {
			messages = append(messages, Message{})
		}
		messages[index].Sync = Sync{spans}
		index++
	}
	return messages
}
