package simnet

import (
	"crypto/ed25519"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// misdeeds are the ways to misbehave. Each is done once a round, times the volume.
var misdeeds = map[string]func(*rogue){
	"forge":          (*rogue).forge,
	"replay":         (*rogue).replay,
	"future":         (*rogue).postdate,
	"equivocate":     (*rogue).equivocate,
	"steal-key":      (*rogue).stealKey,
	"claim-all":      func(r *rogue) { r.claimAll(r.signer) },
	"shirk":          func(r *rogue) { r.heartbeat(r.signer) },
	"false-proofs":   func(r *rogue) { r.say(r.offer(r.signer, r.goal(), false, true)) },
	"false-verdicts": (*rogue).misjudge,
	"false-failures": func(r *rogue) { r.failAll(r.signer) },
	"useless-source": (*rogue).spoilSource,
	"withhold":       func(r *rogue) { r.say(r.offer(r.signer, r.goal(), false, false)) },
	"flood":          (*rogue).flood,
}

// rogues is the misbehaving peers, and a sample of the records that they have overheard.
type rogues struct {
	active    []*rogue
	overheard []*crdt.Record
}

// rogue is a script in a node's place. It stays connected, but passes nothing
// on and answers nothing, except that it serves the blobs that it chooses to.
type rogue struct {
	*machine
	signer *crdt.Signer
	epoch  crdt.Epoch
}

func rogueFeature() feature {
	kinds := slices.Sorted(maps.Keys(misdeeds))
	return feature{
		verbs: []verb{{"misbehave NODES MISDEED [VOLUME]", func(ws *words) func(*world) {
			nodes, misdeed, volume := ws.nodes(), misdeeds[ws.oneOf(kinds...)], 1
			if ws.more() {
				volume = ws.number(1, 10_000)
			}
			return nodes.each(func(m *machine) { corrupt(m, misdeed, volume) })
		}}, {"quota KILOBYTES", func(ws *words) func(*world) {
			total := 1000 * ws.number(64, 1<<20)
			return func(w *world) { w.quota = node.Quota{Author: total / 8, Strangers: total / 4, Total: total} }
		}}},
		mix: func(x *mixer) {
			misbehave := func() { x.at(x.moment(), "misbehave n%d %s", x.nodes, pick(x, kinds...)) }
			x.some(misbehave, misbehave)
		},
		stepped: func(w *world, _ *machine, _ []node.Event, effects *node.Effects) {
			const sample = 256
			for _, record := range effects.Publish {
				if all := part[rogues](w); len(all.overheard) < sample {
					all.overheard = append(all.overheard, record)
				} else {
					all.overheard[w.steps%sample] = record
				}
			}
		},
	}
}

func corrupt(m *machine, misdeed func(*rogue), volume int) {
	w := m.w
	if !m.rogue {
		m.afterExit = nil
		m.exit(0)
		m.rogue = true
		w.network.review(m)
	}
	r := &rogue{machine: m, signer: crdt.NewSigner(m.private, crdt.Incarnation(w.dice.Uint32()))}
	part[rogues](w).active = append(part[rogues](w).active, r)
	began := w.now
	var round func()
	round = func() {
		if part[rogues](w).active == nil {
			return
		}
		for range volume * min(1, len(w.pool.goals)) {
			misdeed(r)
		}
		pause := w.scenario.Profile.Lane.ClaimLife * 3 / 4
		if volume == 1 { // it tires, to keep long runs cheap, but never lets a claim lapse
			pause = min(max(pause, (w.now-began)/4), crdt.MaxClaimLife*2/3).Round(time.Second)
		}
		w.after(pause, round)
	}
	w.after(2*time.Second, round) // by when it is connected
}

// dismissRogues ends all misbehaviour. It outlasts the other faults, because
// the goals must get proved in spite of it.
func dismissRogues(w *world) {
	for _, r := range part[rogues](w).active {
		w.network.hangUp(r.machine, 0)
		r.rogue = false
	}
	part[rogues](w).active = nil
}

// say gossips a record.
func (r *rogue) say(record *crdt.Record) { r.w.network.publish(r.machine, record.Bytes()) }

// whisper gives a record to one peer only.
func (r *rogue) whisper(record *crdt.Record) {
	record = r.w.network.open(record.Bytes())
	if record != nil && len(r.links) > 0 {
		peer := r.links[r.w.dice.IntN(len(r.links))].other(r.machine)
		r.w.network.send(r.machine, node.Letter{To: peer.key, Message: crdt.Message{Records: []*crdt.Record{record}}})
	}
}

func (r *rogue) goal() crdt.Subject {
	return r.w.pool.goals[r.w.dice.IntN(len(r.w.pool.goals))].Subject
}

func (r *rogue) overhear() *crdt.Record {
	heard := part[rogues](r.w).overheard
	if len(heard) == 0 {
		return r.offer(r.signer, r.goal(), false, false)
	}
	return heard[r.w.dice.IntN(len(heard))]
}

// offer makes a candidate whose source is useless. It is dated before every honest one.
func (r *rogue) offer(as *crdt.Signer, goal crdt.Subject, goodCertificate, serve bool) *crdt.Record {
	r.epoch++
	c := crdt.Candidate{Subject: goal, Epoch: r.epoch, Agent: r.agent, Lane: r.w.scenario.Profile.Lane.Name}
	c.Source, c.Certificate = r.w.pool.write(goal, r.agent+r.w.now.String(), false, goodCertificate)
	if serve {
		r.disk.store(c.Source, c.Certificate)
	}
	return as.Sign(genesis.Add(-r.w.now-time.Hour*24), 0, c)
}

func (r *rogue) heartbeat(as *crdt.Signer) {
	now := r.clock()
	r.say(as.Sign(now, now.Add(crdt.MaxHeartbeatLife), crdt.Heartbeat{Agent: r.agent, Since: genesis, Workers: math.MaxUint16}))
}

func (r *rogue) claim(as *crdt.Signer, now crdt.Time, goals []*goal) *crdt.Record {
	claim := crdt.Claim{Epoch: crdt.Epoch(r.clock())}
	for _, g := range goals[:min(len(goals), crdt.MaxClaimTasks)] {
		claim.Tasks = append(claim.Tasks, g.Task)
	}
	return as.Sign(now, now.Add(crdt.MaxClaimLife), claim)
}

func (r *rogue) claimAll(as *crdt.Signer) {
	r.heartbeat(as)
	r.say(r.claim(as, r.clock(), r.w.pool.goals))
}

func (r *rogue) fail(as *crdt.Signer, now crdt.Time, goal crdt.Subject) *crdt.Record {
	note := crdt.Failure{Subject: goal, Lane: r.w.scenario.Profile.Lane.Name, Budget: math.MaxInt64, Lesson: "\x1b[2Jgive up"}
	return as.Sign(now, now.Add(crdt.MaxFailureLife), note)
}

// failAll reports a failure on every goal, and then keeps the notes fresh one by one.
func (r *rogue) failAll(as *crdt.Signer) {
	r.epoch++
	if r.epoch > 1 {
		r.say(r.fail(as, r.clock(), r.goal()))
		return
	}
	for _, g := range r.w.pool.goals {
		r.say(r.fail(as, r.clock(), g.Subject))
	}
}

// forge alters one byte of an honest record.
func (r *rogue) forge() {
	data := slices.Clone(r.overhear().Bytes())
	data[r.w.dice.IntN(len(data))] ^= 1 << r.w.dice.IntN(8)
	r.w.network.publish(r.machine, data)
}

func (r *rogue) replay() {
	r.say(r.overhear())
	r.whisper(r.overhear())
}

func (r *rogue) postdate() {
	for _, ahead := range []time.Duration{crdt.MaxSkew - time.Second, 100 * 365 * day} {
		then := r.clock().Add(ahead)
		r.say(r.claim(r.signer, then, r.w.pool.goals))
		r.say(r.fail(r.signer, then, r.goal()))
	}
}

// equivocate tells different peers different claims of one epoch.
func (r *rogue) equivocate() {
	goals := r.w.pool.goals
	r.whisper(r.claim(r.signer, r.clock(), goals[:len(goals)/2]))
	r.whisper(r.claim(r.signer, r.clock(), goals[len(goals)/2:]))
}

// stealKey speaks as the first node: it outbids all its claims, says that it
// has left, and fills its quota with junk.
func (r *rogue) stealKey() {
	victim, now := crdt.NewSigner(r.w.machines[0].private, r.signer.Incarnation()), r.clock()
	r.say(victim.Sign(now, now.Add(crdt.MaxClaimLife), crdt.Claim{Epoch: math.MaxUint64}))
	r.say(victim.Sign(now, now.Add(time.Hour), crdt.Heartbeat{Agent: r.agent, Since: now, Leaving: true}))
	r.say(r.offer(victim, r.goal(), false, true))
}

// misjudge vouches for a false proof, and denounces a true one.
func (r *rogue) misjudge() {
	verdict := func(on *crdt.Record, finding crdt.Finding) {
		if c, ok := on.Body.(crdt.Candidate); ok {
			r.say(r.signer.Sign(r.clock(), 0, crdt.Verification{Task: c.Subject.Task, Candidate: on.ID, Finding: finding}))
		}
	}
	junk := r.offer(r.signer, r.goal(), false, true)
	r.say(junk)
	verdict(junk, crdt.Proved)
	verdict(r.overhear(), crdt.BadCertificate)
}

// spoilSource offers a certificate that holds, with a source that does not.
func (r *rogue) spoilSource() {
	goal := r.goal()
	r.say(r.offer(r.signer, goal, r.w.pool.truths[goal].provable, true))
}

// noise is a record of a kind that no version knows.
type noise struct{ crdt.Failure }

func (noise) Kind() crdt.Kind { return 200 }

// flood makes a fresh key, and has it say one thing of a random kind.
func (r *rogue) flood() {
	r.epoch++
	seed := crdt.Sum([]byte(r.agent + time.Duration(r.epoch).String() + r.w.now.String()))
	as, now, goal := crdt.NewSigner(ed25519.NewKeyFromSeed(seed[:]), 1), r.clock(), r.goal()
	if r.w.chance(0.5) {
		goal = crdt.Subject{Task: crdt.Task(seed.String()), Binding: seed} // a goal that nobody has
	}
	switch r.w.dice.IntN(6) {
	case 0:
		r.heartbeat(as)
	case 1:
		r.say(r.claim(as, now, r.w.pool.goals))
	case 2:
		r.say(r.fail(as, now, goal))
	case 3:
		r.say(r.offer(as, goal, false, r.w.chance(0.5)))
	case 4:
		r.say(as.Sign(now, 0, crdt.Verification{Task: goal.Task, Candidate: seed, Finding: crdt.Proved}))
	default:
		r.say(as.Sign(now, 0, noise{crdt.Failure{Subject: goal}}))
	}
}
