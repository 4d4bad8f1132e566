// Package daemon drives the node's state machine with the real world: the disk,
// Lean, the network and the clock. It makes no decision about goals.
//
// daemon.go assembles a Daemon, and loop.go steps its node. scan.go tells the node of goals,
// jobs.go and checks.go do its slow work, and queries.go answers commands. Everything
// else is an optional Service, in the files of its name. The commands are in internal/app.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/anchor/anchordir"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/eventlog"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/internal/workspace"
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

	// Reduced has proofs from open lemmas applied and submitted, though qedmesh.toml does not ask for them.
	Reduced bool
	Axioms  []string // allowed beside those of qedmesh.toml

	Workers   int
	Budget    time.Duration
	Patience  time.Duration // the CPU time that deep attempts may spend without a result; zero for none
	Shards    int           // zero for the default, or AutoShards
	Goals     []string      // globs; with any, only goals that match are attempted
	Retry     bool          // try those goals even if an earlier run or a peer has failed at them
	UntilIdle bool

	Mesh   MeshOptions
	Follow FollowOptions
	Submit SubmitOptions
	Anchor anchordir.Options
	// Caps reads the donor's caps as they now are. Without it, only a pause stops the node.
	Caps func() (donor.Caps, error)
	// KeepCaps names those that hold in later runs too.
	KeepCaps []string

	Models  []model.Spec
	Routing route.Strategy // nil for cheap first

	Dashboard DashboardOptions
	Log       eventlog.Options

	// Report is told what happens, one notice at a time. It may be nil.
	Report func(node.Notice)
}

// DataDir returns the data directory that the options mean.
func (o Options) DataDir() (string, error) { return datadir.Find(o.Repo, o.Data) }

// AutoShards, as Options.Shards, follows the number of live nodes.
const AutoShards = -1

// Daemon is a node, its locked data directory, and the services that it was opened with.
type Daemon struct {
	options Options

	repo       workspace.Repo
	data       datadir.Dir
	anchorDir  *anchordir.Dir
	log        *eventlog.Log // nil until the data directory is locked
	reporting  sync.Mutex    // so that notices come one at a time
	store      *store.Store
	repairing  sync.Mutex                    // locked while the node is told of damage
	stored     func() (crdt.Snapshot, error) // reads the store
	recovered  *Recovery                     // nil unless the last run crashed
	supervisor *sandbox.Supervisor           // of every process that the node starts
	project    project.Project
	node       *node.Node // only the loop touches it
	routes     *http.ServeMux
	closers    []func() error

	loop    loop
	jobs    jobs
	scanner scanner

	tree                    workingTree
	applied                 datadir.AppliedList
	failures                failures
	history                 *prover.History
	tickets                 tickets
	quickTurns, searchTurns turns // of the callers who wait for Lean

	// The services' state. That of a service which was left out stays zero.
	caps      capService
	models    modelService
	control   controlService
	dashboard dashboardService
	mesh      meshService
	follow    followService
	submit    submitService
	leases    leaseService
}

// Service connects a daemon to one part of the world. It is called once, before the node exists.
// It may change the node's configuration, add routes, and call onRun, onEffects and onClose.
type Service func(ctx context.Context, d *Daemon, config *node.Config) error

// AllServices are those of `qedmesh run`. A shorter list must keep their order.
var AllServices = []Service{
	RememberOptions, FindToolchain, AttemptGoals, ObeyCaps, UseModels, ServeSocket, ServeDashboard,
	JoinMesh, FollowUpstream, SubmitProofs, UseAnchors, MaintainStore,
}

