package daemon

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// leaseRoute makes one request of the anchor, under this node's key.
const leaseRoute api.Route[anchor.Request, anchor.Answer] = "lease"

// The calls that look after an anchor, whether or not it is running.
const (
	KeyRoute    api.Route[api.None, crdt.Key] = "key"
	BackupRoute api.Route[string, api.None]   = "backup" // to an absolute path
	RotateRoute api.Route[api.None, crdt.Key] = "rotate"
	RetireRoute api.Route[api.None, crdt.Key] = "retire"
)

const (
	// notReadyPatience is how long a command waits for an anchor that is still reading its goals, or relearning a lease.
	notReadyPatience = 2 * time.Minute
	// announcements is how often it has a grant announced, while its node has yet to hear of it.
	announcements = 8
	// askAgainAfter is the wait between two tries of either kind.
	askAgainAfter = 200 * time.Millisecond
)

func (d *Daemon) key() crdt.Key { return gossip.KeyOf(d.home.key) }

func (s *leaseService) serveRoutes() {
	leaseRoute.Serve(s.d.routes, s.request)
	KeyRoute.Serve(s.d.routes, func(context.Context, api.None) (crdt.Key, error) { return s.d.key(), nil })
	BackupRoute.Serve(s.d.routes, s.backUp)
	RotateRoute.Serve(s.d.routes, s.rotate)
	RetireRoute.Serve(s.d.routes, s.retireForGood)
}

func (s *leaseService) request(ctx context.Context, request anchor.Request) (anchor.Answer, error) {
	anchors, err := ask(ctx, s.d, func(n *node.Node) []crdt.Key {
		if story, known := n.Story(request.Task); known && request.Op == anchor.Acquire && story.State != node.Merged {
			request.Binding = &story.Binding
		}
		if request.Op.Writes() {
			request.Known, request.Term = n.KnownLease(request.Task), n.KnownTerm()
		}
		return n.Anchors()
	})
	if err != nil {
		return anchor.Answer{}, err
	}
	if len(anchors) == 0 {
		return anchor.Answer{}, fault.Usagef("this node knows of no anchor: add --invite INVITE with an anchor's invite, or --anchor KEY, or list its key in qedmesh.toml")
	}
	answer := s.call(ctx, anchors, request)
	giveUp := time.Now().Add(notReadyPatience)
	for (answer.Refusal == anchor.NotReady || answer.Refusal == anchor.Relearning) && time.Now().Before(giveUp) && sleep(ctx, askAgainAfter) {
		answer = s.call(ctx, anchors, request)
	}
	// The holder's node keeps the anchor's word, from which one that loses its ledger relearns the lease.
	if request.Op == anchor.Acquire && answer.Refusal == "" && answer.Lease != nil {
		for try := 1; try < announcements && !s.hearsOf(ctx, answer.Lease); try++ {
			if s.call(ctx, anchors, request).Refusal != "" { // a repeat only announces again
				break
			}
		}
	}
	// A node that leaves before it hears of the end would go on showing the goal as leased.
	if request.Op == anchor.Release && answer.Refusal == "" && answer.Lease != nil {
		s.hearsOf(ctx, answer.Lease)
	}
	return *answer, nil
}

// hearsOf reports whether the node has stored the word of a lease's start or end, or soon does.
func (s *leaseService) hearsOf(ctx context.Context, lease *anchor.Status) bool {
	const poll = 5 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, askAgainAfter)
	defer cancel()
	for {
		heard, _ := ask(ctx, s.d, func(n *node.Node) bool { // an error is a no
			if lease.Phase == anchor.Ended {
				return n.KnownLease(lease.Task) != lease.Epoch
			}
			return n.KnownLease(lease.Task) >= lease.Epoch
		})
		if heard || !sleep(ctx, poll) {
			return heard
		}
	}
}

// Lease makes a request of the anchor through the project's node, and gives each
// page of the answer to show. If no node is running, one joins the mesh for the
// while, so that a person who holds a lease need leave nothing running.
func Lease(ctx context.Context, options Options, request anchor.Request, show func(anchor.Answer) error) error {
	request.ID = cmp.Or(request.ID, anchor.RequestID(rand.Uint64()))
	if err := request.Validate(); err != nil {
		return fault.Usage(err)
	}
	use := func(ctx context.Context, client *api.Client) error {
		for {
			answer, err := leaseRoute.Call(ctx, client, request)
			if err == nil {
				err = show(answer)
			}
			if err != nil || !answer.More {
				return err
			}
			request = request.NextPage(answer)
		}
	}
	return reach(ctx, options, false, use)
}
