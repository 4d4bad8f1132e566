package daemon

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
	anchorservice "github.com/qedmesh/qedmesh/node/anchor/service"
	ledgerstore "github.com/qedmesh/qedmesh/node/anchor/store"
	"github.com/qedmesh/qedmesh/node/fault"
)

// ledgerFolder holds the ledger in the data directory, unless that is on etcd.
const ledgerFolder = "ledger"

// NoticeServing says that an anchor has loaded its ledger.
const NoticeServing node.NoticeKind = "serving"

// AnchorOptions are the user's choices about anchors.
type AnchorOptions struct {
	// Trust holds the keys of anchors that neither an invite nor the repository names.
	Trust []string

	// Serve makes this node an anchor. The rest applies only then.
	Serve bool
	Store string
	PolicyFlags
	// Forget drops the flags of the last run.
	Forget bool
}

func parseKeys(flag string, texts []string) ([]crdt.Key, error) {
	keys := make([]crdt.Key, len(texts))
	for i, text := range texts {
		if err := keys[i].UnmarshalText([]byte(text)); err != nil {
			return nil, fault.Usagef("%s: %w; `qedmesh lease key` prints a node's", flag, err)
		}
	}
	return keys, nil
}

// amend adds the options to a policy.
func (o AnchorOptions) amend(policy anchor.Policy) (*anchor.Rules, error) {
	claimers, err := parseKeys("--claimer", o.Claimers)
	if err != nil {
		return nil, err
	}
	admins, err := parseKeys("--admin", o.Admins)
	if err != nil {
		return nil, err
	}
	policy.Strict = append(policy.Strict, o.Strict...)
	policy.Claimers, policy.Admins = append(policy.Claimers, claimers...), append(policy.Admins, admins...)
	if o.Attempts != 0 {
		policy.Attempts = o.Attempts
	}
	aliases, competitions := map[crdt.Task]crdt.Task{}, map[crdt.Task]int{}
	maps.Copy(aliases, policy.Aliases)
	maps.Copy(competitions, policy.Competitions)
	for _, text := range o.Aliases {
		name, goal, found := strings.Cut(text, "=")
		if !found {
			return nil, fault.Usagef("--alias takes NAME=GOAL, and not %q", text)
		}
		aliases[crdt.Task(name)] = crdt.Task(goal)
	}
	for _, text := range o.Competitions {
		goal, digits, found := strings.Cut(text, "=")
		if competitions[crdt.Task(goal)] = 2; found {
			if competitions[crdt.Task(goal)], err = strconv.Atoi(digits); err != nil {
				return nil, fault.Usagef("--competition takes GOAL or GOAL=3, and not %q", text)
			}
		}
	}
	policy.Aliases, policy.Competitions = aliases, competitions
	rules, err := policy.Compile()
	if err != nil {
		return nil, fault.Usagef("the anchor's flags: %w", err)
	}
	return rules, nil
}

// ownLedger is the ledger of a node that is an anchor.
type ownLedger struct {
	*anchorservice.Service
	d *Daemon
	// informed is closed after the node's first step. Until then the ledger has
	// not seen the saved records, which may show that its store is out of date.
	informed  chan struct{}
	inform    func()
	failure   error
	unmatched unmatched // until the pool has been read
}

func (d *Daemon) openLedgerStore() (ledgerstore.Store, error) {
	return ledgerstore.Open(d.options.Anchor.Store, filepath.Join(d.home.dir, ledgerFolder), d.mesh.id)
}

func (d *Daemon) openLedger(ctx context.Context, signer *crdt.Signer, rules *anchor.Rules) (*ownLedger, error) {
	kept, err := d.openLedgerStore()
	if err != nil {
		return nil, err
	}
	d.onClose(kept.Close)
	ledger := &ownLedger{d: d, informed: make(chan struct{}), unmatched: newUnmatched(rules.Strict)}
	d.onClose(limitMemory())
	ledger.inform = sync.OnceFunc(func() { close(ledger.informed) })
	ledger.Service, err = anchorservice.Open(ctx, anchorservice.Config{
		Key: signer.Key(), Incarnation: signer.Incarnation(), Store: kept, Rules: rules,
		Publish: func(announcements []anchor.Announcement) { d.post(node.Announced(announcements)) },
		Warn:    d.warn,
	})
	if err != nil {
		return nil, err
	}
	d.onClose(func() error { return ledger.failure })
	if host := d.mesh.host; host != nil {
		host.Handle(anchorservice.Protocol, func(from crdt.Key, stream network.Stream) { ledger.Serve(from, stream) })
	}
	return ledger, nil
}

func (l *ownLedger) feed(effects node.LeaseEffects) {
	if len(effects.Heard) > 0 {
		l.Hear(effects.Heard)
	}
	if effects.Goals != nil {
		l.SetGoals(effects.Goals, effects.PoolRead)
		if l.unmatched.strike(effects.Goals); effects.PoolRead {
			for _, pattern := range slices.Sorted(maps.Keys(l.unmatched)) {
				l.d.warn("no goal matches the strict pattern " + strconv.Quote(pattern) + "; `qedmesh goals` lists their ids")
			}
			l.unmatched = nil
		}
	}
	l.inform()
}

// serve runs the ledger. If that fails, the node leaves in good order, so that
// a rival anchor hears its last word, and Close returns the cause.
func (l *ownLedger) serve(ctx context.Context) {
	select {
	case <-l.informed:
	case <-ctx.Done():
	}
	detail := "leases, under the key " + l.d.key().String()
	if l.d.mesh.host == nil {
		detail += "; no other node can reach it without --listen"
	}
	l.d.report(node.Notice{Event: NoticeServing, Agent: l.d.home.agent, Detail: detail})
	if l.failure = l.Run(ctx); l.failure != nil {
		l.d.post(node.Stop{})
	}
}

// ownKeys returns the keys that this data directory has served under, oldest first.
func (d *Daemon) ownKeys() ([]crdt.Key, error) {
	saved, err := readAnchorFile(d.home.dir)
	if err == nil && !saved.Served && d.options.Anchor.Serve {
		saved.Served = true
		err = writeAnchorFile(d.home.dir, saved)
	}
	if err != nil || !saved.Served {
		return nil, err
	}
	return append(slices.Clip(saved.Retired), d.key()), nil
}
