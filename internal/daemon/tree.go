package daemon

import (
	"context"
	"errors"
	"os"

	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
)

// tree is a checkout of the project, with all that opening its goals takes.
type tree struct {
	project  repo
	lake     lake.Options
	recovery bool        // the user has named goals, which unsorry then takes at any affinity
	site     *forge.Site // nil unless the node has already found upstream
	report   func(node.Notice)
}

func (o Options) treeOf(p repo, data string) tree {
	options := lake.Options{Dir: p.dir, Data: data, Workers: o.Workers, Trusted: p.joined == nil}
	return tree{project: p, lake: options, recovery: len(o.Goals) > 0, report: o.Report}
}

// workingTree is for a command that reads the user's files itself, since a node
// may be following upstream in a checkout of its own.
func (o Options) workingTree(data, dir string) (tree, error) {
	found, err := locate(dir)
	if err != nil {
		return tree{}, err
	}
	return o.treeOf(found, data), os.MkdirAll(data, 0o700)
}

// openPool opens the goals of a checkout for the node. One that is not trusted
// is built in the sandbox, as a joined one always is.
func (d *Daemon) openPool(ctx context.Context, dir string, trusted bool) (project.Project, error) {
	t := d.options.treeOf(d.project, d.home.dir)
	t.lake.Dir, t.lake.Trusted, t.lake.Shared, t.lake.Supervisor = dir, trusted && t.lake.Trusted, d.follow.shared, d.supervisor
	t.lake.Download = d.caps.downloadCache
	t.lake.ListOnly = d.visiting && d.options.Workers == 0
	t.site, t.report = d.follow.site, func(notice node.Notice) {
		notice.Agent = d.home.agent
		d.report(notice)
	}
	return t.open(ctx)
}

func (t tree) open(ctx context.Context) (project.Project, error) {
	if !t.project.unsorry {
		return lake.Open(ctx, t.lakeOptions())
	}
	settings := t.project.settings
	settings.Recovery = settings.Recovery || t.recovery
	return unsorry.Open(unsorry.Options{Lake: t.lakeOptions(), Settings: settings, Login: t.login, Warn: t.warn}), nil
}

// with keeps the goals open while use runs.
func (t tree) with(ctx context.Context, use func(project.Project) error) error {
	goals, err := t.open(ctx)
	if err != nil {
		return err
	}
	return errors.Join(use(goals), goals.Close())
}

func (t tree) lakeOptions() lake.Options {
	options := t.lake
	options.Warn, options.Reprove = t.warn, prover.Reprove
	options.Building = func() { t.tell(NoticeNote, "compiling the Lean workers, which happens once for each toolchain") }
	options.Tell = func(text string) { t.tell(NoticeNote, text) }
	return options
}

// login returns the user's GitHub handle, which is empty if upstream is elsewhere.
func (t tree) login(ctx context.Context) (_ string, err error) {
	if t.site == nil {
		if t.site, err = forge.Locate(ctx, git.Repo{Dir: t.project.root}, os.Getenv); err != nil {
			return "", err
		}
	}
	account, err := t.site.Account(ctx)
	return account.Login, err
}

func (t tree) warn(text string) { t.tell(node.NoticeWarning, text) }

func (t tree) tell(kind node.NoticeKind, text string) {
	if t.report != nil {
		t.report(node.Notice{Event: kind, Detail: text})
	}
}
