// Package submit decides which proofs and splits this node offers upstream, and when.
// Its outbox turns them into pull requests.
package submit

import (
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
)

const (
	// willingGraces is how many grace periods are left to an author who says
	// that it submits, and may only be waiting for room under a cap on pull requests.
	willingGraces = 30
	// maxAdoptersAhead bounds the delay that nodes can cause by only saying so.
	maxAdoptersAhead = 3
)

// Config lets a node open pull requests.
type Config struct {
	Outbox outbox.Config
	Saved  outbox.State
	// Grace is how long a proof is left to its author before another node adopts it.
	Grace time.Duration
	// Splits says that upstream takes splits as well as proofs.
	Splits bool
	// Reductions says that it takes proofs from open lemmas, until a look at it says otherwise.
	Reductions bool
}

// Submitter follows the goals' pull requests, and once it is started, opens them.
type Submitter struct {
	env    *step.Env
	roster *peers.Roster
	goals  *goals.Table
	store  *records.Store
	offers *offers.Resolver

	Outbox *outbox.Outbox // nil until it is started
	grace  time.Duration
	splits bool
	able   bool // as last told to peers

	reductions bool               // every reduction is to be submitted
	requested  map[crdt.Hash]bool // and otherwise these
}

// New returns a submitter that is not started.
func New(env *step.Env, roster *peers.Roster, table *goals.Table, store *records.Store, resolver *offers.Resolver) *Submitter {
	return &Submitter{env: env, roster: roster, goals: table, store: store, offers: resolver, requested: map[crdt.Hash]bool{}}
}

// Start opens the outbox.
func (s *Submitter) Start(config Config) {
	s.Outbox, s.grace, s.splits = outbox.New(config.Outbox, config.Saved, s.env.Random.Uint64()), config.Grace, config.Splits
	s.reductions = config.Reductions
	s.goals.MarkStale(s.goals.Ordered()...)
}

// Answer gives the outbox the forge's answer, and has the goals reviewed if their pull requests changed.
func (s *Submitter) Answer(result outbox.Result) {
	before := s.Outbox.Covered()
	s.Outbox.Answer(s.env.Now, result)
	if after := s.Outbox.Covered(); !slices.Equal(before, after) {
		changed := slices.Concat(before, after)
		for i, task := range changed {
			changed[i] = plainTask(task)
		}
		s.goals.Touch(changed)
	}
	if limits := result.View.Limits; limits != nil {
		s.allowReductions(limits.Reductions)
	}
}

// Reconsider has the outbox look at its entries again.
func (s *Submitter) Reconsider() {
	if s.Outbox != nil {
		s.Outbox.Reconsider()
	}
}

// Forget retracts what was offered for a goal that is gone.
func (s *Submitter) Forget(g *goals.Goal) {
	if s.Outbox != nil {
		s.Outbox.Retract(g.Task)
		s.Outbox.Retract(SplitTask(g.Task))
		s.Outbox.Retract(reducedTask(g.Task))
		s.Outbox.Reconsider()
	}
}

// Review offers the outbox the goal's leader, if that works in place and is ours to submit.
func (s *Submitter) Review(g *goals.Goal) {
	if s.Outbox == nil || g.Parent != nil { // a part is submitted only inside its parent's proof
		return
	}
	s.Outbox.Reconsider()
	s.reviewSplit(g)
	s.reviewReduction(g)
	if g.Broken {
		s.reviewRepair(g)
		return
	}
	delay, ours, askAgain := s.turn(g, g.Task, g.Leader)
	s.goals.ReviewAt(g, askAgain)
	// Upstream must not get a proof that rests on a `sorry`, so its lemmas merge first.
	if !ours || s.store.Finding(g, g.Leader.ID) != crdt.Proved || len(s.offers.OpenUses(*g.Leader)) > 0 || s.submittedAsReduction(g) {
		s.Outbox.Retract(g.Task)
		return
	}
	s.Outbox.Offer(s.env.Now, proofOf(g.Subject, g.File, g.Leader), delay)
	s.Outbox.Withhold(g.Task, g.Reserved)
}

