package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/anchor/anchordir"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// LeaseRoute makes one request of the anchor, under this node's key.
const LeaseRoute api.Route[anchor.Request, anchor.Answer] = "lease"

// The routes that manage an anchor, whether or not it is running.
const (
	KeyRoute    api.Route[api.None, crdt.Key] = "key"
	BackupRoute api.Route[string, api.None]   = "backup" // to an absolute path
	RotateRoute api.Route[api.None, crdt.Key] = "rotate"
	RetireRoute api.Route[api.None, crdt.Key] = "retire"
)

const (
	// notReadyTimeout is how long a command waits for an anchor that is still reading its goals, or relearning a lease.
	notReadyTimeout = 2 * time.Minute
	// announcements is how many times it asks for a grant to be announced, until its node has heard of it.
	announcements = 8
	// askAgainAfter is the wait between two tries of either kind.
	askAgainAfter = 200 * time.Millisecond
)

func (d *Daemon) key() crdt.Key { return gossip.KeyOf(d.data.Key) }

func (s *leaseService) serveRoutes() {
	LeaseRoute.Serve(s.d.routes, s.request)
	KeyRoute.Serve(s.d.routes, func(context.Context, api.None) (crdt.Key, error) { return s.d.key(), nil })
	BackupRoute.Serve(s.d.routes, anchorOnly(s, s.backUp))
	RotateRoute.Serve(s.d.routes, anchorOnly(s, s.rotate))
	RetireRoute.Serve(s.d.routes, anchorOnly(s, s.retireForGood))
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
	giveUp := time.Now().Add(notReadyTimeout)
	for (answer.Refusal == anchor.NotReady || answer.Refusal == anchor.Relearning) && time.Now().Before(giveUp) && sleep(ctx, askAgainAfter) {
		answer = s.call(ctx, anchors, request)
	}
	if host := s.d.mesh.host; answer.Refusal == anchor.Unavailable && host != nil && errors.Is(host.Problem(), gossip.ErrRefused) {
		return anchor.Answer{}, fault.WithStatus(fault.No, host.Problem())
	}
	// The holder's node stores the grant, from which an anchor that loses its ledger relearns the lease.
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

// hearsOf waits briefly for the node to store the announcement of a lease's start or end, and reports whether it did.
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

// AnchorDir returns the anchors' part of the data directory.
func (d *Daemon) AnchorDir() *anchordir.Dir { return d.anchorDir }

// anchorOnly refuses a route unless the data directory is an anchor's.
func anchorOnly[Request, Reply any](s *leaseService, answer func(context.Context, Request) (Reply, error)) func(context.Context, Request) (Reply, error) {
	return func(ctx context.Context, request Request) (none Reply, _ error) {
		if len(s.own) == 0 {
			return none, fault.Usagef("%s has never served as an anchor: give the anchor's --data", s.d.data.Path)
		}
		return answer(ctx, request)
	}
}

func (s *leaseService) backUp(ctx context.Context, path string) (none api.None, _ error) {
	read := s.d.anchorDir.ReadLedger
	if s.ledger != nil {
		read = s.ledger.Backup
	}
	return none, s.d.anchorDir.BackUp(ctx, path, read)
}

func (s *leaseService) rotate(ctx context.Context, _ api.None) (crdt.Key, error) {
	return s.d.anchorDir.Rotate(s.d.data.Key, s.d.mesh.founder, func(successor crdt.Key) error { return s.handOverTo(ctx, successor) })
}

// retireForGood tells the mesh that the anchor has no successor, which frees its strict goals.
func (s *leaseService) retireForGood(ctx context.Context, _ api.None) (crdt.Key, error) {
	return s.d.key(), s.handOverTo(ctx, s.d.key())
}

// handOverTo saves and announces a succession, and stops the node soon after.
func (s *leaseService) handOverTo(ctx context.Context, successor crdt.Key) error {
	s.d.post(node.Announce{Body: crdt.Succession{Successor: successor}})
	if _, err := ask(context.WithoutCancel(ctx), s.d, (*node.Node).Anchors); err != nil { // by when the record is on disk
		return err
	}
	time.AfterFunc(time.Second, func() { s.d.post(node.Stop{}) }) // once the command has its answer
	return nil
}
