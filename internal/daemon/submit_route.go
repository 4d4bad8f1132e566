package daemon

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// SubmitRoute asks a running node to submit its proofs now, or to hand them over.
const SubmitRoute api.Route[api.None, SubmitReply] = "submit"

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

func (d *Daemon) submitOrHandOver(ctx context.Context, _ api.None) (SubmitReply, error) {
	if d.options.Submit.Enabled {
		var reply SubmitReply
		err := d.caps.unlessPaused(ctx, func(ctx context.Context) (err error) {
			reply.Outbox, err = d.awaitOutbox(ctx)
			return err
		})
		return reply, err
	}
	reply := SubmitReply{Project: d.project.Dir, Agent: d.home.Agent}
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
func (d *Daemon) awaitOutbox(ctx context.Context) (*outbox.Status, error) {
	const interval = 100 * time.Millisecond
	d.post(node.SubmitNow{})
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