func proofOf(goal crdt.Subject, file string, offer *goals.Offer) outbox.Proof {
	body := offer.Body
	return outbox.Proof{Goal: goal, File: file, Candidate: offer.ID, Source: body.Source, Agent: body.Agent, Lane: body.Lane, Spent: body.Spent, Retries: body.Retries}
}

// turn says whether we may submit an offer, which may be nil, after what delay, and when the answer may
// change. The author goes at once, and then one adopter in each grace period. Turns only make
// clashes rare: it is the outbox's look at the forge that keeps a goal to one pull request.
func (s *Submitter) turn(g *goals.Goal, task crdt.Task, offer *goals.Offer) (delay time.Duration, ours bool, askAgain crdt.Time) {
	pull, open := s.Outbox.Covering(task)
	switch {
	case offer == nil, s.store.FromDiscardedDraft(offer.Record):
		return 0, false, step.Never
	case offer.Author == s.env.Key, !open && s.grace == 0:
		return 0, true, step.Never
	case open:
		return s.grace, pull.OurFork, step.Never
	}
	// This runs from the proof's own time, so no restart or later record extends it.
	leftToAuthor := s.roster.Get(offer.Author).Submits() && s.env.Now < offer.Time.Add(willingGraces*s.grace)
	// Adopters are ranked on the file, so that one node adopts a file's proofs as one group.
	ahead := s.roster.Ahead(g.FilePoint, func(peer *peers.Member) bool { return peer.Submits() && peer.Key != offer.Author })
	return time.Duration(1+min(ahead, maxAdoptersAhead)) * s.grace, !leftToAuthor, s.env.Now.Add(s.grace)
}

// SplitTask is the name under which the outbox carries a goal's split. It differs
// from the goal's, so that such a pull request keeps nobody from proving the goal.
func SplitTask(goal crdt.Task) crdt.Task { return goal + outbox.SplitSuffix }

// GoalOfSplit undoes SplitTask.
func GoalOfSplit(task crdt.Task) (goal crdt.Task, ok bool) {
	name, ok := strings.CutSuffix(string(task), outbox.SplitSuffix)
	return crdt.Task(name), ok
}

// reviewSplit offers upstream a split that the mesh cannot finish. Merging
// one blocks the goal there, so only the submit command offers one sooner.
func (s *Submitter) reviewSplit(g *goals.Goal) {
	if !s.splits {
		return
	}
	sketch := g.Split.Sketch
	stands := s.offers.Endorsed(g) && g.Leader == nil && len(sketch.Body.Uses) == 0 && !s.HasPullRequest(g.Task)
	if !stands || s.grace > 0 && (sketch.Author != s.env.Key || !slices.ContainsFunc(g.Split.Parts, (*goals.Goal).Stalled)) {
		s.Outbox.Retract(SplitTask(g.Task))
		return
	}
	s.Outbox.Offer(s.env.Now, proofOf(crdt.Subject{Task: SplitTask(g.Task), Binding: g.Binding}, g.File+outbox.SplitSuffix, sketch), 0)
	s.Outbox.Withhold(SplitTask(g.Task), g.Reserved)
}

// Step steps the outbox, but only on a full picture: with half the files
// read, a goal that is missing would be taken for one that has merged.
func (s *Submitter) Step(atWork bool) {
	if s.able != s.Able() {
		s.able = s.Able()
		s.roster.BeatSoon()
	}
	if s.Outbox == nil || !s.goals.Read || !atWork {
		return
	}
	effects := s.Outbox.Step(s.env.Now, outbox.Situation{Gone: s.obsolete, Settled: s.fileSettled})
	s.env.Out.Forge = step.ForgeEffects{Save: effects.Save, Call: effects.Call}
	if wake := s.Outbox.Wake(); wake != step.Never {
		s.env.WakeAt(wake)
	}
	for _, report := range effects.Reports {
		if report.Kind == outbox.Warning {
			s.env.Warn(report.Detail)
		}
		for _, proof := range report.Proofs {
			s.goals.NotifyOf(proof.Agent, step.NoticeKind(report.Kind), plainTask(proof.Goal.Task), report.Detail)
			if report.Kind != outbox.Withdrawn {
				s.publish(crdt.Submission{Subject: proof.Goal, Candidate: proof.Candidate, Number: report.Number})
			}
		}
	}
}

