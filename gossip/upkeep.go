package gossip

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

const (
	upkeepEvery = 2 * time.Second
	// upkeepRest bounds how often nudges make the loop run.
	upkeepRest = 50 * time.Millisecond
)

// maintain dials, keeps relays, reports addresses and saves the book, since
// libp2p does nothing to mend a mesh.
func (h *Host) maintain() {
	ticker := time.NewTicker(upkeepEvery)
	defer ticker.Stop()
	var reported []multiaddr.Multiaddr
	for first := true; h.running.Err() == nil; first = false {
		links := h.allLinks()
		skip := func(key crdt.Key) bool {
			return h.meter.offline.Load() || h.gate.isRemoved(key) ||
				slices.ContainsFunc(links, func(l *link) bool { return l.key == key })
		}
		for _, key := range h.book.choose(len(links), skip) {
			h.workers.Go(func() {
				h.noteDial(h.dial(h.running, key))
				h.book.dialled(key)
			})
		}
		h.keepRelays(links)
		h.dropUnsubscribed(links, time.Now())
		h.alternateTwins(links, time.Now())
		if addresses := h.ownAddresses(); first || !slices.EqualFunc(addresses, reported, multiaddr.Multiaddr.Equal) {
			reported = addresses
			h.emit(node.Reachable{Addresses: addressBytes(addresses)})
		}
		if err := h.book.save(); err != nil {
			h.warn(fmt.Errorf("cannot remember peers' addresses: %w", err))
		}
		select {
		case <-ticker.C:
		case <-h.nudges:
			time.Sleep(upkeepRest)
		case <-h.running.Done():
		}
	}
}

func (h *Host) dial(ctx context.Context, key crdt.Key) error {
	if h.meter.offline.Load() {
		return errOffline
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout+directHeadStart)
	defer cancel()
	id := peerOf(key)
	// The book paces dials. The swarm would keep a healed peer waiting for minutes.
	h.p2p.Network().(*swarm.Swarm).Backoff().Clear(id)
	addresses := h.book.addresses(key)
	err := h.p2p.Connect(ctx, peer.AddrInfo{ID: id, Addrs: addresses})
	if err == nil {
		return nil
	}
	if reason, ok := errors.AsType[refusal](err); ok {
		return fmt.Errorf("peer %s %w this node: %w", key.Short(), ErrRefused, reason)
	}
	return fmt.Errorf("cannot reach peer %s: %s", h.book.describe(key), dialFailureReason(err, addresses))
}

// dialFailureReason puts the usual reasons why a dial fails in plain words.
func dialFailureReason(err error, addresses []multiaddr.Multiaddr) string {
	if len(addresses) == 0 {
		return "no address of it is known"
	}
	address := addresses[0]
	if failed, ok := errors.AsType[*swarm.DialError](err); ok && len(failed.DialErrors) > 0 {
		address, err = failed.DialErrors[0].Address, failed.DialErrors[0].Cause
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Sprintf("nothing listens at %v, so it has stopped or moved", address)
	case errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EHOSTUNREACH):
		return fmt.Sprintf("there is no route to %v", address)
	case errors.Is(err, context.DeadlineExceeded), os.IsTimeout(err):
		return fmt.Sprintf("%v does not answer", address)
	}
	return fmt.Sprintf("at %v: %v", address, err)
}

// noteDial keeps the most telling reason why dials fail, and warns of a refusal once.
func (h *Host) noteDial(err error) {
	h.mutex.Lock()
	wasRefused, isRefused := errors.Is(h.problem, ErrRefused), errors.Is(err, ErrRefused)
	if err == nil || !wasRefused {
		h.problem = err
	}
	alone := len(h.links) == 0
	h.mutex.Unlock()
	if isRefused && !wasRefused && alone {
		h.warn(err)
	}
}

// Problem says why the host has no peer, or returns nil if it has one or knows of none.
func (h *Host) Problem() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.links) > 0 {
		return nil
	}
	if h.meter.offline.Load() {
		return errOffline
	}
	return h.problem
}
