package daemon

import (
	"context"
	"crypto/ed25519"
	"errors"
	"slices"
	"time"

	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

// MeshOptions are the user's choices. With none, a node goes back to the mesh that it was in.
type MeshOptions struct {
	Listen []string // multiaddrs; outside any mesh, these found a private one
	Invite string   // joins a private mesh
	Open   bool     // joins the repository's open mesh
	Alone  bool     // stays out of any mesh for this run

	NoLAN, MapPorts bool

	// Ask puts a yes-or-no question to the user. It is nil if nobody is there.
	Ask func(context.Context, string) (bool, error)
}

// meshService is the state of JoinMesh or ReadMesh.
type meshService struct {
	d        *Daemon
	manifest *manifest.Manifest
	saved    datadir.Mesh
	// former stays on disk until a peer accepts the new invite, so that a bad one cannot cost a founder its mesh.
	former *datadir.Mesh
	// startOffline is for the donor's caps to set before open.
	startOffline bool
	reach        meshReach

	kind       node.MeshKind
	id         string
	invite     gossip.Invite      // in a private mesh
	founder    ed25519.PrivateKey // that mesh's founding key, if this node has it
	membership gossip.Membership
	anchors    []crdt.Key   // in the order in which to try them
	host       *gossip.Host // nil unless JoinMesh has put the node in a mesh
}

// JoinMesh chooses the node's mesh by the options and by what is saved, and connects it to its peers.
func JoinMesh(ctx context.Context, d *Daemon, config *node.Config) error {
	m := &d.mesh
	if err := m.load(d); err != nil {
		return err
	}
	if err := m.choose(ctx); err != nil {
		return err
	}
	if err := m.enter(ctx); err != nil {
		return err
	}
	if err := m.configure(config); err != nil {
		return err
	}
	if m.kind != node.Alone {
		if err := m.listen(); err != nil {
			return err
		}
		d.onClose(m.host.Close)
		d.onRun(m.run)
		d.onRun(d.stopIfReplaced)
		d.onEffects(m.perform)
		config.Joining = m.kind == node.OpenMesh || len(m.invite.Addresses) > 0 || len(m.host.Members()) > 0
		m.reach.expected = config.Joining
		for _, anchor := range m.anchorsIn(m.manifest) {
			m.host.AddSeed(anchor.Key, anchor.Addresses)
		}
	}
	return m.remember()
}

// ReadMesh puts the node in the mesh of its last run, and connects to no peer.
func ReadMesh(ctx context.Context, d *Daemon, config *node.Config) error {
	m := &d.mesh
	switch err := m.load(d); {
	case err != nil:
		return err
	case m.saved.WasOpen: // whatever the repository says now, nothing withheld may be released
		m.kind, m.id = node.OpenMesh, m.saved.Agreed
	case m.saved.Invite != "":
		if err := m.readInvite(); err != nil {
			return err
		}
		if err := m.filterOffline(ctx); err != nil {
			return err
		}
	}
	return m.configure(config)
}

func (m *meshService) load(d *Daemon) (err error) {
	m.d = d
	m.manifest, err = manifest.Read(d.repo.Root)
	if err == nil {
		m.saved, err = datadir.ReadMesh(d.data.Path)
	}
	return err
}

// configure tells the node which mesh it is in, and adds the routes for membership.
func (m *meshService) configure(config *node.Config) (err error) {
	d := m.d
	InviteRoute.Serve(d.routes, m.newInvite)
	RevokeRoute.Serve(d.routes, m.revokeInvite)
	RemoveRoute.Serve(d.routes, m.removeMember)
	config.Mesh, d.anchorDir.Mesh = m.kind, m.id
	if m.kind == node.Private {
		m.founder, err = d.anchorDir.FoundingKey(m.invite.Founder(), d.data.Key)
		if err != nil {
			return err
		}
		config.Trusted = append(config.Trusted, m.invite.Founder())
	}
	if m.kind != node.Alone {
		config.Names, err = gossip.Names(d.store.Namespace("peers"), m.membership)
	}
	return err
}

// anchorsIn returns a manifest's anchors. A node in a private mesh ignores those of the repository's open mesh.
func (m *meshService) anchorsIn(read *manifest.Manifest) []manifest.Anchor {
	if read.Mesh != "" && m.kind == node.Private {
		return nil
	}
	return read.Anchors
}

func (m *meshService) hostConfig() (gossip.Config, error) {
	d := m.d
	config := gossip.Config{Key: d.data.Key, Membership: m.membership, Founder: m.isFounder(), Memory: d.store.Namespace("peers"), Blob: d.store.Blob}
	if m.kind != node.Private {
		return config, nil
	}
	saved, err := d.stored()
	config.Stored = slices.Concat(saved.Records, saved.Withheld)
	return config, err
}

// listen starts the host. It prefers the ports of the last run, which invites and peers know.
func (m *meshService) listen() error {
	options := m.d.options.Mesh
	config, err := m.hostConfig()
	if err != nil {
		return err
	}
	config.LAN, config.MapPorts, config.Offline = !options.NoLAN, options.MapPorts, m.startOffline
	if len(options.Listen) > 0 && !slices.Equal(options.Listen, m.saved.Listen) {
		m.saved.Listen, m.saved.Bound = options.Listen, nil
	}
	config.Listen = texts(m.saved.Bound)
	if len(config.Listen) > 0 {
		m.host, err = gossip.Start(config)
		if fault.StatusOf(err) != fault.Misuse {
			return err
		}
	}
	config.Listen = m.saved.Listen
	if len(config.Listen) == 0 {
		config.Listen = m.membership.DefaultListen()
	}
	m.host, err = gossip.Start(config)
	return err
}

func texts(addresses []multiaddr.Multiaddr) (lines []string) {
	for _, address := range addresses {
		lines = append(lines, address.String())
	}
	return lines
}

func (m *meshService) run(ctx context.Context) error {
	d := m.d
	for timeout := time.After(reachTimeout); ; {
		select {
		case <-ctx.Done():
			return nil
		case event := <-m.host.Events():
			if up, ok := event.(node.PeerUp); ok {
				m.reach.note(up.Peer)
				if err := m.confirm(); err != nil {
					return err
				}
			}
			d.post(event)
		case <-timeout:
			m.warnIfUnreached()
		case warning := <-m.host.Warnings():
			if errors.Is(warning, gossip.ErrRefused) && len(m.reach.peers) == 0 && d.options.Mesh.Invite != "" {
				return fault.WithStatus(fault.No, warning)
			}
			d.warn(warning.Error())
		}
	}
}

func (m *meshService) perform(effects node.Effects) {
	m.host.Publish(effects.Publish...)
	for _, letter := range effects.Send {
		m.host.Send(letter.To, letter.Message)
	}
}

func (m *meshService) fetch(ctx context.Context, hash crdt.Hash, holders []crdt.Key) ([]byte, error) {
	if m.host == nil {
		return nil, errors.New("the node has no peers")
	}
	return m.host.Fetch(ctx, hash, holders)
}

// MeshStatus describes a node's mesh, and its connections there.
type MeshStatus struct {
	ID        string     `json:"id"`
	Open      bool       `json:"open"`
	Founder   bool       `json:"founder"` // this node is
	Addresses []string   `json:"addresses,omitempty"`
	Relayed   []crdt.Key `json:"relayed,omitempty"` // the peers that it reaches only through a relay
	Problem   string     `json:"problem,omitempty"` // why it has no peer
	gossip.Stats
}

// status returns the mesh's status, or nil if the node is in none.
func (m *meshService) status() *MeshStatus {
	if m.kind == node.Alone {
		return nil
	}
	status := &MeshStatus{ID: m.id, Open: m.kind == node.OpenMesh, Founder: m.isFounder()}
	if m.host != nil {
		status.Addresses, status.Relayed, status.Stats = texts(m.host.Addresses()), m.host.Relayed(), m.host.Stats()
		if problem := m.host.Problem(); problem != nil {
			status.Problem = problem.Error()
		}
	}
	return status
}

func (m *meshService) isFounder() bool { return m.founder != nil }

// reachTimeout is how long a node looks for its peers before it says that it has found none.
const reachTimeout = 15 * time.Second

// meshReach records which peers a run has reached. Only the mesh's goroutine touches it until the run is over.
type meshReach struct {
	expected bool // the node knows of other members
	peers    map[crdt.Key]bool
	warned   bool
}

func (r *meshReach) note(peer crdt.Key) {
	if r.peers == nil {
		r.peers = map[crdt.Key]bool{}
	}
	r.peers[peer] = true
}

// warnIfUnreached warns the user, once, if the node knows of peers and has reached none.
func (m *meshService) warnIfUnreached() {
	r := &m.reach
	if !r.expected || r.warned || len(r.peers) > 0 {
		return
	}
	r.warned = true
	text := "no peer was reached, so this node works alone"
	if cause := m.host.Problem(); cause != nil {
		text += ": " + cause.Error()
	}
	if m.kind == node.Private && !m.isFounder() {
		text += "; if the members have moved, ask one of them for a new invite"
	}
	m.d.warn(text)
}
