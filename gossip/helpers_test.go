package gossip

import (
	"crypto/ed25519"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ipfs/go-datastore"
	dssync "github.com/ipfs/go-datastore/sync"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

const (
	loopback = "/ip4/127.0.0.1/tcp/0"
	// patience only turns a hang into a failure.
	patience = time.Minute
)

// member is a host with a log of its events.
type member struct {
	*Host
	t      testing.TB
	config Config
	key    crdt.Key
	signer *crdt.Signer
	invite Invite // the one that it holds

	logMutex sync.Mutex
	log      []any // events and warnings
	grown    chan struct{}
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func configFor(key ed25519.PrivateKey, membership Membership) Config {
	return Config{
		Key: key, Membership: membership, Listen: []string{loopback},
		Memory: dssync.MutexWrap(datastore.NewMapDatastore()),
		Blob:   func(crdt.Hash) ([]byte, error) { return nil, errors.New("no such blob") },
	}
}

func start(t testing.TB, config Config, options ...func(*Config)) *member {
	t.Helper()
	for _, option := range options {
		option(&config)
	}
	host, err := Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, host.Close()) })
	m := &member{
		Host: host, t: t, config: config, key: KeyOf(config.Key),
		signer: crdt.NewSigner(config.Key, 1), grown: make(chan struct{}, 1),
	}
	go func() {
		for {
			var event any
			select {
			case event = <-host.Events():
			case event = <-host.Warnings():
			case <-host.alive.Done():
				return
			}
			m.logMutex.Lock()
			m.log = append(m.log, event)
			m.logMutex.Unlock()
			signal(m.grown)
		}
	}()
	return m
}

func dialOnly(config *Config) { config.Listen = nil }

func found(t testing.TB, options ...func(*Config)) *member {
	key := newKey()
	return hold(t, key, Found(key), options...)
}

func hold(t testing.TB, key ed25519.PrivateKey, invite Invite, options ...func(*Config)) *member {
	m := start(t, configFor(key, invite.Membership()), options...)
	m.invite = invite
	return m
}

func (m *member) newInvite() Invite {
	invite, err := ParseInvite(m.invite.Extend(m.config.Key, m.Addresses()).Encode())
	require.NoError(m.t, err)
	return invite
}

// admit starts a new member with a new invite, and waits until the two are connected.
func (m *member) admit(options ...func(*Config)) *member {
	guest := hold(m.t, newKey(), m.newInvite(), options...)
	meet(m, guest)
	return guest
}

// pair founds a mesh, and admits one guest with these options.
func pair(t testing.TB, options ...func(*Config)) (founder, guest *member) {
	founder = found(t)
	return founder, founder.admit(options...)
}

func meet(a, b *member) {
	await(a, func(up node.PeerUp) bool { return up.Peer == b.key })
	await(b, func(up node.PeerUp) bool { return up.Peer == a.key })
}

// await takes events of one type from the log, oldest first, until done is true of one.
func await[E any](m *member, done func(E) bool) E {
	m.t.Helper()
	deadline := time.After(patience)
	for {
		m.logMutex.Lock()
		for i := 0; i < len(m.log); {
			event, ok := m.log[i].(E)
			if !ok {
				i++
				continue
			}
			m.log = slices.Delete(m.log, i, i+1)
			if done(event) {
				m.logMutex.Unlock()
				return event
			}
		}
		m.logMutex.Unlock()
		select {
		case <-m.grown:
		case <-deadline:
			m.t.Fatalf("no such %T came; the last problem was %v", *new(E), m.Problem())
		}
	}
}

func first[E any](E) bool { return true }

// gets waits until the records have come, by gossip or in messages.
func (m *member) gets(records ...*crdt.Record) {
	m.t.Helper()
	missing := map[crdt.Hash]bool{}
	for _, record := range records {
		missing[record.ID] = true
	}
	await(m, func(event node.Event) bool {
		var got []*crdt.Record
		switch event := event.(type) {
		case node.Heard:
			got = event.Records
		case node.Received:
			got = event.Message.Records
		}
		for _, record := range got {
			delete(missing, record.ID)
		}
		return len(missing) == 0
	})
}

// eventually waits for a state that no event announces.
func eventually(t testing.TB, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, patience, 5*time.Millisecond)
}

func (m *member) awaitDrop(reason Drop) {
	m.t.Helper()
	eventually(m.t, func() bool { return m.Stats().Drops[reason] > 0 })
}

func (m *member) awaitTopic(peers int) {
	m.t.Helper()
	eventually(m.t, func() bool { return len(m.topic.ListPeers()) >= peers })
}

func (m *member) claims(count int) []*crdt.Record {
	records := make([]*crdt.Record, count)
	for i := range records {
		records[i] = m.signer.Sign(now(), now().Add(time.Minute), crdt.Claim{Epoch: crdt.Epoch(i), Tasks: []crdt.Task{"A:b"}})
	}
	return records
}

func (m *member) heartbeat() *crdt.Record {
	return m.signer.Sign(now(), now().Add(time.Minute), crdt.Heartbeat{Addresses: addressBytes(m.ownAddresses())})
}

// publish announces revocations as a founder's node would, and returns the records.
func (m *member) publish(revocations []crdt.Revocation, err error) (records []*crdt.Record) {
	require.NoError(m.t, err)
	for _, revocation := range revocations {
		records = append(records, m.signer.Sign(now(), 0, revocation))
	}
	m.Publish(records...)
	return records
}

func (m *member) requireRefused(reason refusal) {
	m.t.Helper()
	warning := await(m, first[error])
	require.ErrorIs(m.t, warning, ErrRefused)
	require.ErrorIs(m.t, warning, reason)
	require.Equal(m.t, warning, m.Problem())
}
