// Package daemon drives the node's state machine with the real world: the disk,
// Lean, the network and the clock. It makes no decision about goals.
//
// daemon.go assembles a Daemon, and loop.go steps its node. scan.go tells the node
// of goals, and jobs.go and checks.go do its slow work. Every other part of the world
// is a service, in the files of its name: caps, models, mesh, follow, submit, lease.
// The remaining files are commands, which reach a node through visit.go, and the
// user's files through tree.go.
package daemon

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/eventlog"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// DefaultBudget is the CPU time that a goal gets unless the user sets another.
const DefaultBudget = 10 * time.Second

// Options are the user's choices for one daemon.
type Options struct {
	Repo  string // a folder in the project; empty for the current one
	Data  string // empty for the project's default
	Agent string // empty for the one that the data directory remembers

	Workers   int
	Budget    time.Duration
	Shards    int      // zero for the default, or AutoShards
	Goals     []string // globs; with any, only goals that match are attempted
	Retry     bool     // try those goals even if an earlier run or a peer has failed at them
	UntilIdle bool

	Mesh   MeshOptions
	Follow FollowOptions
	Submit SubmitOptions
	Anchor AnchorOptions
	Caps   CapOptions

	Models  []model.Spec
	Routing route.Policy // nil for cheap first

	Dashboard DashboardOptions
	Log       eventlog.Options

	// Report is told what happens, one notice at a time. It may be nil.
	Report func(node.Notice)
}

// AutoShards, as Options.Shards, follows the number of live nodes.
const AutoShards = -1

// Daemon is a node with its data directory held.
type Daemon struct {
	options Options
	// visiting is set when a command has opened the directory because no node
	// runs. The node then attempts nothing and talks to no peer.
	visiting bool

	project    repo
	home       home
	log        *eventlog.Log // nil until the data directory is held
	reporting  sync.Mutex    // so that notices come one at a time
	store      *store.Store
	repairing  sync.Mutex                    // held while the node is told of damage
	stored     func() (crdt.Snapshot, error) // reads the store
	supervisor *sandbox.Supervisor           // of every process that the node starts
	pool       project.Project
	node       *node.Node // only the loop touches it
	routes     *http.ServeMux
	closers    []func() error

	loop    loop
	jobs    jobs
	scanner scanner

	caps      capService
	models    modelService
	control   controlService
	dashboard dashboardService
	mesh      meshService
	follow    followService
	submit    submitService
	leases    leaseService
}

// service is a part of the world that the node acts on.
type service interface {
	// open readies the service before the node exists. It may change the
	// node's configuration, add routes, and call onClose.
	open(ctx context.Context, d *Daemon, config *node.Config) error
	// run posts the service's events until ctx ends, which is after the node's
	// last step. It may return early; an error stops the node.
	run(ctx context.Context) error
	// perform does the service's share of a step's effects, whose write is
	// already on disk. The loop calls it, so it must not block.
	perform(effects node.Effects)
}

// services lists them in the order in which they open.
func (d *Daemon) services() []service {
	return []service{&d.caps, &d.models, &d.control, &d.dashboard, &d.mesh, &d.follow, &d.submit, &d.leases}
}

// Open takes the data directory and readies a node. Call Run, and then Close.
func Open(ctx context.Context, options Options) (*Daemon, error) {
	return open(ctx, options, false)
}

func open(ctx context.Context, options Options, visiting bool) (*Daemon, error) {
	d := &Daemon{
		options:    options,
		visiting:   visiting,
		supervisor: &sandbox.Supervisor{},
		routes:     http.NewServeMux(),
		loop:       newLoop(),
		scanner:    newScanner(),
	}
	if err := d.assemble(ctx); err != nil {
		if d.log != nil {
			d.log.Ended(err)
		}
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Daemon) assemble(ctx context.Context) error {
	if err := d.openHome(ctx); err != nil {
		return err
	}
	if err := d.openLog(); err != nil {
		return err
	}
	if err := d.recallAnchor(); err != nil {
		return err
	}
	// The mesh and the node share one reading, which is too large to keep afterwards.
	d.stored = sync.OnceValues(d.store.Load)
	defer func() { d.stored = d.store.Load }()
	config, err := d.configure()
	if err != nil {
		return err
	}
	for _, part := range d.services() {
		if err := part.open(ctx, d, &config); err != nil {
			return err
		}
	}
	if d.pool == nil { // unless it follows upstream, the node reads the working tree
		if d.pool, err = d.openPool(ctx, d.project.dir, true); err != nil {
			return err
		}
	}
	d.onClose(d.pool.Close)

	saved, err := d.stored()
	if err != nil {
		return err
	}
	d.node = node.New(config, saved)
	d.serveQueries()
	return d.noteRecovery(saved)
}

func (d *Daemon) configure() (config node.Config, err error) {
	if d.options.Budget == 0 {
		d.options.Budget = DefaultBudget
	}
	if d.scanner.selection, err = d.project.selection(d.options.Goals); err != nil {
		return config, err
	}
	config = node.Config{
		Signer:     crdt.NewSigner(d.home.key, crdt.Incarnation(rand.Uint32())),
		FormerKeys: d.home.formerKeys,
		Agent:      d.home.agent,
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Policy:     node.Mesh,
		Shards:     d.project.shards(d.options.Shards),
		Lane:       node.TacticLane(d.options.Budget),
		Routing:    d.options.Routing,
		Workers:    d.options.Workers,
		Quota:      node.DefaultQuota,
		UntilIdle:  d.options.UntilIdle,
		Retry:      d.options.Retry,
		Seed:       rand.Uint64(),
	}
	if config.Workers > 0 {
		lean, err := toolchain.Find(d.project.dir)
		if err != nil {
			return config, err
		}
		config.Toolchain = lean.Version
	}
	return config, nil
}

// onClose has Close call release, before whatever was opened earlier.
func (d *Daemon) onClose(release func() error) { d.closers = append(d.closers, release) }

// Close ends every process that the daemon started, and frees its directory.
func (d *Daemon) Close() error {
	var err error
	for _, release := range slices.Backward(d.closers) {
		err = errors.Join(err, release())
	}
	d.closers = nil
	return err
}