func (s *Submitter) publish(submission crdt.Submission) {
	for record := range crdt.About[crdt.Submission](s.store.View, submission.Subject.Task) {
		if record.Body == submission {
			return
		}
	}
	if g := s.goals.ByTask[submission.Subject.Task]; g != nil {
		s.store.PublishAbout(g, submission, step.Never)
	}
}

// obsolete reports whether a proof should no longer merge, since its goal has merged or changed.
// A split is also obsolete once its goal is settled, or its sketch has a false part.
func (s *Submitter) obsolete(proof outbox.Proof) bool {
	if task, isSplit := GoalOfSplit(proof.Goal.Task); isSplit && s.splits {
		g := s.goals.ByTask[task]
		return g == nil || g.Binding != proof.Goal.Binding || g.Leader != nil || g.Refutation != nil ||
			g.Split.Sketch == nil && g.Split.SplitWork != nil && g.Split.Origin.Source == proof.Source
	}
	goal, reduced := proof.Reduces()
	switch g := s.goals.ByTask[goal.Task]; {
	case g != nil && reduced:
		return s.reductionObsolete(g, proof)
	case g != nil:
		return g.Subject != goal
	}
	return s.goals.Problems[strings.TrimSuffix(proof.File, outbox.ReducedSuffix)] == "" // a goal may come back when its file compiles again
}

// fileSettled reports whether no more of a file's proofs are on their way.
func (s *Submitter) fileSettled(file string) bool {
	if file == outbox.Repairs {
		return s.repairsSettled()
	}
	return !slices.ContainsFunc(s.goals.ByFile[strings.TrimSuffix(file, outbox.ReducedSuffix)], func(g *goals.Goal) bool { return !g.Gone && (g.InProgress() || g.Result == goals.Certified) })
}

// Submission returns the record of the goal's pull request. A node that can
// ask the forge believes a record only if the forge bears it out.
func (s *Submitter) Submission(g *goals.Goal) (found crdt.Submission, ok bool) {
	for record := range crdt.About[crdt.Submission](s.store.View, g.Task) {
		believed := record.Body.Subject == g.Subject
		if s.Outbox != nil {
			pull, open := s.Outbox.Covering(g.Task)
			believed = believed && open && pull.Number == record.Body.Number
		}
		if believed && (!ok || record.Body.Number < found.Number) {
			found, ok = record.Body, true
		}
	}
	return found, ok
}

// HasPullRequest reports whether the forge shows an open pull request for a goal,
// which makes an attempt at it a waste. A peer's word is not enough for that.
func (s *Submitter) HasPullRequest(task crdt.Task) bool {
	if s.Outbox == nil {
		return false
	}
	_, open := s.Outbox.Covering(task)
	return open
}

// Submitted is HasPullRequest for showing: a node that cannot ask the forge goes by the records.
func (s *Submitter) Submitted(g *goals.Goal) bool {
	if s.Outbox != nil || g.Leader == nil {
		return s.HasPullRequest(g.Task)
	}
	submission, exists := s.Submission(g)
	return exists && g.Leader.ID == submission.Candidate
}

// WouldAdopt reports whether we would submit an author's proof once it is known to work in place.
func (s *Submitter) WouldAdopt(g *goals.Goal, author crdt.Key) bool {
	return s.Outbox != nil && g.Parent == nil && !s.HasPullRequest(g.Task) && (g.Broken || !s.roster.Get(author).Submits())
}

// Able reports whether we submit. It is false while our token is refused, so that peers adopt our proofs.
func (s *Submitter) Able() bool { return s.Outbox != nil && !s.Outbox.Denied() }

// Pending reports whether the outbox has work left.
func (s *Submitter) Pending() bool { return s.Outbox != nil && s.Outbox.Busy() }

// Unreviewed counts our open pull requests that nobody has reviewed.
func (s *Submitter) Unreviewed() int {
	if s.Outbox == nil {
		return 0
	}
	return s.Outbox.Unreviewed()
}
