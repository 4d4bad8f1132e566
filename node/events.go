package node

import (
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/checks"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/submit"
	"github.com/qedmesh/qedmesh/node/trust"
)

// Event is something that happened to a node. Its apply method hands it to the parts that it concerns.
type Event interface {
	apply(n *Node)
}

// Tick says that the time asked for in Effects.Wake has come.
type Tick struct{}

func (Tick) apply(*Node) {}

// FileRead replaces the goals of one file.
type FileRead File

func (e FileRead) apply(n *Node) {
	n.submit.Reconsider()
	if e.Problem != "" {
		n.env.Warn(Problem{File: e.Path, Reason: e.Problem}.String())
	}
	found := make([]*goals.Goal, 0, len(e.Goals))
	for _, spec := range e.Goals {
		if spec.Task == "" || len(spec.Task) > crdt.MaxTaskBytes {
			n.env.Warn(e.Path + ": a goal's name is too long for a record, so it is passed over; shorten it")
			continue
		}
		g := n.learn(nil, spec)
		if needs := e.Needs[g.Task]; !slices.Equal(needs, g.Needs) {
			g.Needs = needs
			n.goals.MarkStale(g)
		}
		found = append(found, g)
	}
	for _, g := range n.goals.SetFile(e.Path, e.Problem, found) {
		n.forget(g, "the hole is gone")
	}
}

// ProjectRead says that every file has been read at least once, or, when Stale,
// that the project is being read again after a change.
type ProjectRead struct{ Stale bool }

func (e ProjectRead) apply(n *Node) {
	n.goals.Read = false
	if !e.Stale {
		n.goals.EndReading()
		n.screenRecords()
	}
}

// FilesOutdated names all the files whose goals were read before an edit to them or
// to their imports. Until such a file has been read again, nothing shows as proved in it.
type FilesOutdated struct {
	Paths   []string
	Applied []crdt.Task // the goals whose proofs qedmesh has written into their files
}

func (e FilesOutdated) apply(n *Node) { n.goals.SetOutdated(e.Paths, e.Applied) }

// IgnoredFiles says which files git ignores, after that has changed.
type IgnoredFiles struct{ Has func(path string) bool }

func (e IgnoredFiles) apply(n *Node) {
	for _, path := range slices.Sorted(maps.Keys(n.goals.ByFile)) {
		for _, g := range n.goals.ByFile[path] {
			if changed := g.Spec; !g.Gone && g.Ignored != e.Has(path) {
				changed.Ignored = !g.Ignored
				n.learn(nil, changed)
			}
		}
	}
	n.screenRecords()
}

func (n *Node) screenRecords() {
	shared := n.store.Screen()
	if shared {
		n.links.SyncNow()
	}
}

// GoalsMerged says that upstream's main now proves these tasks.
type GoalsMerged struct{ Tasks []crdt.Task }

func (e GoalsMerged) apply(n *Node) {
	for _, task := range e.Tasks {
		if g := n.goals.ByTask[task]; g != nil {
			n.forget(g, "upstream merged a proof")
			n.goals.Notify(NoticeMerged, task, "", "")
		}
		n.goals.Merged[task] = true
	}
}

// Attempted ends an Attempt job. Any proof's blobs are already on disk. attempts.go applies it.
type Attempted struct {
	Job     JobID
	Outcome AttemptOutcome
	// Result's Lesson also says what broke, after an Outage.
	Result
	SourceHash, CertificateHash crdt.Hash
	// Fault, with an Outage, says that the lane is at fault, which then rests for
	// at least RetryAfter. Without one it is the goal that rests.
	Fault      route.Fault
	RetryAfter time.Duration
}

// Assembled ends an Assemble job, likewise.
type Assembled Attempted

// Fetched ends a Fetch job. If OK, both blobs are on disk.
type Fetched struct {
	Job   JobID
	OK    bool
	Bytes int // of the two together
}

func (e Fetched) apply(n *Node) { n.checks.Fetched(e.Job, e.OK, e.Bytes) }

// Checked ends a Judge or a Place job.
type Checked checks.Answer

func (e Checked) apply(n *Node) { n.checks.Checked(checks.Answer(e)) }

// PeerUp says that a member of the mesh is now connected.
type PeerUp struct {
	Peer crdt.Key
	// Resumed says that we have moved to another connection, of which the peer may know nothing.
	Resumed bool
}

func (e PeerUp) apply(n *Node) { n.links.Connect(e.Peer, e.Resumed, n.heartbeat()) }

// PeerDown says that the last connection to a peer has closed.
type PeerDown struct{ Peer crdt.Key }

func (e PeerDown) apply(n *Node) { n.links.Disconnect(e.Peer) }

// Reachable gives the multiaddrs at which peers can dial this node, best first.
type Reachable struct{ Addresses [][]byte }

func (e Reachable) apply(n *Node) { n.roster.SetAddresses(e.Addresses) }

// Receiving says that a long message from a peer is still arriving. It is repeated while bytes come.
type Receiving struct{ From crdt.Key }

func (e Receiving) apply(n *Node) { n.links.Receiving(e.From) }

// Received delivers a peer's message. Every record's signature has been checked.
type Received struct {
	From    crdt.Key
	Message crdt.Message
}

func (e Received) apply(n *Node) {
	news, refused := n.hear(e.Message.Records)
	n.links.Receive(e.From, e.Message, news, refused)
	if e.Message.Ping != 0 && n.links.Connected(e.From) {
		n.env.Send(e.From, crdt.Message{Records: n.claims.Current(), Pong: e.Message.Ping})
	}
}

