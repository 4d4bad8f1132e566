package daemon

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/api/dashboard"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

// DashboardOptions are the user's choices. Each is a TCP address, or empty for none.
type DashboardOptions struct {
	Address string // on loopback
	Metrics string
}

// The notices whose detail is an address to open.
const (
	NoticeDashboard node.NoticeKind = "dashboard"
	NoticeMetrics   node.NoticeKind = "metrics"
)

// Addresses are where a running node can be watched. Either may be empty.
type Addresses struct {
	URL     string `json:"url,omitempty"` // with the token
	Metrics string `json:"metrics,omitempty"`
}

// AddressesRoute returns them.
const AddressesRoute api.Route[api.None, Addresses] = "dashboard"

// dashboardService is the state of ServeDashboard. Its ports open before the node exists, since a start can take minutes.
type dashboardService struct {
	d         *Daemon
	addresses Addresses
	journal   journal
	plots     plots
}

// ServeDashboard serves the dashboard and the metrics, if the options give their addresses. It needs ServeSocket.
func ServeDashboard(ctx context.Context, d *Daemon, _ *node.Config) error {
	s := &d.dashboard
	s.d = d
	if address := d.options.Dashboard.Address; address != "" {
		if err := s.plots.open(d); err != nil {
			return err
		}
		// Each run has its own token, because another user may hold the port between runs.
		token := rand.Text()
		bound, stop, err := api.ListenOnPort(ctx, address, dashboard.Handler(token, s.routes()))
		if err != nil {
			return fault.Usagef("--dashboard: %w; choose another port, or 0 for any that is free", err)
		}
		d.onClose(stop)
		d.onRun(s.plots.run)
		d.onEffects(func(node.Effects) { s.plots.noteDebt(d.node.Debt()) })
		s.addresses.URL = dashboard.URL(bound, token)
		d.report(node.Notice{Event: NoticeDashboard, Agent: d.data.Agent, Detail: s.addresses.URL})
	}
	if address := d.options.Dashboard.Metrics; address != "" {
		bound, stop, err := api.ListenOnPort(ctx, address, s.metrics())
		if err != nil {
			return fault.Usagef("--metrics: %w; each node needs an address of its own", err)
		}
		d.onClose(stop)
		s.addresses.Metrics = "http://" + bound + metricsPath
		d.report(node.Notice{Event: NoticeMetrics, Agent: d.data.Agent, Detail: s.addresses.Metrics})
	}
	tell := func(context.Context, api.None) (Addresses, error) { return s.addresses, nil }
	AddressesRoute.Serve(d.control.early, tell)
	AddressesRoute.Serve(d.routes, tell)
	return nil
}

// errStarting is the error for a question that would otherwise wait minutes for the node to start.
var errStarting = errors.New("the node is starting")

// askIfStarted is ask for callers that poll. It fails at once while the node is starting.
func askIfStarted[T any](ctx context.Context, d *Daemon, read func(*node.Node) T) (answer T, err error) {
	select {
	case <-d.control.started:
		return ask(ctx, d, read)
	default:
		return answer, errStarting
	}
}

// countApplied counts the goals that `apply` has filled, and that have not come back.
func (s *dashboardService) countApplied(ctx context.Context) (int, error) {
	tasks := s.d.applied.Read(s.d.data.Path)
	return askIfStarted(ctx, s.d, func(n *node.Node) (applied int) {
		for _, task := range tasks {
			if !n.Lists(task) {
				applied++
			}
		}
		return applied
	})
}
