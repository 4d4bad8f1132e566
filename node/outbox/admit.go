package outbox

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// maxQueueing is how long an open pull request keeps later ones for its file
// waiting. Past that they go ahead, and are rebased if they must be.
const maxQueueing = 24 * time.Hour

// maxSplits is how many of our splits may wait for a maintainer at once.
const maxSplits = 5

// turnedAwayPause keeps us from opening one pull request after another for upstream's rules to close.
const turnedAwayPause = time.Hour

// gate returns why the caps allow no further pull request, or "" if they
// do. Unopened is how many of ours are ahead in the queue.
func (o *Outbox) gate(unopened int) string {
	caps, view := o.config.Caps, o.lastView
	all, own := unopened, unopened
	for _, pull := range view.open {
		if pull.Number != 0 && !pull.Split {
			all++
		}
		if pull.isOwn() && !pull.Split {
			own++
		}
	}
	switch {
	case caps.Frozen:
		return "submissions are frozen"
	case o.lookedAt == 0:
		return "the open pull requests are not known yet"
	case o.config.BranchesOnly:
		return ""
	case view.turnedAway.Number != 0 && o.now < view.turnedAway.Created.Add(turnedAwayPause):
		return "upstream's rules closed " + view.turnedAway.Name() + " less than an hour ago"
	case caps.Open >= 0 && all >= caps.Open:
		return fmt.Sprintf("upstream is at its cap of %d open pull requests", caps.Open)
	case caps.Own >= 0 && own >= caps.Own:
		return fmt.Sprintf("this fork is at its cap of %d open pull requests", caps.Own)
	case caps.Runs >= 0 && view.Runs == nil:
		return "upstream's CI runs could not be counted"
	case caps.Runs >= 0 && *view.Runs+unopened >= caps.Runs:
		return fmt.Sprintf("upstream is at its cap of %d CI runs", caps.Runs)
	}
	return ""
}

// ahead returns the open pull request that a new one for file must wait for.
func (o *Outbox) ahead(file string) (Pull, bool) {
	for _, pull := range o.lastView.open {
		if !o.config.BranchesOnly && pull.File == file && o.now < pull.Created.Add(maxQueueing) {
			return pull, true
		}
	}
	return Pull{}, false
}

// obstacle returns what keeps one proof out of a new pull request, or "".
func (o *Outbox) obstacle(proof Proof) string {
	task := proof.Goal.Task
	if current := o.offers[task]; current != nil && current.withheld != "" {
		return current.withheld
	}
	if pull, covered := o.lastView.first[task]; covered {
		return pull.Name() + " proves it already"
	}
	if pull, declined := o.lastView.declined[proposal{task, proof.Source}]; declined {
		return "upstream closed " + pull.Name() + ", which had this proof"
	}
	if misfit := o.misfits[task]; misfit.candidate == proof.Candidate && misfit.head == o.lastView.Head {
		return "it does not build on upstream's head: " + misfit.reason
	}
	if pull, behind := o.ahead(proof.File); behind {
		return pull.Name() + " changes the same file, and goes first"
	}
	if proof.isSplit() && o.liveSplits() >= maxSplits {
		return fmt.Sprintf("%d of our splits wait for a maintainer already", maxSplits)
	}
	return ""
}

func (o *Outbox) liveSplits() (count int) {
	for _, e := range o.entries {
		if e.live() && e.Proofs[0].isSplit() {
			count++
		}
	}
	return count
}

// waiting returns the offers that no entry carries, oldest first.
func (o *Outbox) waiting() []*offer {
	carried := map[crdt.Subject]bool{}
	for _, e := range o.entries {
		for _, proof := range e.Proofs {
			carried[proof.Goal] = true
		}
	}
	var offers []*offer
	for _, offer := range o.offers {
		if !carried[offer.Goal] {
			offers = append(offers, offer)
		}
	}
	slices.SortFunc(offers, func(a, b *offer) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.Goal.Task, b.Goal.Task))
	})
	return offers
}

// begin starts a pull request for the file whose proofs have waited longest.
func (o *Outbox) begin(s Situation) *Call {
	unopened := map[string]bool{}
	for _, e := range o.entries {
		if _, listed := o.view.ours[e.Branch]; e.live() && !listed {
			unopened[e.file()] = true
		}
	}
	if o.config.Caps.Runs >= 0 && !o.view.countedRuns && len(o.offers) > 0 {
		return o.look()
	}
	if o.gate(len(unopened)) != "" {
		return nil
	}
	var files []string
	groups := map[string][]*offer{}
	for _, offer := range o.waiting() {
		if o.obstacle(offer.Proof) != "" {
			offer.heldAt = o.now
		} else if !unopened[offer.File] && !s.Gone(offer.Proof) && o.yielded(offer) {
			if groups[offer.File] == nil {
				files = append(files, offer.File)
			}
			groups[offer.File] = append(groups[offer.File], offer)
		}
	}
	for _, file := range files {
		group := groups[file][:min(len(groups[file]), o.groupSize(file))]
		if (s.Settled(file) || o.gathered(group)) && o.mayTry(fileTopic(file)) {
			call := &Call{Kind: Build}
			for _, offer := range group {
				call.Proofs = append(call.Proofs, offer.Proof)
			}
			return call
		}
	}
	return nil
}

// yielded reports whether others have had their chance to submit an offer.
func (o *Outbox) yielded(offer *offer) bool {
	if offer.yield == 0 || o.reached(max(offer.heldAt, o.heldAt).Add(offer.yield), false) {
		return true
	}
	o.busy = true
	return false
}

// gathered reports whether a group is full, or has stopped growing. A file's
// proofs arrive one by one, and a reviewer would rather have them together.
func (o *Outbox) gathered(group []*offer) bool {
	const maxPolls = 10
	first, last := group[0].at, group[len(group)-1].at
	switch file := group[0].File; {
	case len(group) == o.groupSize(file):
		return true
	case file == Repairs: // which fail CI unless they are all there
		return o.reached(last.Add(repairsPatience), false)
	}
	return o.reached(min(last.Add(o.config.Poll), first.Add(maxPolls*o.config.Poll)), true)
}

// repairsPatience is how long after the latest repair the others are waited for.
const repairsPatience = 30 * time.Minute

func (o *Outbox) groupSize(file string) int {
	if file == Repairs {
		return cmp.Or(o.config.RepairsSize, o.config.GroupSize)
	}
	return o.config.GroupSize
}
