package mcp

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/qedmesh/qedmesh/internal/daemon"
)

const (
	// hold is how long the claims of a session outlast its killing.
	hold       = time.Minute
	renewEvery = hold / 4
	// releaseWait bounds the end of a session, since clients soon kill a server that lingers.
	releaseWait = 2 * time.Second
)

// claims keeps a session's claims for as long as it lives, however long its agent thinks.
type claims struct {
	node  Node
	token string
	held  atomic.Bool // the token may have a claim
}

// keep renews the claims until ctx ends.
func (c *claims) keep(ctx context.Context) {
	for tick := time.Tick(renewEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if !c.held.Swap(false) { // first, so that a take during the call counts
			continue
		}
		goals, err := call(ctx, c.node, daemon.RenewRoute, daemon.RenewRequest{Token: c.token})
		if len(goals) > 0 || err != nil {
			c.held.Store(true)
		}
	}
}

// release gives the claims up, even after ctx has ended.
func (c *claims) release(ctx context.Context) {
	if !c.held.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseWait)
	defer cancel()
	_, _ = call(ctx, c.node, daemon.RenewRoute, daemon.RenewRequest{Token: c.token, Release: true}) // or else they lapse
}
