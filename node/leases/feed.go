package leases

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/submit"
)

// Feed tells an anchor's own ledger where the goals stand. On any other node it does nothing.
type Feed struct {
	client *Client
	submit *submit.Submitter

	touched       []crdt.Task
	told          map[*goals.Goal]*told // nil for a goal that is simply open, as most are
	started, read bool
}

// told is what the ledger last heard of a goal.
type told struct {
	blocked, done string
	rejected      int
}

// NewFeed returns a feed that has told the ledger nothing.
func NewFeed(client *Client, submitter *submit.Submitter) *Feed {
	return &Feed{client: client, submit: submitter, told: map[*goals.Goal]*told{}}
}

// Touch notes that a goal may have changed or gone.
func (f *Feed) Touch(g *goals.Goal) {
	if f.client.anchors.Serving() {
		f.touched = append(f.touched, g.Task)
	}
	if g.Gone {
		delete(f.told, g)
	}
}

// Flush tells the ledger what is new about the goals that were touched.
func (f *Feed) Flush() {
	if !f.client.anchors.Serving() {
		return
	}
	table, news := f.client.goals, []anchor.Goal{}
	slices.Sort(f.touched)
	for _, task := range slices.Compact(f.touched) {
		switch g := table.ByTask[task]; {
		case g == nil && table.Merged[task]:
			news = append(news, anchor.Goal{Subject: crdt.Subject{Task: task}, Merged: true, Done: "merged upstream"})
		case g == nil:
			news = append(news, anchor.Goal{Subject: crdt.Subject{Task: task}, Gone: true})
		case !table.Secret(g):
			news = f.appendIfNew(news, g)
		}
	}
	if len(news) > 0 || !f.started || f.read != table.Read {
		out := &f.client.env.Out.Leases
		out.Goals, out.ProjectRead = news, table.Read
	}
	f.touched, f.started, f.read = nil, true, table.Read
}

func (f *Feed) appendIfNew(news []anchor.Goal, g *goals.Goal) []anchor.Goal {
	facts := anchor.Goal{Subject: g.Subject, Blocked: g.Unfillable}
	if g.Blocker != "" {
		facts.Blocked = cmp.Or(facts.Blocked, "it depends on "+string(g.Blocker))
	}
	switch {
	case g.Leader != nil:
		facts.Done = "already proved"
	case g.Refutation != nil:
		facts.Done = "refuted"
	case f.submit.HasPullRequest(g.Task):
		facts.Done = "in an open pull request"
	}
	for offer := range f.client.offers.Contenders(g) {
		if f.client.store.Finding(g, offer.ID).Rejected() {
			facts.Rejected = append(facts.Rejected, offer.ID)
		}
	}
	var now *told
	if facts.Blocked != "" || facts.Done != "" || facts.Rejected != nil {
		now = &told{facts.Blocked, facts.Done, len(facts.Rejected)}
	}
	if before, listed := f.told[g]; listed && (before == now || before != nil && now != nil && *before == *now) {
		return news
	}
	f.told[g], facts.Statement = now, crdt.Sum([]byte(g.Statement))
	return append(news, facts)
}
