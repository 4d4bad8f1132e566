package app

import (
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	units "github.com/qedmesh/qedmesh/internal/donor/service"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// Left is what leaving did.
type Left struct {
	Removed []string `json:"removed"`
	Kept    *Kept    `json:"kept,omitempty"`
}

// Leave removes a joined project, with its node's service and data, but for the
// proofs that only it may hold. An error from confirm leaves all as it was.
func Leave(ctx context.Context, options daemon.Options, confirm func(*join.Project) error) (left Left, err error) {
	joined, err := findJoined(options)
	if err != nil {
		return left, err
	}
	if err := confirm(joined); err != nil {
		return left, err
	}
	unit, err := units.New(runtime.GOOS, joined.Dir, []string{"qedmesh"})
	if err != nil {
		return left, err
	}
	if installed, err := unit.Uninstall(ctx); err != nil {
		return left, err
	} else if installed {
		left.Removed = append(left.Removed, unit.Path)
	}
	taken, err := datadir.Lock(ctx, joined.Dir, options.Reporter().Note)
	if errors.Is(err, datadir.ErrRunning) {
		return left, fault.Refusedf("the node of %s is still running: stop it with Ctrl-C, so that it hands on its proofs, and leave again", joined.URL)
	} else if err != nil {
		return left, err
	}
	proofs, err := soleProofs(taken, joined.Dir)
	if err := errors.Join(err, taken.Close()); err != nil {
		return left, err
	}
	if len(proofs) > 0 {
		_ = os.RemoveAll(follow.DirIn(joined.Dir)) // to make room on a full disk; Remove reports what is left
		if left.Kept, err = keepProofs(joined.Dir, proofs); err != nil {
			return left, err
		}
	}
	folders, err := joined.Remove()
	left.Removed = append(left.Removed, folders...)
	return left, err
}

// findJoined returns the joined project that the options mean.
func findJoined(o daemon.Options) (*join.Project, error) {
	if o.Data == "" && o.Repo == "" {
		switch all := join.All(); len(all) {
		case 0:
			return nil, fault.Usagef("you have joined no project; if you joined with --data, pass it here too")
		case 1:
			return all[0], nil
		default:
			return nil, workspace.ChooseAmong(all)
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
