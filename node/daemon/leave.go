package daemon

import (
	"context"
	"errors"
	"runtime"

	"github.com/qedmesh/qedmesh/node"
	units "github.com/qedmesh/qedmesh/node/donor/service"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/join"
)

// Leave removes a joined project, with its node's service and data. It returns
// the paths that it deleted. An error from confirm leaves all as it was.
func Leave(ctx context.Context, options Options, confirm func(*join.Project) error) (removed []string, err error) {
	joined, err := options.joined()
	if err != nil {
		return nil, err
	}
	if err := confirm(joined); err != nil {
		return nil, err
	}
	unit, err := units.New(runtime.GOOS, joined.Dir, []string{"qedmesh"})
	if err != nil {
		return nil, err
	}
	if installed, err := unit.Uninstall(ctx); err != nil {
		return nil, err
	} else if installed {
		removed = append(removed, unit.Path)
	}
	// The store tells whether a node runs. A damaged one can go all the same.
	taken, err := takeStore(ctx, joined.Dir, func(text string) { options.tell(node.Notice{Event: NoticeNote, Detail: text}) })
	if err == nil {
		_ = taken.Close()
	}
	if errors.Is(err, errRunning) {
		return removed, fault.Refusedf("the node of %s is still running: stop it with Ctrl-C, so that it hands on its proofs, and leave again", joined.URL)
	} else if ctx.Err() != nil {
		return removed, ctx.Err()
	}
	folders, err := joined.Remove()
	return append(removed, folders...), err
}

// joined returns the joined project that the options mean.
func (o Options) joined() (*join.Project, error) {
	if o.Data == "" && o.Repo == "" {
		switch all := join.All(); len(all) {
		case 0:
			return nil, fault.Usagef("you have joined no project; if you joined with --data, pass it here too")
		case 1:
			return all[0], nil
		default:
			return nil, chooseAmong(all)
		}
	}
	dir, err := o.DataDir()
	if err != nil {
		return nil, err
	}
	joined, err := join.Open(dir)
	if err == nil && joined == nil {
		err = fault.Usagef("`qedmesh join` did not make %s, so nothing was removed", dir)
	}
	return joined, err
}
