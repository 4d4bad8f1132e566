package simnet

import (
	"crypto/ed25519"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// machine is one place in the mesh, and the driver of the node that runs there.
type machine struct {
	w     *world
	index int
	name  string  // as scenarios call it
	speed float64 // divides the time that attempts take

	// These change when the machine is replaced.
	generation int
	agent      string
	private    ed25519.PrivateKey
	key        crdt.Key
	disk       *disk
	backup     *disk

	skew  time.Duration
	rogue bool // a script has taken the place of its node
	// absent keeps the node from starting with the others.
	absent bool

	process
	links   []*link
	traffic Traffic
	plans   map[string]*plan // by lane
}

// process is what a crash loses.
type process struct {
	node    *node.Node // nil while none is running
	config  node.Config
	jobs    []*job
	belief  belief
	wake    crdt.Time // the tick that the node has asked for
	alarm   int       // counts such requests, to tell the stale ones
	asleep  bool
	paused  bool
	leaving bool
	missed  []node.Event // while asleep
	// doomed makes the process crash around its next write.
	doomed bool
	// afterExit runs once the process has ended.
	afterExit func()
}

func newMachine(w *world, index int, speed float64) *machine {
	m := &machine{w: w, index: index, name: nodeName(index), speed: speed, plans: map[string]*plan{}}
	m.renew()
	return m
}

// renew gives the machine a new identity and an empty disk.
func (m *machine) renew() {
	m.generation++
	seed := crdt.Sum(fmt.Appendf(nil, "%d/%d/%d", m.w.seed, m.index, m.generation))
	m.private = ed25519.NewKeyFromSeed(seed[:])
	m.key = crdt.Key(m.private[ed25519.SeedSize:])
	m.agent = m.name + "-" + m.key.Short()[:4]
	m.disk, m.backup = newDisk(), nil
}

// clock returns the time as this machine tells it.
func (m *machine) clock() crdt.Time { return genesis.Add(m.w.now + m.skew) }

// online reports whether the machine can send and receive.
func (m *machine) online() bool { return m.rogue || m.node != nil && !m.asleep }

// start runs a node, unless one is running.
func (m *machine) start() {
	if m.node != nil || m.rogue {
		return
	}
	w, s := m.w, m.w.scenario
	m.config = node.Config{
		Signer: crdt.NewSigner(m.private, crdt.Incarnation(w.dice.Uint32())),
		Agent:  m.agent, Toolchain: "leanprover/lean4:v4.33.0", Platform: "simnet",
		Shards: s.Shards, Lane: s.Profile.Lane, Workers: s.Workers,
		Quota: w.quota, Seed: w.dice.Uint64(),
	}
	switch s.Policy {
	case Rank:
		m.config.Shards = 1 // so that no goal goes first for being in the agent's shard
	case Mesh:
		m.config.Mesh, m.config.Joining = node.Private, m.index > 0 || w.now > 0
	}
	for _, f := range w.features {
		if f.configure != nil {
			f.configure(w, m, &m.config)
		}
	}
	m.node = node.New(m.config, m.disk.snapshot())
	var events []node.Event
	for _, f := range w.features {
		if f.boot != nil {
			events = append(events, f.boot(w, m)...)
		}
	}
	m.step(events...)
	w.network.redial(m, time.Second)
}

// later runs do after a delay, unless the node's process has ended by then.
func (m *machine) later(delay time.Duration, do func()) {
	running := m.node
	m.w.after(delay, func() {
		if m.node == running {
			do()
		}
	})
}

// after gives the node events later.
func (m *machine) after(delay time.Duration, events ...node.Event) {
	m.later(delay, func() { m.step(events...) })
}

// step gives the node events now, or on waking, and carries out its effects.
func (m *machine) step(events ...node.Event) {
	w := m.w
	if m.node == nil {
		return
	} else if m.asleep {
		m.missed = append(m.missed, events...)
		return
	}
	effects := m.node.Step(m.clock(), events...)
	w.fold(m, &effects)
	if m.doomed && !effects.Write.Empty() {
		if w.chance(0.5) {
			m.disk.apply(effects.Write)
		}
		m.crash()
		return
	}
	m.disk.apply(effects.Write)
	for _, notice := range effects.Notices {
		if w.log != nil {
			w.tell(m.name, "%s", m.describe(notice))
		}
	}
	for i := range w.features {
		if stepped := w.features[i].stepped; stepped != nil {
			stepped(w, m, events, &effects)
		}
	}
	for _, record := range effects.Publish {
		w.network.publish(m, record.Bytes())
	}
	for _, letter := range effects.Send {
		w.network.send(m, letter)
	}
	for _, id := range effects.Cancel {
		m.cancel(id)
	}
	for _, order := range effects.Start {
		m.launch(order)
	}
	if effects.Done {
		m.exit(0)
	} else if effects.Wake != m.wake {
		m.setAlarm(effects.Wake)
	}
}

func (m *machine) describe(notice node.Notice) string {
	text := strings.TrimSpace(string(notice.Event) + " " + string(notice.Goal))
	if notice.Agent != m.agent {
		text += " (" + notice.Agent + ")"
	}
	if m.w.scenario.isModel(notice.Lane) {
		text += " by " + notice.Lane
	}
	if notice.Detail != "" {
		text += ": " + notice.Detail
	}
	return text
}

func (m *machine) setAlarm(wake crdt.Time) {
	m.wake = wake
	m.alarm++
	if wake == 0 {
		return
	}
	alarm := m.alarm
	m.later(max(0, wake.Sub(m.clock())), func() {
		if m.alarm == alarm {
			m.wake = 0
			m.step(node.Tick{})
		}
	})
}

// crash ends the process at once. Its peers find out when their connections time out.
func (m *machine) crash() { m.exit(idleTimeout) }

func (m *machine) exit(unnoticedFor time.Duration) {
	if m.node == nil {
		return
	}
	for _, j := range m.jobs {
		j.abandon(Interrupted)
	}
	m.w.network.hangUp(m, unnoticedFor)
	next := m.afterExit
	m.process = process{}
	m.w.tell(m.name, "is down")
	for _, f := range m.w.features {
		if f.stopped != nil {
			f.stopped(m.w, m)
		}
	}
	if next != nil {
		next()
	}
}

// stop asks the node to leave.
func (m *machine) stop() {
	if m.node != nil && !m.leaving {
		m.leaving = true
		m.step(node.Stop{})
	}
}

// once runs do when no process is running, which may be now.
func (m *machine) once(do func()) {
	if m.node == nil {
		do()
	} else {
		m.afterExit = do
	}
}

// sleep freezes the machine, as closing a laptop does.
func (m *machine) sleep(span time.Duration) {
	if m.node == nil || m.asleep {
		return
	}
	m.asleep = true
	m.pace()
	m.w.network.review(m)
	m.later(span, m.rouse)
}

func (m *machine) rouse() {
	if !m.asleep {
		return
	}
	missed := m.missed
	m.asleep, m.missed = false, nil
	m.pace()
	m.step(append(missed, node.Tick{})...)
	m.w.network.review(m)
}

// setPaused does what a donor's cap does.
func (m *machine) setPaused(paused bool) {
	if m.node == nil || m.paused == paused {
		return
	}
	m.paused = paused
	m.pace()
	if paused {
		m.step(node.Limited{Reasons: []string{"paused"}})
	} else {
		m.step(node.Limited{Workers: m.config.Workers})
	}
}
