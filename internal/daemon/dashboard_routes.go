package daemon

import (
	"context"
	"errors"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

// routes returns the routes that the dashboard's token allows, which are far fewer than the control socket's.
func (s *dashboardService) routes() http.Handler {
	mux := http.NewServeMux()
	serve(mux, "overview", s.overview)
	serve(mux, "history", s.plots.series)
	serve(mux, "goals", browse(s.d, (*node.Node).Browse))
	serve(mux, "goal", s.goal)
	serve(mux, "graph", browse(s.d, (*node.Node).Graph))
	serve(mux, "peers", browse(s.d, func(n *node.Node, _ api.None) node.Roll { return n.Roll() }))
	serve(mux, "leases", browse(s.d, func(n *node.Node, _ api.None) node.Holdings { return n.Holdings() }))
	serve(mux, "credit", browse(s.d, func(n *node.Node, _ api.None) node.Credits { return n.Credits() }))
	serve(mux, "caps", s.caps)
	serve(mux, "adjust", s.adjust)
	serve(mux, "pause", s.pause)
	return mux
}

// serve adds a route that the page calls.
func serve[Request, Reply any](mux *http.ServeMux, name string, answer func(context.Context, Request) (Reply, error)) {
	api.Route[Request, Reply](name).Serve(mux, answer)
}

// browse returns a handler that only reads the node.
func browse[Request, Reply any](d *Daemon, read func(*node.Node, Request) Reply) func(context.Context, Request) (Reply, error) {
	return func(ctx context.Context, request Request) (Reply, error) {
		return askIfStarted(ctx, d, func(n *node.Node) Reply { return read(n, request) })
	}
}

// overview is the data that every view of the dashboard needs.
type overview struct {
	node.Glance
	Agent    string `json:"agent"`
	Project  string `json:"project"`
	Donor    bool   `json:"donor"` // the user has no files of their own to apply proofs to
	Starting bool   `json:"starting"`
	Applied  int    `json:"applied"` // goals that `apply` has filled, which Goals leaves out
	// Data is the data directory, if commands need to be told it.
	Data    string         `json:"data,omitempty"`
	Mesh    *MeshStatus    `json:"mesh"`
	Machine donor.Gauges   `json:"machine"`
	Recent  []journalEntry `json:"recent"`
	Usage
}

func (s *dashboardService) overview(ctx context.Context, _ api.None) (view overview, err error) {
	d := s.d
	view = overview{
		Agent: d.data.Agent, Project: filepath.Base(d.repo.Root),
		Machine: d.caps.enforcer.Gauges(), Recent: s.journal.recent(), Usage: d.caps.usage(),
	}
	if joined := d.repo.Joined; joined != nil {
		view.Project, view.Donor = strings.TrimSuffix(path.Base(joined.URL), ".git"), true
	}
	if d.options.Data != "" && !view.Donor {
		view.Data = d.data.Path
	}
	view.Glance, err = askIfStarted(ctx, d, (*node.Node).Glance)
	view.Starting = errors.Is(err, errStarting)
	if view.Starting {
		return view, nil
	}
	view.Mesh = d.mesh.status()
	if err == nil {
		view.Applied, err = s.countApplied(ctx)
	}
	return view, err
}

// longestStory is how many of a goal's events are shown, since any peer can add to them.
const longestStory = 200

// goalView is a goal's story, with the goals around it in the graph.
type goalView struct {
	Story
	Omitted int        `json:"omitted"` // events, the earliest
	Around  node.Group `json:"around"`
}

// goal returns a goal's view. Unlike `show`, it does not read the project again.
func (s *dashboardService) goal(ctx context.Context, task crdt.Task) (goalView, error) {
	view, err := askIfStarted(ctx, s.d, func(n *node.Node) goalView {
		told, _ := n.Story(task)
		return goalView{Story: Story{Story: told}, Around: n.Around(task)}
	})
	if err != nil {
		return goalView{}, err
	} else if view.ID == "" {
		return goalView{}, fault.Usagef("the project has no goal %q; its hole may have been filled, or its theorem renamed", task)
	}
	view.Omitted = max(len(view.Events)-longestStory, 0)
	view.Events = view.Events[view.Omitted:]
	view.Story, err = s.d.withTexts(view.Story.Story)
	return view, err
}

func (s *dashboardService) caps(context.Context, api.None) ([]donor.Setting, error) {
	return s.d.caps.enforcer.Settings(), nil
}

// capChange sets a cap. An empty value restores the configured one.
type capChange struct{ Name, Value string }

func (s *dashboardService) adjust(_ context.Context, change capChange) (api.None, error) {
	return api.None{}, s.d.caps.enforcer.Adjust(change.Name, change.Value)
}

// pauseChange pauses or resumes the node. A pause of zero minutes has no end.
type pauseChange struct {
	Paused  bool
	Minutes uint16
}

func (s *dashboardService) pause(_ context.Context, change pauseChange) (api.None, error) {
	pause := donor.Pause{Paused: change.Paused}
	if change.Paused && change.Minutes > 0 {
		pause.Until = time.Now().Add(time.Duration(change.Minutes) * time.Minute)
	}
	defer s.d.caps.enforcer.Refresh()
	return api.None{}, donor.SetPause(s.d.data.Path, pause)
}