// Heard delivers gossip. Every record's signature has been checked.
type Heard struct{ Records []*crdt.Record }

func (e Heard) apply(n *Node) { n.hear(e.Records) }

// hear takes in peers' records, and returns how many were new, and how many found no room.
func (n *Node) hear(heard []*crdt.Record) (news, refused int) {
	for _, record := range heard {
		if record.Expired(n.env.Now) || record.Time > n.env.Now.Add(crdt.MaxSkew) {
			continue
		}
		n.roster.WarnOfTwin(record)
		switch heartbeat, isHeartbeat := record.Body.(crdt.Heartbeat); {
		case isHeartbeat:
			n.roster.Hear(crdt.Entry[crdt.Heartbeat]{Record: record, Body: heartbeat}, n.store.Authors.Known(record.Author))
		case n.store.Outdated(record):
		case n.store.Get(record.ID) != nil:
			n.store.Share(n.store.Get(record.ID)) // the mesh has it already
		case n.store.MakeRoom(record, n.links.Connected):
			n.observe(record)
			n.store.Add(record)
			news++
		default:
			refused++
		}
	}
	return news, refused
}

// observe shows a new record to the parts that keep state of their own about records, before the store has it.
func (n *Node) observe(record *crdt.Record) {
	n.claims.Observe(record)
	n.leases.Observe(record)
}

// Signed has the node save and gossip a record that its driver has signed, as with a founder's key.
type Signed struct{ Record *crdt.Record }

func (e Signed) apply(n *Node) {
	if n.store.Shared.Get(e.Record.ID) == nil {
		n.observe(e.Record)
		n.store.Spread(e.Record)
	}
}

// Announce has the node sign and publish a record that the user asked for.
type Announce struct {
	Body    crdt.Body
	Expires crdt.Time
}

func (e Announce) apply(n *Node) { Signed{n.env.Signer.Sign(n.env.Now, e.Expires, e.Body)}.apply(n) }

// Forget drops the records of tasks that are no longer goals, as the user asked.
type Forget struct{ Tasks []crdt.Task }

func (e Forget) apply(n *Node) { n.store.Forget(e.Tasks) }

// StoreRepaired says that the store was rebuilt after damage while the node ran.
type StoreRepaired struct {
	Missing []crdt.Hash // those of the node's Blobs that it does not have
}

func (e StoreRepaired) apply(n *Node) { n.store.Rewrite(e.Missing) }

// Leasing is what a node is told of anchors. As an event it replaces the last.
type Leasing trust.Config

func (e Leasing) apply(n *Node) { n.anchors.Configure(trust.Config(e)) }

// Answered ends a call on the anchor. If none was reached, it is anchor.Unavailable.
type Answered struct {
	ID     anchor.RequestID
	Answer *anchor.Answer
}

func (e Answered) apply(n *Node) { n.leases.Answer(e.ID, e.Answer) }

// Announced has an anchor's node sign and publish what its ledger has committed.
type Announced []anchor.Announcement

func (e Announced) apply(n *Node) {
	for _, announcement := range e {
		expires := step.Never
		if announcement.Life > 0 {
			expires = n.env.Now.Add(announcement.Life)
		}
		if signed := n.leases.OwnReceipt(announcement.Body); signed != nil { // repeated requests must not pile them up
			n.env.Gossip(signed)
		} else {
			Announce{announcement.Body, expires}.apply(n)
		}
	}
}

// StartSubmitting lets the node open pull requests. It comes at most once.
type StartSubmitting submit.Config

func (e StartSubmitting) apply(n *Node) { n.submit.Start(submit.Config(e)) }

// SubmitNow has a node that submits look at the forge without waiting for its next poll.
type SubmitNow struct {
	Reductions bool // those that stand now are to go too
}

func (e SubmitNow) apply(n *Node) {
	if e.Reductions {
		n.submit.RequestReductions()
	}
	n.submit.Outbox.Hurry()
}

// ForgeAnswered ends the forge call that is out.
type ForgeAnswered outbox.Result

func (e ForgeAnswered) apply(n *Node) { n.submit.Answer(outbox.Result(e)) }

// Limited sets how many jobs the donor's caps now allow, and says why not more.
// With no workers the node is paused: running jobs are suspended by the driver,
// and after a while the node gives up its claims.
type Limited struct {
	Workers int
	Reasons []string
}

func (e Limited) apply(n *Node) {
	toggled := n.jobs.Limit(e.Workers, e.Reasons)
	if toggled {
		n.roster.BeatSoon()
	}
}

// WorkerBorrowed says that the driver is using Lean for a caller's request or a model's answer. Deep attempts make room for it.
type WorkerBorrowed struct{}

func (WorkerBorrowed) apply(n *Node) { n.jobs.Borrowed++ }

// WorkerReturned ends one WorkerBorrowed.
type WorkerReturned struct{}

func (WorkerReturned) apply(n *Node) { n.jobs.Borrowed-- }

// ToolchainChosen names the Lean that the node checks with from now on, when
// that is upstream's and not the working tree's.
type ToolchainChosen struct{ Version string }

func (e ToolchainChosen) apply(n *Node) { n.checks.Toolchain = e.Version }

// Stop asks the node to release its claims, hand off its proofs and finish.
type Stop struct{}

func (Stop) apply(n *Node) {
	if !n.jobs.Stopping {
		n.jobs.Stopping = true
		n.links.Stay() // so that the shorter wait starts afresh
		n.claims.AbandonAll()
		n.jobs.Cancel(n.jobs.Running...)
	}
}
