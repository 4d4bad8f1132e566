package outbox

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// Status is the outbox as a user sees it.
type Status struct {
	Pulls   []PullStatus `json:"pull_requests"`
	Waiting []Wait       `json:"waiting"`
	// Failures has the latest error of each call that is to be tried again.
	Failures   []string `json:"failures,omitempty"`
	Busy       bool     `json:"busy,omitempty"` // it has more to do now
	Denied     bool     `json:"denied,omitempty"`
	Unreviewed int      `json:"unreviewed"`
	Waste      Waste    `json:"waste"`
}

// PullStatus is one pull request of ours.
type PullStatus struct {
	Number  int         `json:"number,omitempty"`
	URL     string      `json:"url,omitempty"`
	Branch  string      `json:"branch"`
	Title   string      `json:"title"`
	State   Phase       `json:"state"`
	Goals   []crdt.Task `json:"goals"`
	CI      CI          `json:"ci,omitempty"`
	Problem string      `json:"problem,omitempty"`
}

// Wait is a proof that has no pull request of ours, and why.
type Wait struct {
	Goal   crdt.Task `json:"goal"`
	Reason string    `json:"reason"`
}

// Status describes the outbox.
func (o *Outbox) Status() Status {
	status := Status{
		Pulls: []PullStatus{}, Waiting: []Wait{},
		Busy: o.Busy(), Denied: o.denied, Unreviewed: o.Unreviewed(), Waste: o.lastView.Waste,
	}
	for _, e := range o.entries {
		if e.Phase != Finished {
			status.Pulls = append(status.Pulls, PullStatus{e.Number, e.URL, e.Branch, e.Title, e.Phase, e.Tasks(), e.CI, e.Problem})
		}
	}
	gate := o.gate(0)
	for _, offer := range o.waiting() {
		otherwise := "it is in the queue"
		if offer.yield > 0 {
			otherwise = "it is " + offer.Agent + "'s proof, which is adopted if nobody else submits it"
		}
		status.Waiting = append(status.Waiting, Wait{offer.Goal.Task, cmp.Or(o.obstacle(offer.Proof), gate, otherwise)})
	}
	for _, retry := range o.retries {
		if retry.message != "" {
			status.Failures = append(status.Failures, retry.message)
		}
	}
	if o.limited > o.now {
		status.Failures = append(status.Failures, "GitHub's rate limit lasts until "+o.limited.Std().UTC().Format("15:04:05 MST"))
	}
	slices.Sort(status.Failures)
	status.Failures = slices.Compact(status.Failures)
	return status
}

// Unreviewed counts our open pull requests that nobody has reviewed.
func (o *Outbox) Unreviewed() int {
	count := 0
	for _, e := range o.entries {
		if e.Phase == Opened && !e.Reviewed && !o.config.BranchesOnly {
			count++
		}
	}
	return count
}
