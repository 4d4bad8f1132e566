package records

import (
	"iter"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

// Progress is how far this node has come with checking one offer.
type Progress struct {
	Verdict crdt.Verdict
	Backoff step.Backoff
	Fetched bool // its blobs are on disk
	// LostLemma says that we accepted it from a lemma that has left the goals. If it fails now, that is no fault of its author's.
	LostLemma bool
	pinned    bool // it keeps them there
}

// Finding is our verdict, if that was reached in the goal's present context.
func (p *Progress) Finding(g *goals.Goal) crdt.Finding {
	if p.Verdict.Context != g.Context {
		return crdt.Unchecked
	}
	return p.Verdict.Finding
}

// Progress returns that of an offer, or nil if the store does not have it.
func (s *Store) Progress(offer crdt.Hash) *Progress { return s.progress[offer] }

// Finding is our finding on one of a goal's offers.
func (s *Store) Finding(g *goals.Goal, offer crdt.Hash) crdt.Finding {
	return s.progress[offer].Finding(g)
}

// Verifications yields the findings that nodes have published on an offer.
func (s *Store) Verifications(offer goals.Offer) iter.Seq[crdt.Entry[crdt.Verification]] {
	return func(yield func(crdt.Entry[crdt.Verification]) bool) {
		for result := range crdt.About[crdt.Verification](s.View, offer.Body.Subject.Task) {
			if result.Body.Candidate == offer.ID && !yield(result) {
				return
			}
		}
	}
}

// Details are what a check read from an offer that it accepted.
type Details struct {
	Note           string      // of a proof
	Counterexample string      // of a refutation
	Parts          []crdt.Part // of a sketch
}

// NewVerdict returns a verdict with what a check read from the offer, cut to the size that is saved.
func NewVerdict(context crdt.Hash, finding crdt.Finding, reason string, details Details) crdt.Verdict {
	const longestPart = 8 << 10
	verdict := crdt.Verdict{
		Context: context, Finding: finding, Reason: step.Clip(reason), Note: step.Clip(details.Note), Counterexample: step.Clip(details.Counterexample),
	}
	for _, part := range details.Parts {
		part.Statement = step.Excerpt(part.Statement, longestPart)
		verdict.Parts = append(verdict.Parts, part)
	}
	return verdict
}

// SaveVerdict records our own verdict on an offer.
func (s *Store) SaveVerdict(offer goals.Offer, verdict crdt.Verdict) {
	earlier, g := s.progress[offer.ID].Verdict, s.goals.ByTask[offer.Body.Subject.Task]
	verdict.Candidate = offer.ID
	if offer.Kind == crdt.KindRefutation && g != nil && g.Context == verdict.Context {
		verdict.Unbound = g.Unbound
	}
	// Anyone can make up sketches, parts to prove, and proofs from a false lemma, so those earn neither trust nor disk.
	earns := !offer.Kind.IsSketch() && (g == nil || g.Parent == nil) && len(verdict.Assumed) == 0
	// Where the first certificate came with a useless source, the proof that works counts as first too.
	rival := func(other crdt.Verdict) bool {
		return other.Candidate != offer.ID && (other.Finding.Accepted() || other.EverProved)
	}
	first := verdict.Finding.Accepted() && !s.AnyCertified(offer) || verdict.Finding == crdt.Proved && !s.anyLike(offer, rival)
	verdict.First = earlier.First || earns && first
	verdict.EverProved = earlier.EverProved || earns && verdict.Finding == crdt.Proved
	s.env.Out.Write.Verdicts = append(s.env.Out.Write.Verdicts, verdict)
	// Junk is not kept. A proof that worked before may work again after the user's next edit.
	if verdict.Finding.Rejected() && !verdict.EverProved && offer.Author != s.env.Key {
		s.unpin(offer)
	}
	s.applyVerdict(offer.Record, verdict)
}

// DropVerdict forgets our finding on an offer, so that it is checked again. What it has earned stays.
func (s *Store) DropVerdict(offer goals.Offer) {
	p := s.progress[offer.ID]
	p.Verdict = crdt.Verdict{Candidate: offer.ID, First: p.Verdict.First, EverProved: p.Verdict.EverProved}
	s.env.Out.Write.Verdicts = append(s.env.Out.Write.Verdicts, p.Verdict)
	s.goals.Changed.Note(offer.Body.Subject.Task)
}

// AnyCertified reports whether our judge has accepted the certificate of any offer of the same kind and subject. Reductions do not count.
func (s *Store) AnyCertified(like goals.Offer) bool {
	return s.anyLike(like, func(v crdt.Verdict) bool { return v.Finding.Accepted() || v.Finding == crdt.BadSource })
}

func (s *Store) anyLike(like goals.Offer, test func(crdt.Verdict) bool) bool {
	for offer := range s.View.Offers(like.Body.Subject.Task) {
		verdict := s.progress[offer.ID].Verdict
		if offer.Kind == like.Kind && offer.Body.Subject == like.Body.Subject && len(verdict.Assumed) == 0 && test(verdict) {
			return true
		}
	}
	return false
}

func (s *Store) applyVerdict(offer *crdt.Record, verdict crdt.Verdict) {
	p, account := s.progress[offer.ID], s.Authors.accounts[offer.Author]
	p.Verdict, p.Fetched = verdict, verdict.Finding.Accepted()
	if verdict.Finding != crdt.Certified {
		p.Backoff = step.Backoff{}
	}
	s.goals.Changed.Note(offer.Tasks()...)
	if verdict.Finding.Rejected() {
		if !p.LostLemma {
			account.rejected++
		}
		return
	}
	account.accepted++
	if verdict.First {
		s.Authors.Trust(offer.Author)
	}
}

// blobs says which sources and certificates stay on disk. Only a goal's first accepted
// proof, and its leader, keep theirs for good. Those of peers' other offers are a cache.
type blobs struct {
	pins     map[crdt.Hash]int // how many offers want each, since many share a source
	unpinned []crdt.Hash       // those that may have lost their last pin in this step
	cache    []cached
	awaiting int // at least the bytes in the cache that await a check
}

type cached struct {
	offer goals.Offer
	bytes int
}

// leastCached is what the smallest blobs count for, which keeps the cache's list short.
const leastCached = 64 << 10

// Blobs returns the blobs that the node wants kept.
func (s *Store) Blobs() []crdt.Hash {
	return slices.SortedFunc(maps.Keys(s.blobs.pins), crdt.Hash.Compare)
}

// Pin keeps an offer's blobs on disk.
func (s *Store) Pin(offer goals.Offer) {
	if p := s.progress[offer.ID]; !p.pinned {
		p.pinned = true
		s.blobs.pins[offer.Body.Source]++
		s.blobs.pins[offer.Body.Certificate]++
	}
}

func (s *Store) unpin(offer goals.Offer) {
	p := s.progress[offer.ID]
	if !p.pinned {
		return
	}
	p.pinned = false
	for _, blob := range []crdt.Hash{offer.Body.Source, offer.Body.Certificate} {
		s.blobs.pins[blob]--
		if s.blobs.pins[blob] == 0 {
			delete(s.blobs.pins, blob)
			s.Discard(blob)
		}
	}
}

// Discard has blobs deleted when the step ends, unless they are pinned then.
func (s *Store) Discard(blobs ...crdt.Hash) { s.blobs.unpinned = append(s.blobs.unpinned, blobs...) }

// SetFetched notes that an offer's blobs have arrived.
func (s *Store) SetFetched(offer goals.Offer, bytes int) {
	bytes = max(bytes, leastCached)
	s.progress[offer.ID].Fetched = true
	s.blobs.cache, s.blobs.awaiting = append(s.blobs.cache, cached{offer, bytes}), s.blobs.awaiting+bytes
}

// MakeRoomForBlobs returns whether more blobs may be fetched. When the cache reaches the strangers'
// quota it evicts those that no check awaits, and fetching then waits for the rest to be checked.
func (s *Store) MakeRoomForBlobs(awaited func(*goals.Goal, *crdt.Record) bool) bool {
	b, limit := &s.blobs, s.Authors.quota.Strangers
	if b.awaiting < limit {
		return true
	}
	b.awaiting = 0
	b.cache = slices.DeleteFunc(b.cache, func(c cached) bool {
		p, g := s.progress[c.offer.ID], s.goals.ByTask[c.offer.Body.Subject.Task]
		switch {
		case p == nil || !p.pinned || p.Verdict.First:
			return true
		case g == nil && p.Verdict.EverProved, g.ReliesOn(c.offer.Record):
			return false
		case g != nil && awaited(g, c.offer.Record):
			if p.Fetched {
				b.awaiting += c.bytes
			}
			return false
		}
		s.unpin(c.offer)
		p.Fetched = false
		if p.Verdict.Finding.Accepted() { // without its blobs it may not lead
			p.Verdict.EverProved = false
			s.DropVerdict(c.offer)
		}
		return true
	})
	return b.awaiting < limit
}
