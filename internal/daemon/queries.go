package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
)

// The questions that any daemon answers.
const (
	StatusRoute api.Route[api.None, Status]           = "status"
	GoalsRoute  api.Route[node.Order, []node.Listing] = "goals"
	StoryRoute  api.Route[Target, Story]              = "story"
	// ProgressRoute is StatusRoute without a look at the files, for a display that asks many times a second.
	ProgressRoute api.Route[api.None, Status] = "progress"
)

// Story is a goal's story, with the text of its proofs.
type Story struct {
	node.Story
	Source string `json:"source,omitempty"` // of the leading proof
	// Refutation is the source of the proof that the goal is false, and Sketch that of its split.
	Refutation string `json:"refutation,omitempty"`
	Sketch     string `json:"sketch,omitempty"`
	Reduction  string `json:"reduction,omitempty"` // the source of a reduced goal's proof
	Failure           // of the latest search on this node, if the goal is open
}

// Client returns a client of this daemon, which answers while it runs.
func (d *Daemon) Client() *api.Client { return api.Direct(d.routes) }

// serveQueries adds the routes that every daemon answers in the same way.
func (d *Daemon) serveQueries() {
	GoalsRoute.Serve(d.routes, d.goals)
	ProofsRoute.Serve(d.routes, d.proofs)
	ForgetRoute.Serve(d.routes, d.forget)
}

// serveProofs adds the routes that must show no outdated proof. A story is read again after a scan if
// it may be stale, and an export first calls prepare.
func (d *Daemon) serveProofs(stale func(node.Story) bool, prepare func(context.Context) error) {
	StoryRoute.Serve(d.routes, func(ctx context.Context, target Target) (Story, error) { return d.story(ctx, target, stale) })
	ExportRoute.Serve(d.routes, func(ctx context.Context, globs []string) ([]SignedProof, error) { return d.export(ctx, globs, prepare) })
}

// askFresh is ask, after refresh.
func askFresh[T any](ctx context.Context, d *Daemon, read func(*node.Node) T) (answer T, err error) {
	if err := d.refresh(ctx); err != nil {
		return answer, err
	}
	return ask(ctx, d, read)
}

// refresh reads the project as it is now. While the node is paused, it only tells the node which files have changed.
func (d *Daemon) refresh(ctx context.Context) error {
	err := d.caps.unlessPaused(ctx, d.rescan)
	if errors.Is(err, errPaused) {
		d.noteOutdated()
		return nil
	}
	return err
}

func (d *Daemon) goals(ctx context.Context, order node.Order) ([]node.Listing, error) {
	goals, err := askFresh(ctx, d, func(n *node.Node) []node.Listing { return n.GoalsIn(order) })
	if err != nil || len(goals) > 0 {
		return goals, err
	}
	problems, err := ask(ctx, d, (*node.Node).Problems)
	return goals, cmp.Or(err, noGoalsError(problems))
}

func (d *Daemon) story(ctx context.Context, target Target, stale func(node.Story) bool) (Story, error) {
	task := crdt.Task(target.Goal)
	var known bool
	read := func(n *node.Node) (told node.Story) {
		told, known = n.Story(task)
		return told
	}
	told, err := ask(ctx, d, read)
	if err == nil && (!known || stale(told)) {
		told, err = askFresh(ctx, d, read)
	}
	if err == nil && !known {
		task, err = d.resolve(ctx, target)
		if err == nil {
			told, err = ask(ctx, d, read)
		}
	}
	if err == nil && !known {
		err = fault.Refusedf("%s is in your files, but not among the node's goals, which may be upstream's; `qedmesh prove` works on it", task)
	}
	if err != nil {
		return Story{}, err
	}
	story, err := d.withTexts(told)
	if !errors.Is(err, store.ErrNoBlob) {
		return story, err
	}
	if err := d.verifyStore(ctx); err != nil { // the store has been damaged since the start
		return story, err
	}
	told, askErr := ask(ctx, d, read)
	story, err = d.withTexts(told)
	return story, cmp.Or(askErr, err)
}

// quickChecker is a project that can tell that a few goals are unchanged faster than it can scan.
type quickChecker interface{ Unchanged(...crdt.Task) bool }

// mayHaveChanged reports whether a scan might change a known goal's story.
func (d *Daemon) mayHaveChanged(told node.Story) bool {
	if d.follow.project != nil { // upstream's checkout moves only in a scan
		return false
	}
	checker, quick := d.project.(quickChecker)
	return !quick || told.Parent != "" || !checker.Unchanged(append(slices.Clone(told.Needs), told.ID)...)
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
	story = Story{Story: told, Refutation: text(told.Refutation), Sketch: text(told.Sketch), Reduction: text(told.Reduction)}
	if told.State == node.Open || told.State == node.Claimed {
		story.Failure, _ = d.failures.Load(crdt.Subject{Task: told.ID, Binding: told.Binding})
	}
	for _, proof := range told.Proofs {
		if proof.Leads {
			story.Source = prooftext.Unmarked(text(proof.Source))
		}
	}
	return story, err
}
