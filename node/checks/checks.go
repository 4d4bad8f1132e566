// Package checks has offers checked by this node's own Lean: fetched, judged, and tried
// in place. It orders the checks that wait, and limits attempts while they pile up.
package checks

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/submit"
	"github.com/qedmesh/qedmesh/verify"
)

// Check is the next thing to do with one of a goal's offers. The zero Check is nothing.
type Check struct {
	kind    step.JobKind // zero if it is postponed
	urgency Urgency
	offer   *crdt.Record
}

// Checker plans, starts and ends checks. A goal wants one at a time.
type Checker struct {
	env    *step.Env
	roster *peers.Roster
	links  *peers.Links
	goals  *goals.Table
	store  *records.Store
	jobs   *jobs.Table
	offers *offers.Resolver
	submit *submit.Submitter
	Config

	queue    queue
	Pace     Pace
	disputes map[crdt.Hash]crdt.Task // the offers that the user has been told are disputed, and their goals
}

// Config is what a Checker knows of its node.
type Config struct {
	Toolchain, Platform string        // as our published findings name them
	Lane                string        // the tactic lane
	Budget              time.Duration // and its longest attempt
}

// New returns a checker with nothing to check.
func New(env *step.Env, roster *peers.Roster, links *peers.Links, table *goals.Table, store *records.Store, running *jobs.Table, resolver *offers.Resolver, submitter *submit.Submitter, config Config) *Checker {
	return &Checker{
		env: env, roster: roster, links: links, goals: table, store: store, jobs: running, offers: resolver, submit: submitter, Config: config,
		queue: newQueue(), Pace: Pace{Window: max(config.Budget, time.Second)}, disputes: map[crdt.Hash]crdt.Task{},
	}
}

// Plan returns the best check among those that a goal's unchecked offers need.
func (c *Checker) Plan(g *goals.Goal, unchecked []goals.Offer) (best Check) {
	for _, offer := range unchecked {
		best = c.Better(best, c.nextFor(g, offer))
	}
	return best
}

func (c *Checker) nextFor(g *goals.Goal, offer goals.Offer) Check {
	progress := c.store.Progress(offer.ID)
	switch backingOff := progress.Backoff.Until > c.env.Now; {
	case backingOff && progress.Backoff.Exhausted():
		return Check{}
	case backingOff:
		return Check{urgency: Postponed, offer: offer.Record}
	case !progress.Fetched:
		return Check{step.Fetch, Fetches, offer.Record}
	case c.offers.AwaitsLemmas(offer):
		return Check{}
	case offer.Kind.IsSketch() && g.Split.Adoptions > offers.MostAdoptions:
		return Check{step.Place, Leisurely, offer.Record}
	case offer.Kind.IsSketch(): // its parts exist only once it is in its place
		return Check{step.Place, Urgent, offer.Record}
	case progress.Finding(g) == crdt.Unchecked:
		return Check{step.Judge, Urgent, offer.Record}
	case g.SawBadSource, c.owesVerification(offer), c.rejectedElsewhere(offer), c.submit.WouldAdopt(g, offer.Author),
		g.Parent != nil && g.Parent.Split.Assembly.OurTurn:
		return Check{step.Place, Urgent, offer.Record}
	}
	return Check{step.Place, Leisurely, offer.Record}
}

// Better picks between two checks for one goal, and prefers the first. Suspects
// go last, so that junk with early times cannot keep a real proof waiting.
func (c *Checker) Better(first, second Check) Check {
	switch suspect := c.store.Authors.Suspect; {
	case second.offer == nil:
	case first.offer == nil,
		second.urgency != Postponed && (first.urgency == Postponed || suspect(first.offer.Author) && !suspect(second.offer.Author)):
		return second
	}
	return first
}

// StartFetches starts as many downloads as may be under way.
func (c *Checker) StartFetches() {
	const most = 16
	awaited := func(g *goals.Goal, offer *crdt.Record) bool {
		waiting, running := c.queue.tickets[g], c.jobs.CheckOf(g)
		return waiting != nil && waiting.kind != 0 && waiting.offer == offer || running != nil && running.Offer.Record == offer
	}
	for c.jobs.Fetching < most && c.Waiting(Fetches) > 0 && c.store.MakeRoomForBlobs(awaited) && c.Start(Fetches) {
	}
}

// Start starts the first waiting check of an urgency, and returns whether there was one.
func (c *Checker) Start(of Urgency) bool {
	c.advanceWindow()
	next := c.queue.first(of)
	if next == nil {
		return false
	}
	offer, _ := goals.AsOffer(next.offer)
	job := &jobs.Job{Job: step.Job{Kind: next.kind, Of: offer.Kind, Source: offer.Body.Source, Certificate: offer.Body.Certificate}, Offer: offer}
	switch job.Kind {
	case step.Fetch:
		job.Holders = c.drawHolders(offer)
		c.store.Pin(offer)
	case step.Assemble:
		c.addParts(next.goal, job)
	default:
		job.Uses = c.offers.GivenUses(offer)
		job.Assumed = c.offers.Unproved(job.Uses)
	}
	c.jobs.Start(next.goal, job)
	c.Want(next.goal, Check{})
	return true
}

