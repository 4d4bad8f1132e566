package records

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

// PublishAbout is Publish for a record about a goal. It withholds one that names a secret goal.
func (s *Store) PublishAbout(g *goals.Goal, body crdt.Body, expires crdt.Time) *crdt.Record {
	record := s.env.Signer.Sign(s.env.Now, expires, body)
	if g.Draft != "" { // in any mesh, since the node may move to another
		s.drafts[record.ID] = draftDigest(g)
		s.env.Out.Write.Drafts = append(s.env.Out.Write.Drafts, crdt.Draft{Record: record.ID, Digest: s.drafts[record.ID]})
	}
	if !s.goals.Secret(g) && !s.anySecret(lemmasOf(body)) {
		s.Spread(record)
		return record
	}
	added := s.insert(s.Withheld, record)
	if added {
		s.env.Out.Write.Withheld = append(s.env.Out.Write.Withheld, record)
	}
	return record
}

// draftDigest identifies a broken proof by its statement and its text. A part has that of its whole.
func draftDigest(g *goals.Goal) crdt.Hash {
	for g.Parent != nil {
		g = g.Parent
	}
	return crdt.Sum(append(g.Binding[:], g.Draft...))
}

// FromDiscardedDraft reports whether a record is withheld, and was made from a broken proof that its goal no longer has.
func (s *Store) FromDiscardedDraft(record *crdt.Record) bool {
	digest, fromDraft := s.drafts[record.ID]
	return fromDraft && s.Withheld.Get(record.ID) != nil && slices.ContainsFunc(record.Tasks(), func(task crdt.Task) bool {
		g := s.goals.Nearest(task)
		return g == nil || draftDigest(g) != digest
	})
}

// lemmasOf returns the other goals that a record names beside its own.
func lemmasOf(body crdt.Body) (lemmas []crdt.Task) {
	failure, _ := body.(crdt.Failure)
	offer, _ := (&crdt.Record{Body: body}).Offer()
	for _, lemma := range slices.Concat(failure.Related, offer.Uses) {
		lemmas = append(lemmas, lemma.Task)
	}
	return append(lemmas, failure.Wants...)
}

func (s *Store) anySecret(tasks []crdt.Task) bool {
	return slices.ContainsFunc(tasks, func(task crdt.Task) bool {
		g := s.goals.Nearest(task)
		return g != nil && s.goals.Secret(g)
	})
}

// mayRelease reports whether a withheld record tells of nothing secret besides its own goal.
func (s *Store) mayRelease(record *crdt.Record) bool {
	return !s.anySecret(lemmasOf(record.Body)) && !s.FromDiscardedDraft(record)
}

// Share stops withholding a record. Reconciliation then spreads it.
func (s *Store) Share(record *crdt.Record) {
	if s.Withheld.Remove(record.ID) != nil {
		s.Shared.Add(record)
		s.env.Out.Write.Records = append(s.env.Out.Write.Records, record)
	}
}

// ShareUpstream shares the withheld results about a goal once upstream has it. A private mesh uses Screen.
func (s *Store) ShareUpstream(g *goals.Goal) {
	if s.Withheld.Len() == 0 || s.goals.Secret(g) || s.env.Mesh == step.Private {
		return
	}
	for offer := range s.View.Offers(g.Task) {
		// One that worked only beside an unpushed lemma would give that lemma away.
		if offer.Body.Subject == g.Subject && s.Finding(g, offer.ID) == crdt.Proved && s.mayRelease(offer.Record) {
			s.Share(offer.Record)
		}
	}
	for failure := range crdt.About[crdt.Failure](s.View, g.Task) {
		if failure.Body.Subject == g.Subject && len(lemmasOf(failure.Body)) == 0 && s.mayRelease(failure.Record) {
			s.Share(failure.Record)
		}
	}
}

// Personal reports whether a record could be the first to tell a mesh of a goal on its
// author's disk: it names one, and was not written in answer to a peer.
func Personal(record *crdt.Record) bool {
	return len(record.Tasks()) > 0 && record.Kind != crdt.KindGrant && record.Kind != crdt.KindReceipt
}

// mayShareUnread reports whether a withheld record can be shared before the project has been read.
func (s *Store) mayShareUnread(record *crdt.Record) bool {
	return s.env.Mesh == step.Alone || s.env.Mesh == step.Private && (!s.own.Wrote(record) || !Personal(record))
}

// Screen sorts a private mesh's records by what git ignores, and returns whether it shared any.
// It shares those whose goals are there and are not ignored, and withholds our own about goals
// that are. One whose goal has gone, or whose draft has, stays as it is.
func (s *Store) Screen() (shared bool) {
	if s.env.Mesh != step.Private {
		return false
	}
	unfit := func(task crdt.Task) bool {
		g := s.goals.Nearest(task)
		return g == nil || g.Ignored || g.Uncommitted
	}
	for _, record := range slices.Collect(s.Withheld.All()) {
		if !slices.ContainsFunc(record.Tasks(), unfit) && s.mayRelease(record) {
			s.Share(record)
			shared = true
		}
	}
	write := &s.env.Out.Write
	for _, record := range slices.Collect(s.Shared.All()) {
		if s.own.Wrote(record) && Personal(record) && s.anySecret(slices.Concat(record.Tasks(), lemmasOf(record.Body))) {
			s.Withheld.Add(s.Shared.Remove(record.ID))
			write.Withheld = append(write.Withheld, record)
			write.Records = slices.DeleteFunc(write.Records, func(written *crdt.Record) bool { return written == record })
		}
	}
	return shared
}
