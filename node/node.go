package node

import (
	"math/rand/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// Node is one peer's state. It is not safe for concurrent use.
type Node struct {
	config  Config
	self    member
	random  *rand.Rand
	started crdt.Time

	now crdt.Time // of the step under way
	out Effects   // of the step under way

	goals      goalTable
	records    recordTable
	quota      quotaTable
	roster     roster
	links      linkTable
	lanes      laneTable
	claims     claimTable
	jobs       jobTable
	trials     trialTable
	loans      loanTable
	queue      queue
	disputes   disputes
	pruning    pruning
	limits     limits
	life       lifecycle
	leases     leasing
	submitting submitting
}

// rules run in this order after every step's events. Each does what is due,
// and asks to be woken when it next has something to do.
var rules = []func(*Node){
	// Catch up with the time.
	(*Node).expireRecords,
	(*Node).expireMembers,
	(*Node).prune,
	(*Node).reviewAnchors,
	(*Node).wakeLanes,
	// Work out where each goal stands.
	(*Node).reviewGoals,
	(*Node).age,
	// Work.
	(*Node).catchUp,
	(*Node).handBackWhenPaused,
	(*Node).keepLeases,
	(*Node).dispatch,
	// Tell peers and upstream.
	(*Node).publishClaim,
	(*Node).submitProofs,
	(*Node).beat,
	(*Node).reconcile,
	(*Node).finish,
	// Tidy what is to be written.
	(*Node).dropUnusedBlobs,
	(*Node).settleWrite,
}

// New returns a node that remembers what is saved. Its first step starts it.
func New(config Config, saved crdt.Snapshot) *Node {
	key := config.Signer.Key()
	n := &Node{
		config:   config,
		self:     newMember(key, config.Agent),
		random:   rand.New(rand.NewPCG(config.Seed, uint64(shard.PointOf(key[:])))),
		goals:    newGoalTable(config),
		records:  newRecordTable(),
		quota:    newQuotaTable(config),
		roster:   newRoster(),
		lanes:    newLaneTable(config),
		trials:   newTrialTable(),
		queue:    newQueue(),
		disputes: disputes{},
		pruning:  newPruning(saved.Absences),
		limits:   limits{workers: config.Workers},
		life:     lifecycle{joining: config.Joining},
	}
	n.restore(saved)
	return n
}

// Step applies events that happened by now, and returns what to do about them.
func (n *Node) Step(now crdt.Time, events ...Event) Effects {
	n.setClock(now)
	for _, event := range events {
		event.apply(n)
	}
	for _, rule := range rules {
		rule(n)
	}
	effects := n.out
	n.out = Effects{}
	return effects
}

func (Tick) apply(*Node) {}

// due reports whether at has come. If not, it has the node woken then.
func (n *Node) due(at crdt.Time) bool {
	if at <= n.now {
		return true
	}
	n.wakeAt(at)
	return false
}

func (n *Node) wakeAt(at crdt.Time) {
	if n.out.Wake == 0 || at < n.out.Wake {
		n.out.Wake = at
	}
}
