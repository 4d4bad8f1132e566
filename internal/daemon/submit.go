package daemon

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// SubmitOptions are the user's choices about pull requests.
type SubmitOptions struct {
	Enabled bool
	// Grace is how long a peer's proof is left to its author. Zero adopts it at once.
	Grace time.Duration

	OutboxDir string     // if not the data directory
	Endorsers []crdt.Key // those of the node that this one submits for
}

// submitService is the state of SubmitProofs. It saves the node's outbox, and makes its calls to the forge.
type submitService struct {
	d      *Daemon
	driver *forge.Driver
	state  *forge.StateFile
	told   git.ID // the upstream commit whose goals the node last heard of

	mutex sync.Mutex
	next  node.ForgeEffects
	ready chan struct{}
}

// SubmitProofs opens pull requests, if the options enable that. It needs FollowUpstream or ReadUpstream.
func SubmitProofs(ctx context.Context, d *Daemon, config *node.Config) error {
	SubmitRoute.Serve(d.routes, d.submitOrHandOver)
	s, options := &d.submit, d.options.Submit
	if !options.Enabled {
		return nil
	}
	config.Trusted = append(config.Trusted, options.Endorsers...)
	if d.follow.site == nil {
		return fault.Usagef("this project was joined to lend it time, and its contributors submit your proofs; to submit them yourself, run qedmesh in a clone of your fork")
	}
	state, saved, err := forge.OpenState(cmp.Or(options.OutboxDir, d.data.Path))
	if err != nil {
		return err
	}
	d.onClose(state.Close)
	s.d, s.state, s.ready = d, state, make(chan struct{}, 1)
	d.onRun(s.run)
	d.onEffects(s.perform)

	convention, fill := d.repo.Submission(d.follow.checkout.ProjectDir(), d.follow.project)
	files := forge.Workspace{Clone: d.follow.clone, At: d.atUpstream, Fill: fill, Source: d.store.Blob, BeforeLook: d.learnReservations, Rules: d.submissionRules}
	err = d.untilReached(ctx, func(ctx context.Context) (err error) {
		s.driver, err = forge.NewDriver(ctx, d.follow.site, convention, files)
		return err
	})
	if err != nil {
		return err
	}
	rules, _ := d.submissionRules() // the first look at the forge reports a file that cannot be read
	d.post(node.StartSubmitting{
		Outbox: s.driver.Config(d.follow.interval), Saved: saved, Grace: options.Grace,
		Splits: d.repo.Traits().WritesSplits, Reductions: rules.Reduced,
	})
	return nil
}

// atUpstream runs work at upstream's head. It returns once the node has been told of the goals there.
func (d *Daemon) atUpstream(ctx context.Context, work func(git.ID) error) error {
	var head git.ID
	err := d.follow.project.At(ctx, func(at git.ID) error {
		head = at
		return work(at)
	})
	if err != nil || head == d.submit.told {
		return err
	}
	d.submit.told = head
	return d.rescan(ctx)
}

func (s *submitService) perform(effects node.Effects) {
	if effects.Forge == (node.ForgeEffects{}) {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.next = node.ForgeEffects{Save: cmp.Or(effects.Forge.Save, s.next.Save), Call: cmp.Or(effects.Forge.Call, s.next.Call)}
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

func (s *submitService) take() (next node.ForgeEffects) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	next, s.next = s.next, next
	return next
}

func (s *submitService) run(ctx context.Context) error {
	for {
		select {
		case <-s.ready:
		case <-ctx.Done():
		}
		ended := ctx.Err() != nil // read first, so that the last step's state is taken
		next := s.take()
		if next.Save != nil {
			if err := s.state.Save(*next.Save); err != nil {
				return err
			}
		}
		if ended {
			return nil
		}
		if next.Call != nil {
			s.d.post(node.ForgeAnswered(s.call(ctx, *next.Call)))
		}
	}
}

// call makes one call to the forge, once the caps allow work. If they interrupt a look at the
// pull requests, it starts again, so that no view is partly stale. Other calls are not safe to repeat.
func (s *submitService) call(ctx context.Context, call outbox.Call) (result outbox.Result) {
	err := s.d.caps.whileAllowed(ctx, func(allowed context.Context) error {
		if call.Kind != outbox.Look {
			result = s.driver.Do(ctx, call)
			return nil
		}
		result = s.driver.Do(allowed, call)
		return allowed.Err()
	})
	if err != nil {
		return outbox.Result{Failure: &outbox.Failure{Message: err.Error()}}
	}
	return result
}

// SubmitRoute asks a running node to submit its proofs now, or to hand them over.
const SubmitRoute api.Route[SubmitRequest, SubmitReply] = "submit"

// SubmitRequest is what `submit` asks of a running node.
type SubmitRequest struct {
	Reduced bool // the proofs of the goals that are reduced now are to go too
}

// SubmitReply is a running node's answer to `submit`: its outbox's status or, if it
// does not submit, what another node needs to submit for it.
type SubmitReply struct {
	Outbox *outbox.Status

	Project, Agent string
	Anchors        []crdt.Key // whose receipts count
	Strict         []string   // the goals whose proofs need one
	Endorsers      []crdt.Key // whose splits may go upstream
	Records, Blobs [][]byte
}

func (d *Daemon) submitOrHandOver(ctx context.Context, request SubmitRequest) (SubmitReply, error) {
	if d.options.Submit.Enabled {
		var reply SubmitReply
		err := d.caps.unlessPaused(ctx, func(ctx context.Context) (err error) {
			reply.Outbox, err = d.awaitOutbox(ctx, request)
			return err
		})
		return reply, err
	}
	reply := SubmitReply{Project: d.repo.Dir, Agent: d.data.Agent}
	records, err := askFresh(ctx, d, func(n *node.Node) []*crdt.Record {
		reply.Anchors, reply.Strict, reply.Endorsers = n.TrustedAnchors(), n.StrictPatterns(), n.Endorsers()
		return n.Records()
	})
	if err != nil {
		return SubmitReply{}, err
	}
	for _, record := range records {
		if !record.Durable() {
			continue
		}
		if offer, ok := record.Offer(); ok {
			source, sourceErr := d.store.Blob(offer.Source)
			certificate, certificateErr := d.store.Blob(offer.Certificate)
			if sourceErr != nil || certificateErr != nil { // it was never fetched, or was rejected
				continue
			}
			reply.Blobs = append(reply.Blobs, source, certificate)
		}
		reply.Records = append(reply.Records, record.Bytes())
	}
	return reply, nil
}

// awaitOutbox has the outbox look at the forge, and waits until it has nothing more to do.
func (d *Daemon) awaitOutbox(ctx context.Context, request SubmitRequest) (*outbox.Status, error) {
	const interval = 100 * time.Millisecond
	d.post(node.SubmitNow{Reductions: request.Reduced})
	status, err := askFresh(ctx, d, (*node.Node).Outbox)
	for err == nil && status.Busy && sleep(ctx, interval) {
		status, err = ask(ctx, d, (*node.Node).Outbox)
	}
	return status, cmp.Or(err, ctx.Err())
}

// OutboxError returns the failures that an outbox has not overcome, or nil.
func OutboxError(status *outbox.Status) error {
	if status == nil || len(status.Failures) == 0 {
		return nil
	}
	err := errors.New(strings.Join(status.Failures, "; ") + "; the proofs are kept, and `qedmesh submit` tries again")
	if status.Denied {
		return fault.Usage(err)
	}
	return err
}