// drawHolders lists whom to ask for an offer's blobs: connected peers who must
// have them, then a few others at random who may, and then the rest who must.
func (c *Checker) drawHolders(offer goals.Offer) []crdt.Key {
	const guesses = 3
	keys := []crdt.Key{offer.Author}
	for result := range c.store.Verifications(offer) {
		if result.Body.Finding.Accepted() && len(keys) <= peers.Verifiers {
			keys = append(keys, result.Author)
		}
	}
	var near, far []crdt.Key
	for _, key := range keys {
		if c.links.Connected(key) {
			near = append(near, key)
		} else if c.roster.Get(key).Alive() {
			far = append(far, key)
		}
	}
	linked := c.links.Peers
	for _, at := range c.env.Random.Perm(len(linked))[:min(guesses, len(linked))] {
		if !slices.Contains(near, linked[at].Key) {
			near = append(near, linked[at].Key)
		}
	}
	return append(near, far...)
}

// End closes a job other than an attempt. It returns nil if the result no longer matters.
func (c *Checker) End(id step.JobID) *jobs.Job {
	switch ended := c.jobs.End(id); {
	case ended == nil:
	case c.store.Progress(ended.Offer.ID) == nil: // its record was dropped meanwhile
		c.store.Discard(ended.Source, ended.Certificate)
	case !ended.Cancelled:
		return ended
	}
	return nil
}

// Fetched takes the answer to a Fetch job.
func (c *Checker) Fetched(id step.JobID, ok bool, bytes int) {
	switch fetch := c.End(id); {
	case fetch == nil:
	case ok:
		c.store.SetFetched(fetch.Offer, bytes)
	default:
		c.backOff(fetch.Offer)
	}
}

// backOff delays an offer's next check, and has its blobs fetched again in case one is damaged.
func (c *Checker) backOff(offer goals.Offer) step.Backoff {
	progress := c.store.Progress(offer.ID)
	progress.Fetched = false
	progress.Backoff.Extend(c.env.Now)
	return progress.Backoff
}

// Answer is the answer to a Judge or a Place job.
type Answer struct {
	Job     step.JobID
	Verdict verify.Verdict
	Spent   time.Duration
	// These are read from an accepted proof, an accepted refutation and an accepted sketch.
	Note           string
	Counterexample string
	Parts          []crdt.Part
	Restatements   []crdt.Task // the lemmas of an accepted source that only say its goal again
}

// Checked saves the verdict of a check, and publishes it if we are one of the offer's verifiers.
func (c *Checker) Checked(answer Answer) {
	ended := c.End(answer.Job)
	if ended == nil {
		return
	}
	g, offer, result := ended.Target, ended.Offer, answer.Verdict
	c.queue.noteCheck(ended, result.Outcome == verify.Accept, answer.Spent)
	if result.Outcome != verify.Accept && result.Outcome != verify.Reject {
		backoff := c.backOff(offer)
		if backoff.Setbacks == step.MaxSetbacks {
			c.goals.NotifyOf(offer.Body.Agent, step.NoticeWarning, g.Task, "its "+nouns[offer.Kind]+" cannot be decided here: "+result.Reason)
		}
		return
	}
	details := records.Details{Note: answer.Note, Counterexample: answer.Counterexample, Parts: answer.Parts}
	verdict := records.NewVerdict(ended.Context, findingOf(ended, result.Outcome), result.Reason, details)
	verdict.Assumed, verdict.Restatements = ended.Assumed, answer.Restatements
	c.tellVerdict(g, offer, verdict) // before it is saved, so that a goal is called refuted or split only once
	c.store.SaveVerdict(offer, verdict)
	// A stranger's bad certificate gets no verification: junk must not make honest nodes add to the flood.
	junk := verdict.Finding == crdt.BadCertificate && !c.store.Authors.Known(offer.Author)
	blameless := verdict.Finding.Rejected() && c.store.Progress(offer.ID).LostLemma
	if verdict.Finding != crdt.Certified && !junk && !blameless && c.owesVerification(offer) {
		c.store.PublishAbout(g, crdt.Verification{
			Task: g.Task, Candidate: offer.ID, Finding: verdict.Finding, Toolchain: c.Toolchain, Platform: c.Platform, Spent: answer.Spent, Reason: verdict.Reason,
		}, step.Never)
	}
}

var nouns = map[crdt.Kind]string{crdt.KindCandidate: "proof", crdt.KindRefutation: "refutation", crdt.KindDecomposition: "sketch", crdt.KindTentativeSketch: "sketch"}