// Open locks the data directory and prepares a node with the given services. Call Run or RunWhile, and then Close.
func Open(ctx context.Context, options Options, services ...Service) (*Daemon, error) {
	options.Budget = cmp.Or(options.Budget, DefaultBudget)
	d := &Daemon{options: options, supervisor: &sandbox.Supervisor{}, routes: http.NewServeMux(), history: prover.NewHistory(), loop: newLoop(), scanner: newScanner()}
	err := d.openDataDir(ctx)
	if err == nil {
		err = d.assemble(ctx, services)
	}
	if err != nil {
		if d.log != nil {
			d.log.Ended(err)
		}
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Daemon) openDataDir(ctx context.Context) (err error) {
	options := datadir.Options{Repo: d.options.Repo, Data: d.options.Data, Agent: d.options.Agent, Reporter: d.reporter()}
	d.data, err = datadir.Open(ctx, options)
	if err != nil {
		return err
	}
	d.repo, d.store = d.data.Project, d.data.Store
	d.failures = failures{filepath.Join(d.data.Path, "failures")}
	d.onClose(d.store.Close)
	d.log, err = eventlog.Open(d.options.Log, d.data.Path, d.data.Agent)
	if err != nil {
		return err
	}
	d.onClose(d.log.Close)
	d.anchorDir, err = anchordir.Open(d.data.Path, d.options.Anchor)
	return err
}

func (d *Daemon) assemble(ctx context.Context, services []Service) (err error) {
	crashed := api.LeftOpen(d.data.Path) // before a service opens the socket again
	// The mesh and the node share one reading, which is too large to keep afterwards.
	d.stored = sync.OnceValues(d.store.Load)
	defer func() { d.stored = d.store.Load }()
	d.scanner.selected, err = d.repo.Select(d.options.Goals)
	if err != nil {
		return err
	}
	config := d.nodeConfig()
	for _, service := range services {
		if err := service(ctx, d, &config); err != nil {
			return err
		}
	}
	if d.project == nil { // unless it follows upstream, the node reads the working tree
		d.project, err = d.openProject(ctx, d.repo.Dir, true)
		if err != nil {
			return err
		}
	}
	d.onClose(d.project.Close)
	d.onClose(d.tree.close)
	d.onRun(d.scan)

	saved, err := d.stored()
	if err != nil {
		return err
	}
	if err := d.serveAgents(&config); err != nil {
		return err
	}
	d.node = node.New(config, saved)
	d.serveQueries()
	d.serveOneGoal()
	damaged, err := d.reportDamage()
	if crashed {
		d.recovered = recoveryOf(saved, damaged)
	}
	return err
}

func (d *Daemon) nodeConfig() node.Config {
	return node.Config{
		Signer:     crdt.NewSigner(d.data.Key, crdt.Incarnation(rand.Uint32())),
		FormerKeys: d.data.FormerKeys,
		Agent:      d.data.Agent,
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Shards:     max(cmp.Or(d.options.Shards, d.repo.Traits().Shards), 0), // the node takes zero for AutoShards
		Lane:       node.TacticLane(d.options.Budget),
		Routing:    d.options.Routing,
		Workers:    d.options.Workers,
		Quota:      node.DefaultQuota,
		UntilIdle:  d.options.UntilIdle,
		Retry:      d.options.Retry,
		Seed:       rand.Uint64(),
	}
}

// RememberOptions saves the agent id, the project and the anchor's flags, and takes from the last run those that are not given.
func RememberOptions(ctx context.Context, d *Daemon, _ *node.Config) error {
	if err := d.data.Remember(ctx); err != nil {
		return err
	}
	err := d.anchorDir.Resume(d.options.Workers > 0, d.note)
	if follows := d.anchorDir.Follow; follows != nil {
		d.options.Follow.Enabled = *follows
	}
	return err
}

// FindToolchain tells a node that has workers which Lean they run.
func FindToolchain(_ context.Context, d *Daemon, config *node.Config) error {
	if config.Workers == 0 {
		return nil
	}
	lean, err := toolchain.Find(d.repo.Dir)
	config.Toolchain = lean.Version
	return err
}

// openProject opens the goals of the checkout in dir. Unless it is trusted, it is built in the sandbox, as a joined one always is.
func (d *Daemon) openProject(ctx context.Context, dir string, trusted bool) (project.Project, error) {
	opened, err := d.checkout(dir, trusted).Open(ctx)
	if err == nil && dir == d.repo.Dir && trusted {
		d.tree.opened, d.tree.isNodes = opened, true
	}
	return opened, err
}

func (d *Daemon) checkout(dir string, trusted bool) workspace.Checkout {
	files := d.repo.WorkingTree(d.data.Path, d.options.Workers, d.reporter())
	files.GoalsNamed, files.Site = len(d.options.Goals) > 0, d.follow.site
	files.Lake.Dir, files.Lake.Trusted, files.Lake.Shared = dir, trusted && files.Lake.Trusted, d.follow.shared
	files.Lake.Supervisor, files.Lake.Download, files.Lake.ListOnly = d.supervisor, d.caps.downloadCache, d.scanner.listOnly
	files.Lake.Axioms = workspace.Axioms(d.checkoutRoot(), d.options.Axioms)
	files.Lake.OnDemand = d.scanner.onDemand
	return files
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
