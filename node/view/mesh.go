package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/peers"
)

// Who is a node or a person. The name is its bearer's own word; the key is not.
type Who struct {
	Agent string   `json:"agent"`
	Key   crdt.Key `json:"key"`
	Self  bool     `json:"self,omitempty"`
}

func (v *View) who(key crdt.Key, name string) Who {
	return Who{Agent: cmp.Or(name, v.nameOf(key)), Key: key, Self: key == v.env.Key}
}

func (w Who) compare(other Who) int {
	return cmp.Or(cmp.Compare(w.Agent, other.Agent), w.Key.Compare(other.Key))
}

// Roll is the nodes of the mesh: this one, those connected, the rest, and then those that have lately gone.
type Roll struct {
	Nodes []Presence `json:"nodes"`
	Total int        `json:"total"`
}

// Presence is a node as its latest heartbeat describes it.
type Presence struct {
	Who
	Workers   int       `json:"workers"`
	Checks    int       `json:"checks"`
	Since     time.Time `json:"since"`
	Connected bool      `json:"connected"`
	Anchor    bool      `json:"anchor"`
	Submits   bool      `json:"submits"`
	Heard     time.Time `json:"heard"`
	Gone      Departure `json:"gone,omitempty"`
}

// Departure is why a node is not thought to be at work. It is empty for one that is.
type Departure string

// The departures.
const (
	Left       Departure = "left"         // it said that it was leaving
	OutOfTouch Departure = "out_of_touch" // its connection or all of ours have closed, or it fell silent
)

func (v *View) departureOf(peer *peers.Member) Departure {
	switch {
	case !peer.Alive():
		return Left
	case v.links.Connected(peer.Key):
		return ""
	case len(v.links.Peers) == 0 || peer.CutAt >= peer.HeardAt || peer.Heartbeat.Expired(v.env.Now):
		return OutOfTouch
	}
	return ""
}

// Roll lists the mesh.
func (v *View) Roll() Roll {
	var near, far, gone []Presence
	for _, peer := range slices.Concat(v.roster.Members, v.roster.Departed) {
		if listed := v.roster.Get(peer.Key); listed != nil && listed != peer { // it has come back
			continue
		}
		said := peer.Heartbeat.Body
		presence := Presence{
			Who: v.who(peer.Key, said.Agent), Workers: int(said.Workers), Checks: int(said.Load), Since: v.noLaterThanNow(said.Since),
			Connected: v.links.Connected(peer.Key), Anchor: v.anchors.Has(peer.Key), Submits: said.Submits,
			Heard: v.noLaterThanNow(peer.HeardAt), Gone: v.departureOf(peer),
		}
		switch {
		case presence.Gone != "":
			gone = append(gone, presence)
		case presence.Connected:
			near = append(near, presence)
		default:
			far = append(far, presence)
		}
	}
	for _, group := range [][]Presence{near, far, gone} {
		slices.SortFunc(group, func(a, b Presence) int { return a.compare(b.Who) })
	}
	self := Presence{
		Who: v.who(v.env.Key, ""), Workers: v.jobs.Allowed, Checks: v.checks.Load(), Since: v.env.Started.Std(),
		Anchor: v.anchors.Serving(), Submits: v.submit.Able(), Heard: v.env.Now.Std(),
	}
	all := slices.Concat([]Presence{self}, near, far, gone)
	return Roll{Nodes: head(all, longestTable), Total: len(all)}
}

// noLaterThanNow tames a time that a peer made up, which JSON might not be able to hold.
func (v *View) noLaterThanNow(at crdt.Time) time.Time { return min(max(at, 0), v.env.Now).Std() }

// Holdings are who has which goal.
type Holdings struct {
	Anchored bool      `json:"anchored"` // the node knows of an anchor
	Strict   int       `json:"strict"`   // goals that need a lease
	Leases   []Holding `json:"leases"`
	Claims   []Holding `json:"claims"`
	Omitted  int       `json:"omitted"` // from the two lists
}

// Holding is a lease or a claim.
type Holding struct {
	Who
	Goal crdt.Task `json:"goal"`

	// For a lease.
	Profile crdt.Profile `json:"profile,omitempty"`
	Revoked bool         `json:"revoked,omitempty"`
	Until   time.Time    `json:"until,omitzero"` // at the latest
}

// Holdings lists the leases that the mesh has heard of, and the claims that this node heeds.
func (v *View) Holdings() Holdings {
	all := Holdings{Anchored: len(v.anchors.Keys) > 0, Strict: v.goals.Tally.Strict, Leases: []Holding{}, Claims: []Holding{}}
	for g := range v.taken() {
		if g.State(v.env.Now) == goals.Open {
			continue
		}
		for _, lease := range v.leases.Live(g.Task) {
			all.Leases = append(all.Leases, Holding{
				Who: v.who(lease.Owner, lease.Name), Goal: g.Task,
				Profile: lease.Profile, Revoked: lease.State == crdt.LeaseRevoked, Until: lease.Deadline.Std(),
			})
		}
		if g.Claimed {
			all.Claims = append(all.Claims, Holding{Who: v.who(v.env.Key, ""), Goal: g.Task})
		}
		for claim := range crdt.About[crdt.Claim](v.store.View, g.Task) {
			if g.Readiness == goals.PeerClaimed && claim.Author != v.env.Key {
				all.Claims = append(all.Claims, Holding{Who: v.who(claim.Author, ""), Goal: g.Task})
			}
		}
	}
	for _, list := range []*[]Holding{&all.Leases, &all.Claims} {
		slices.SortStableFunc(*list, func(a, b Holding) int { return cmp.Or(a.compare(b.Who), cmp.Compare(a.Goal, b.Goal)) })
		all.Omitted += max(len(*list)-longestTable, 0)
		*list = head(*list, longestTable)
	}
	return all
}
