package node

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Who is a node or a person. The name is its bearer's own word; the key is not.
type Who struct {
	Agent string   `json:"agent"`
	Key   crdt.Key `json:"key"`
	Self  bool     `json:"self,omitempty"`
}

func (n *Node) who(key crdt.Key, name string) Who {
	return Who{Agent: cmp.Or(name, n.nameOf(key)), Key: key, Self: key == n.self.key}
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

func (n *Node) departureOf(peer *member) Departure {
	switch {
	case !peer.alive():
		return Left
	case n.links.to(peer.key) != nil:
		return ""
	case len(n.links.peers) == 0 || peer.cutAt >= peer.heardAt || peer.heartbeat.Expired(n.now):
		return OutOfTouch
	}
	return ""
}

// Roll lists the mesh.
func (n *Node) Roll() Roll {
	connected := map[crdt.Key]bool{}
	for _, peer := range n.links.peers {
		connected[peer.key] = true
	}
	var near, far, gone []Presence
	for _, peer := range slices.Concat(n.roster.members, n.roster.departed) {
		if listed := n.roster.byKey[peer.key]; listed != nil && listed != peer { // it has come back
			continue
		}
		said := peer.heartbeat.Body
		presence := Presence{
			Who: n.who(peer.key, said.Agent), Workers: int(said.Workers), Checks: int(said.Load), Since: n.noLaterThanNow(said.Since),
			Connected: connected[peer.key], Anchor: n.leases.trust.has(peer.key), Submits: said.Submits,
			Heard: n.noLaterThanNow(peer.heardAt), Gone: n.departureOf(peer),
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
		Who: n.who(n.self.key, ""), Workers: n.limits.workers, Checks: n.queue.load(), Since: n.started.Std(),
		Anchor: n.config.Leasing.Serving, Submits: n.canSubmit(), Heard: n.now.Std(),
	}
	all := slices.Concat([]Presence{self}, near, far, gone)
	return Roll{Nodes: head(all, longestTable), Total: len(all)}
}

// noLaterThanNow tames a time that a peer made up, which JSON might not be able to hold.
func (n *Node) noLaterThanNow(at crdt.Time) time.Time { return min(max(at, 0), n.now).Std() }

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
func (n *Node) Holdings() Holdings {
	held := Holdings{Anchored: len(n.leases.trust.keys) > 0, Strict: n.strictGoals(), Leases: []Holding{}, Claims: []Holding{}}
	for g := range n.inHand() {
		if n.stateOf(g) == Open {
			continue
		}
		for _, lease := range n.liveLeases(g.Task) {
			held.Leases = append(held.Leases, Holding{
				Who: n.who(lease.Owner, lease.Name), Goal: g.Task,
				Profile: lease.Profile, Revoked: lease.State == crdt.LeaseRevoked, Until: lease.Deadline.Std(),
			})
		}
		if g.batch != nil {
			held.Claims = append(held.Claims, Holding{Who: n.who(n.self.key, ""), Goal: g.Task})
		}
		for claim := range crdt.About[crdt.Claim](n.records.view, g.Task) {
			if g.hold == peerClaimed && claim.Author != n.self.key {
				held.Claims = append(held.Claims, Holding{Who: n.who(claim.Author, ""), Goal: g.Task})
			}
		}
	}
	for _, list := range []*[]Holding{&held.Leases, &held.Claims} {
		slices.SortStableFunc(*list, func(a, b Holding) int { return cmp.Or(a.compare(b.Who), cmp.Compare(a.Goal, b.Goal)) })
		held.Omitted += max(len(*list)-longestTable, 0)
		*list = head(*list, longestTable)
	}
	return held
}