// findingOf names a check's outcome. Only a proof has two checks, since only its source goes into the user's files.
func findingOf(check *jobs.Job, outcome verify.Outcome) crdt.Finding {
	switch proof := check.Of == crdt.KindCandidate; {
	case outcome == verify.Accept && proof && check.Kind == step.Judge:
		return crdt.Certified
	case outcome == verify.Accept:
		return crdt.Proved
	case proof && check.Kind == step.Place:
		return crdt.BadSource
	}
	return crdt.BadCertificate
}

func (c *Checker) tellVerdict(g *goals.Goal, offer goals.Offer, verdict crdt.Verdict) {
	tell := func(kind step.NoticeKind, detail string) { c.goals.NotifyOf(offer.Body.Agent, kind, g.Task, detail) }
	switch {
	case verdict.Finding.Rejected() && offer.Kind != crdt.KindCandidate:
		tell(step.NoticeRejected, "its "+nouns[offer.Kind]+": "+verdict.Reason)
	case verdict.Finding.Rejected() && c.store.Progress(offer.ID).LostLemma:
		tell(step.NoticeVoided, "a lemma of its proof has been deleted, or filled from other open lemmas")
	case verdict.Finding.Rejected():
		tell(step.NoticeRejected, verdict.Reason)
	case offer.Kind == crdt.KindRefutation && !c.store.AnyCertified(offer):
		tell(step.NoticeRefuted, verdict.Counterexample)
	case offer.Kind.IsSketch() && !c.store.Progress(offer.ID).Verdict.Finding.Accepted():
		tell(step.NoticeSplit, offers.IntoParts(verdict.Parts))
	case len(verdict.Assumed) > 0:
		if g.Reduction == nil && c.offers.Stands(g, offer, verdict) {
			tell(step.NoticeReduced, offers.ToLemmas(c.offers.Unproved(offer.Body.Uses)))
		}
	case verdict.Finding == crdt.Certified:
		tell(step.NoticeAccepted, "")
	}
}

// owesVerification reports whether we are one of the offer's verifiers, and have yet to publish our finding.
func (c *Checker) owesVerification(offer goals.Offer) bool {
	if c.env.Mesh == step.Alone || offer.Author == c.env.Key || c.env.Started > offer.Time || !c.roster.Verifies(offer.Record) {
		return false
	}
	return !slices.ContainsFunc(slices.Collect(c.store.Verifications(offer)), func(v crdt.Entry[crdt.Verification]) bool { return v.Author == c.env.Key })
}

// rejectedElsewhere reports whether a verifier rejects the offer. That decides nothing, but is a reason to look soon.
func (c *Checker) rejectedElsewhere(offer goals.Offer) bool {
	return slices.ContainsFunc(slices.Collect(c.store.Verifications(offer)), func(v crdt.Entry[crdt.Verification]) bool { return v.Body.Finding.Rejected() })
}

// TellDisputes tells the user, once for each offer, when a published finding contradicts ours.
// Verifiers that contradict each other make us check, and then one of them contradicts us.
func (c *Checker) TellDisputes(g *goals.Goal) {
	for result := range crdt.About[crdt.Verification](c.store.View, g.Task) {
		id, theirs := result.Body.Candidate, result.Body.Finding
		progress := c.store.Progress(id)
		if progress == nil || result.Author == c.env.Key || c.disputes[id] != "" || !contradicts(progress.Finding(g), theirs) {
			continue
		}
		c.disputes[id] = g.Task
		noun := nouns[c.store.Get(id).Kind]
		c.goals.Notify(step.NoticeDisputed, g.Task, "", fmt.Sprintf("VERIFIERS DISAGREE: this node %s, but %s (%q, %q) %s; only this node's own verdict counts here",
			describe(noun, progress.Finding(g), progress.Verdict.Reason), result.Author.Short(), result.Body.Toolchain, result.Body.Platform, describe(noun, theirs, result.Body.Reason)))
	}
}

func contradicts(ours, theirs crdt.Finding) bool {
	if ours == crdt.Certified { // we have no finding on the source yet
		return theirs == crdt.BadCertificate
	}
	return ours.Accepted() && theirs.Rejected() || ours.Rejected() && theirs == crdt.Proved
}

func describe(noun string, finding crdt.Finding, reason string) string {
	if finding.Accepted() {
		return "accepts the " + noun
	}
	return fmt.Sprintf("rejects the %s (%.200q)", noun, reason)
}

// Disputed lists the goals on whose offers verifiers disagree.
func (c *Checker) Disputed() []crdt.Task {
	return append([]crdt.Task{}, slices.Compact(slices.Sorted(maps.Values(c.disputes)))...)
}

// Unfinished reports whether we may yet fetch a peer's offer or publish a verification.
func (c *Checker) Unfinished() bool {
	switch {
	case c.jobs.Workers == 0 || c.jobs.Stopping:
		return false
	case !c.goals.Read || c.jobs.Fetching+c.Waiting(Fetches, Postponed) > 0:
		return true
	}
	return c.jobs.Allowed > 0 && (c.Load() > 0 || slices.ContainsFunc(c.jobs.Running, func(job *jobs.Job) bool { return job.Kind != step.Attempt }))
}
