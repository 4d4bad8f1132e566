package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"html"
	"net/url"
	"path/filepath"

	"github.com/google/renameio/v2"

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

const addressesRoute api.Route[api.None, Addresses] = "dashboard"

// dashboardService serves the dashboard and the metrics. Like the control
// socket they open early, since a start can take minutes.
type dashboardService struct {
	d         *Daemon
	addresses Addresses
	journal   journal
	plots     plots
	applied   appliedList
}

func (s *dashboardService) open(ctx context.Context, d *Daemon, _ *node.Config) error {
	if s.d = d; d.visiting {
		return nil
	}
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
		s.addresses.URL = dashboard.URL(bound, token)
		d.report(node.Notice{Event: NoticeDashboard, Agent: d.home.agent, Detail: s.addresses.URL})
	}
	if address := d.options.Dashboard.Metrics; address != "" {
		bound, stop, err := api.ListenOnPort(ctx, address, s.metrics())
		if err != nil {
			return fault.Usagef("--metrics: %w; each node needs an address of its own", err)
		}
		d.onClose(stop)
		s.addresses.Metrics = "http://" + bound + metricsPath
		d.report(node.Notice{Event: NoticeMetrics, Agent: d.home.agent, Detail: s.addresses.Metrics})
	}
	tell := func(context.Context, api.None) (Addresses, error) { return s.addresses, nil }
	addressesRoute.Serve(d.control.early, tell)
	addressesRoute.Serve(d.routes, tell)
	return nil
}

func (s *dashboardService) run(ctx context.Context) error {
	if s.addresses.URL != "" {
		s.plots.run(ctx)
	}
	return nil
}

func (s *dashboardService) perform(node.Effects) { s.plots.noteDebt(s.d.node.Debt()) }

// errStarting answers a question that would otherwise wait in the node's inbox for minutes.
var errStarting = errors.New("the node is starting")

// peek is ask for callers that come again and again, and so must never wait for a start.
func peek[T any](ctx context.Context, d *Daemon, read func(*node.Node) T) (answer T, err error) {
	select {
	case <-d.control.started:
		return ask(ctx, d, read)
	default:
		return answer, errStarting
	}
}

// FindDashboard returns the addresses of the project's running node.
func FindDashboard(ctx context.Context, options Options) (Addresses, error) {
	data, err := options.DataDir()
	if err != nil {
		return Addresses{}, err
	}
	client, running := api.Dial(ctx, data)
	if !running {
		return Addresses{}, fault.Refusedf("the node is not running; `qedmesh run` starts it, and prints its dashboard's address")
	}
	return addressesRoute.Call(ctx, client, api.None{})
}

// WriteDoorway writes a private page that leads to the dashboard, and returns
// its URL. A browser is started on that and not on the address, because other
// users can read a program's arguments.
func WriteDoorway(options Options, address string) (string, error) {
	data, err := options.DataDir()
	if err != nil {
		return "", err
	}
	const page = `<!doctype html><meta http-equiv="refresh" content="0;url=%[1]s"><a href="%[1]s">Open the dashboard</a>`
	path := filepath.Join(data, "dashboard.html")
	return (&url.URL{Scheme: "file", Path: path}).String(), renameio.WriteFile(path, fmt.Appendf(nil, page, html.EscapeString(address)), 0o600)
}
