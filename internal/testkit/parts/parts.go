// Package parts sets up the lower parts of a node, so that any one part can be tested without a Node.
package parts

import (
	"crypto/ed25519"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/trust"
	"github.com/qedmesh/qedmesh/node/waits"
)

// Kit is the parts of a node with one worker, a small quota, and an anchor called "anchor".
type Kit struct {
	*step.Env
	Roster  *peers.Roster
	Links   *peers.Links
	Anchors *trust.Anchors
	Goals   *goals.Table
	Store   *records.Store
	Jobs    *jobs.Table
	Lanes   *lanes.Table
	Waits   *waits.Timer
	Offers  *offers.Resolver
}

// Signer returns the same signer for the same name.
func Signer(name string) *crdt.Signer {
	seed := crdt.Sum([]byte(name))
	return crdt.NewSigner(ed25519.NewKeyFromSeed(seed[:]), 1)
}

// New returns the parts of the node with this name.
func New(name string) *Kit {
	k := &Kit{Env: step.NewEnv(Signer(name), name, step.Private, 1)}
	k.Started, k.Now, k.Roster = 1e12, 1e12, peers.NewRoster(k.Env, 1, 1<<20)
	k.Anchors, k.Goals = trust.New(k.Env, trust.Config{Anchors: []crdt.Key{Signer("anchor").Key()}}, nil), goals.NewTable(k.Env, k.Roster, time.Second)
	k.Store = records.New(k.Env, k.Goals, k.Anchors, records.Quota{Author: 2000, Strangers: 4000, Total: 8000}, nil, nil, crdt.Snapshot{})
	k.Links, k.Jobs = peers.NewLinks(k.Env, k.Roster, k.Store.Shared, false), jobs.NewTable(k.Env, k.Goals, 1)
	k.Lanes = lanes.NewTable(k.Env, k.Goals, lanes.TacticLane(time.Second), nil, 1)
	k.Waits = waits.New(k.Env, &k.Store.Authors, k.Lanes.ClaimLimits())
	k.Offers = offers.New(k.Env, k.Goals, k.Anchors, k.Store, k.Waits, time.Hour)
	k.Anchors.Resolve(k.Store.Shared)
	k.Goals.EndReading()
	return k
}

// Goal adds a goal that is ready for the tactic lane's first stage.
func (k *Kit) Goal(task crdt.Task) *goals.Goal {
	g := k.Goals.Put(nil, goals.Spec{Subject: crdt.Subject{Task: task}, File: string(task) + ".lean"})
	g.Readiness, g.Route.Queue = goals.Ready, k.Lanes.Tactics().Queue
	k.Goals.Tally.Recount(g)
	return g
}

// Proof stores an author's proof, a moment later than the last, with our finding on it.
func (k *Kit) Proof(author string, g *goals.Goal, finding crdt.Finding) goals.Offer {
	k.Now++
	offer, _ := goals.AsOffer(Signer(author).Sign(k.Now, 0, crdt.Candidate{Subject: g.Subject, Source: crdt.Sum([]byte(author)), Agent: author}))
	k.Store.Add(offer.Record)
	if finding != crdt.Unchecked {
		k.Store.SaveVerdict(offer, crdt.Verdict{Finding: finding})
	}
	return offer
}
