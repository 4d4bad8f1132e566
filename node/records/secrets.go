package records

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
)

// PublishAbout is Publish for a record about a goal. It withholds one that names a secret goal.
func (s *Store) PublishAbout(g *goals.Goal, body crdt.Body, expires crdt.Time) *crdt.Record {
	if !s.goals.Secret(g) && !s.anySecret(lemmasOf(body)) {
		return s.Publish(body, expires)
	}
	record := s.env.Signer.Sign(s.env.Now, expires, body)
	added := s.insert(s.Withheld, record)
	if added {
		s.env.Out.Write.Withheld = append(s.env.Out.Write.Withheld, record)
	}
	return record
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
		if offer.Body.Subject == g.Subject && s.Finding(g, offer.ID) == crdt.Proved && !s.anySecret(lemmasOf(offer.Record.Body)) {
			s.Share(offer.Record)
		}
	}
	for failure := range crdt.About[crdt.Failure](s.View, g.Task) {
		if failure.Body.Subject == g.Subject && len(lemmasOf(failure.Body)) == 0 {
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
// that are. One whose goal has gone stays as it is.
func (s *Store) Screen() (shared bool) {
	if s.env.Mesh != step.Private {
		return false
	}
	unfit := func(task crdt.Task) bool {
		g := s.goals.Nearest(task)
		return g == nil || g.Ignored || g.Uncommitted
	}
	for _, record := range slices.Collect(s.Withheld.All()) {
		if !slices.ContainsFunc(record.Tasks(), unfit) && !s.anySecret(lemmasOf(record.Body)) {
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
