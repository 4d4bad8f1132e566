package app

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// submitting lists the services of the node that Submit runs.
var submitting = []daemon.Service{
	daemon.FindToolchain, daemon.TolerateFullDisk, daemon.ReadMesh, daemon.ReadUpstream, daemon.SubmitProofs, daemon.UseAnchors,
}

// Submit opens a pull request for every proof that can have one now, updates the open ones, and returns the outbox's status.
func Submit(ctx context.Context, options daemon.Options) (*outbox.Status, error) {
	data, err := options.DataDir()
	if err != nil {
		return nil, err
	}
	options.UntilIdle, options.Submit = true, daemon.SubmitOptions{Enabled: true, OutboxDir: data}
	var reply daemon.SubmitReply
	if client, running := api.Dial(ctx, data); running {
		reply, err = daemon.SubmitRoute.Call(ctx, client, daemon.SubmitRequest{Reduced: options.Reduced})
		if err != nil || reply.Outbox != nil {
			return reply.Outbox, err
		}
		// That node lacks our token, and may lack a checkout of upstream, so a second one submits with its outbox.
		options.Data, options.Repo, options.Agent = filepath.Join(data, "submit"), reply.Project, reply.Agent
		options.Anchor.Trust, options.Anchor.Presumed, options.Submit.Endorsers = reply.Anchors, reply.Strict, reply.Endorsers
	}
	records := make([]*crdt.Record, len(reply.Records))
	for i, encoded := range reply.Records {
		records[i], err = crdt.Decode(encoded)
		if err != nil {
			return nil, err
		}
	}
	d, err := daemon.Open(ctx, options, submitting...)
	if err != nil {
		return nil, err
	}
	d.Import(records, reply.Blobs)
	summary, err := d.Run(ctx)
	return summary.Outbox, errors.Join(err, ctx.Err(), d.Close())
}
