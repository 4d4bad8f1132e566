package daemon

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

const handOverRoute api.Route[api.None, handOver] = "submit"

// handOver is a running node's answer to the submit command: how its outbox
// stands or, if it does not submit, what another node needs in order to.
type handOver struct {
	Outbox *outbox.Status

	Project, Agent string
	Anchors        []crdt.Key // whose receipts count
	Strict         []string   // the goals whose proofs need one
	Endorsers      []crdt.Key // whose splits may go upstream
	Records, Blobs [][]byte
}

// Submit opens a pull request for every proof that can have one now, looks
// after those that are open, and returns how the outbox then stands.
func Submit(ctx context.Context, options Options) (*outbox.Status, error) {
	data, err := options.DataDir()
	if err != nil {
		return nil, err
	}
	options.UntilIdle, options.Submit = true, SubmitOptions{Enabled: true, outboxDir: data}
	var held handOver
	if client, running := api.Dial(ctx, data); running {
		if held, err = handOverRoute.Call(ctx, client, api.None{}); err != nil || held.Outbox != nil {
			return held.Outbox, err
		}
		// That node has neither our token nor, perhaps, a checkout of upstream.
		// One of our own does the work beside it, with the same outbox.
		options.Data, options.Repo, options.Agent = filepath.Join(data, "submit"), held.Project, held.Agent
		options.Anchor.Trust, options.Anchor.presumed, options.Submit.endorsers = held.Anchors, held.Strict, held.Endorsers
	}
	records := make([]*crdt.Record, len(held.Records))
	for i, encoded := range held.Records {
		if records[i], err = crdt.Decode(encoded); err != nil {
			return nil, err
		}
	}
	d, err := open(ctx, options, true)
	if err != nil {
		return nil, err
	}
	d.enqueue(input{event: node.Heard{Records: records}, blobs: held.Blobs})
	_, err = d.Run(ctx)
	return d.node.Outbox(), errors.Join(err, ctx.Err(), d.Close())
}

func (d *Daemon) handOver(ctx context.Context, _ api.None) (handOver, error) {
	if d.options.Submit.Enabled {
		var held handOver
		err := d.caps.unlessPaused(ctx, func(ctx context.Context) (err error) {
			held.Outbox, err = d.awaitOutbox(ctx)
			return err
		})
		return held, err
	}
	held := handOver{Project: d.project.dir, Agent: d.home.agent}
	records, err := askFresh(ctx, d, func(n *node.Node) []*crdt.Record {
		held.Anchors, held.Strict, held.Endorsers = n.TrustedAnchors(), n.StrictPatterns(), n.Endorsers()
		return n.Records()
	})
	if err != nil {
		return handOver{}, err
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
			held.Blobs = append(held.Blobs, source, certificate)
		}
		held.Records = append(held.Records, record.Bytes())
	}
	return held, nil
}

// awaitOutbox has the outbox look at the forge, and waits until it has done all that it can.
func (d *Daemon) awaitOutbox(ctx context.Context) (*outbox.Status, error) {
	const interval = 100 * time.Millisecond
	d.post(node.SubmitNow{})
	status, err := askFresh(ctx, d, (*node.Node).Outbox)
	for err == nil && status.Busy && sleep(ctx, interval) {
		status, err = ask(ctx, d, (*node.Node).Outbox)
	}
	return status, cmp.Or(err, ctx.Err())
}

// OutboxError returns what an outbox was still failing at, if anything.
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
