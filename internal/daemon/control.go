package daemon

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/node"
)

// briefStart is how long a start takes when there is nothing to fetch or compile.
const briefStart = 2 * time.Second

// controlService is the state of ServeSocket. The socket opens before the node exists,
// so that commands can report a start that takes minutes.
type controlService struct {
	d       *Daemon
	early   *http.ServeMux // the routes that need no node
	started chan struct{}
}

// ServeSocket answers other processes' commands on the control socket. It needs ObeyCaps.
func ServeSocket(ctx context.Context, d *Daemon, _ *node.Config) error {
	c := &d.control
	c.d, c.early, c.started = d, http.NewServeMux(), make(chan struct{})
	StatusRoute.Serve(d.routes, d.freshStatus)
	ProgressRoute.Serve(d.routes, d.status)
	// A running node may never be without checks, so an export does not wait for them.
	d.serveProofs(d.mayHaveChanged, func(ctx context.Context) error {
		if err := d.verifyStore(ctx); err != nil {
			return err
		}
		return d.refresh(ctx)
	})
	d.onRun(func(context.Context) error {
		close(c.started)
		return nil
	})
	StatusRoute.Serve(c.early, c.startingStatus)
	AllowanceRoute.Serve(c.early, d.caps.allowance)
	c.early.HandleFunc("/", c.serveOnceStarted)
	stop, err := api.Listen(ctx, d.data.Path, c)
	if err == nil {
		d.onClose(stop)
	}
	return err
}

// GiveWayRoute asks a node to stop, so that another can have its data directory. Only one with GiveWay knows it.
const GiveWayRoute api.Route[api.None, api.None] = "give-way"

// GiveWay returns a service that answers GiveWayRoute by calling stop. It needs ServeSocket.
func GiveWay(stop func()) Service {
	return func(_ context.Context, d *Daemon, _ *node.Config) error {
		for _, routes := range []*http.ServeMux{d.control.early, d.routes} {
			GiveWayRoute.Serve(routes, func(context.Context, api.None) (api.None, error) {
				stop()
				return api.None{}, nil
			})
		}
		return nil
	}
}

func (c *controlService) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	select {
	case <-c.started:
		c.d.routes.ServeHTTP(w, request)
	default:
		c.early.ServeHTTP(w, request)
	}
}

func (c *controlService) serveOnceStarted(w http.ResponseWriter, request *http.Request) {
	wait := func(ctx context.Context) error {
		select {
		case <-c.started:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := c.d.caps.unlessPaused(request.Context(), wait)
	if err != nil { // but a start that needs no Lean is not delayed by a pause
		brief, cancel := context.WithTimeout(request.Context(), briefStart)
		defer cancel()
		if wait(brief) != nil {
			api.Fail(w, err)
			return
		}
	}
	c.d.routes.ServeHTTP(w, request)
}

// startingStatus answers `status` while the node starts. It first waits briefly for the start to end.
func (c *controlService) startingStatus(ctx context.Context, _ api.None) (Status, error) {
	d := c.d
	select {
	case <-c.started:
		return d.freshStatus(ctx, api.None{})
	case <-time.After(briefStart):
	}
	allowance, err := d.caps.allowance(ctx, api.None{})
	return Status{
		Status: node.Status{
			Agent:   d.data.Agent,
			Key:     d.key(),
			Paused:  !allowance.MayRun(),
			Reasons: slices.Concat(allowance.Reasons, []string{"starting: fetching the project or compiling the Lean workers"}),
			Goals:   map[node.State]int{},
			Reading: true,
		},
		Running: true, Project: d.repo.Dir, Data: d.data.Path, Caps: d.caps.enforcer.InForce(),
	}, err
}
