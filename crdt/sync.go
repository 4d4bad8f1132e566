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

// span says something about the sender's records from one bound up to another.
type span struct {
	_        struct{} `cbor:",toarray"`
	Expiring bool
	From, To bound
	Says     saying
	Marks    []mark
}

type saying uint8

const (
	saysDigest saying = iota // one mark, of the digest of my records here
	saysHave                 // the marks of all my records here
	saysWant                 // the marks of your records here that I lack
)

// mark is the first half of an id or a digest.
type mark [16]byte

func markOf(hash Hash) mark { return mark(hash[:len(mark{})]) }

// validate makes sure that the spans do not overlap, which holds the work of
// answering them to one pass over the set.
func (s Sync) validate() error {
	if err := checkLength("list of spans", len(s.spans), maxSpans); err != nil {
		return err
	}
	var last span
	for _, next := range s.spans {
		switch {
		case next.Says > saysWant || len(next.Marks) > maxListed || next.Says == saysDigest && len(next.Marks) != 1:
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
	run := s.run(at.Expiring)
	records := run.within(at.From, at.To)
	if len(records) == 0 {
		return at.saying(saysHave, nil)
	}
	return at.saying(saysDigest, []mark{markOf(run.digest(records))})
}

func (s span) saying(says saying, marks []mark) span {
	s.Says, s.Marks = says, marks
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
			if theirs.From = horizon(now); theirs.From.compare(theirs.To) >= 0 {
				continue
			}
		}
		ours := s.run(theirs.Expiring).within(theirs.From, theirs.To)
		if theirs.Says == saysDigest {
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
	if markOf(a.set.run(theirs.Expiring).digest(ours)) == theirs.Marks[0] {
		return
	}
	if len(ours) <= maxListed {
		marks := make([]mark, len(ours))
		for i, record := range ours {
			marks[i] = markOf(record.ID)
		}
		a.spans = append(a.spans, theirs.saying(saysHave, marks))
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
	unmatched := slices.Clone(theirs.Marks)
	done, rest := theirs, theirs
	rest.From = theirs.To
	for _, record := range ours {
		index := slices.Index(unmatched, markOf(record.ID))
		listed := index >= 0
		if listed == (theirs.Says == saysWant) {
			if a.room -= len(record.encoded); a.room < 0 {
				done.To, rest.From = record.place(), record.place()
				break
			}
			a.records = append(a.records, record)
		}
		if listed {
			unmatched = slices.Delete(unmatched, index, index+1)
		}
	}
	if theirs.Says == saysHave && len(unmatched) > 0 && done.From.compare(done.To) < 0 {
		a.spans = append(a.spans, done.saying(saysWant, unmatched))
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
