package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/api"
)

// The questions that any daemon answers.
const (
	StatusRoute api.Route[api.None, Status]           = "status"
	GoalsRoute  api.Route[node.Order, []node.Listing] = "goals"
	StoryRoute  api.Route[crdt.Task, Story]           = "story"
	proofsRoute api.Route[api.None, heldProofs]       = "proofs"
)

// Status is the node's status, with what only the daemon knows.
type Status struct {
	node.Status
	Running bool        `json:"running"`
	Project string      `json:"project"`
	Data    string      `json:"data"`
	Mesh    *MeshStatus `json:"mesh,omitempty"`
	Usage
}

// Story is a goal's story, with the text of its proofs.
type Story struct {
	node.Story
	Source string `json:"source,omitempty"` // of the leading proof
	// Refutation is the source of the proof that the goal is false, and Sketch that of its split.
	Refutation string `json:"refutation,omitempty"`
	Sketch     string `json:"sketch,omitempty"`
}

// Client returns a client of this daemon, which answers while it runs.
func (d *Daemon) Client() *api.Client { return api.Direct(d.routes) }

func (d *Daemon) serveQueries() {
	StatusRoute.Serve(d.routes, d.status)
	GoalsRoute.Serve(d.routes, d.goals)
	StoryRoute.Serve(d.routes, d.story)
	proofsRoute.Serve(d.routes, d.proofs)
	exportRoute.Serve(d.routes, d.exportables)
}

// askFresh is ask, after reading the project as it is now.
func askFresh[T any](ctx context.Context, d *Daemon, read func(*node.Node) T) (answer T, err error) {
	if err := d.caps.unlessPaused(ctx, d.rescan); err != nil && !errors.Is(err, errPaused) {
		return answer, err
	}
	return ask(ctx, d, read)
}

// awaitJudge returns once the node has read the project and, if it is visiting,
// has checked again whatever the user's edits made it doubt. A running node may
// never be without checks, so it is taken as it stands.
func (d *Daemon) awaitJudge(ctx context.Context) error {
	const interval = 20 * time.Millisecond
	status, err := askFresh(ctx, d, (*node.Node).Status)
	for err == nil && d.visiting && status.Checks > 0 {
		time.Sleep(interval)
		status, err = ask(ctx, d, (*node.Node).Status)
	}
	return err
}

func (d *Daemon) status(ctx context.Context, _ api.None) (status Status, err error) {
	status = Status{Running: !d.visiting, Project: d.project.dir, Data: d.home.dir, Mesh: d.mesh.status()}
	if d.visiting {
		status.Status, err = askFresh(ctx, d, (*node.Node).Status)
		status.Reasons = []string{"the node is not running; start it with `qedmesh run`"}
		return status, errors.Join(err, d.caps.notePause(&status.Status))
	}
	status.Status, err = ask(ctx, d, (*node.Node).Status)
	status.Usage = d.caps.usage()
	return status, err
}

func (d *Daemon) goals(ctx context.Context, order node.Order) ([]node.Listing, error) {
	return askFresh(ctx, d, func(n *node.Node) []node.Listing { return n.GoalsIn(order) })
}

func (d *Daemon) story(ctx context.Context, task crdt.Task) (Story, error) {
	// Looking at every file of a pool this large takes longer than a person should wait for one goal.
	const largePool = 5000
	var known, large bool
	read := func(n *node.Node) (told node.Story) {
		told, known = n.Story(task)
		large = n.Size() > largePool
		return told
	}
	told, err := ask(ctx, d, read)
	if err == nil && (d.visiting || !known || !large) {
		told, err = askFresh(ctx, d, read)
	}
	if err == nil && !known {
		var goals []node.Listing
		if goals, err = ask(ctx, d, (*node.Node).Goals); err == nil {
			task, err = goalCalled(string(task), goals)
		}
		if err == nil {
			told, err = ask(ctx, d, read)
		}
	}
	if err != nil {
		return Story{}, err
	}
	return d.withTexts(told)
}

// withTexts adds to a story the sources that it names.
func (d *Daemon) withTexts(told node.Story) (story Story, err error) {
	text := func(hash crdt.Hash) string {
		if hash == (crdt.Hash{}) || err != nil {
			return ""
		}
		var blob []byte
		blob, err = d.store.Blob(hash)
		return string(blob)
	}
	story = Story{Story: told, Refutation: text(told.Refutation), Sketch: text(told.Sketch)}
	for _, proof := range told.Proofs {
		if proof.Leads {
			story.Source = text(proof.Source)
		}
	}
	return story, err
}
