// Package workspace finds the user's Lean project and opens its goals. It is the
// one place that tells a plain Lake project from an unsorry repository.
package workspace

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
)

// Repo is the repository that holds the user's project.
type Repo struct {
	Layout
	Root   string        // of the repository
	Dir    string        // of the Lake project within it
	Joined *join.Project // nil unless `join` cloned it

	FetchAttempts int           // at each fetch of upstream
	FetchBackoff  time.Duration // before the second attempt
}

// Locate finds the project that contains dir, and picks its layout. It starts no Lean.
// An empty dir means the current folder, or else the one project that the user joined.
func Locate(dir string) (repo Repo, err error) {
	if dir == "" {
		return locateDefault()
	}
	root, err := lake.Locate(dir)
	records, hasRecords := unsorry.Detect(cmp.Or(root.Lake, dir))
	isUnsorry := hasRecords && (err != nil || root.Lake == records) // records can be listed without a lakefile
	if isUnsorry {
		root = lake.Root{Repo: cmp.Or(root.Repo, records), Lake: records}
	} else if err != nil {
		return repo, err
	}
	repo.Root, repo.Dir = root.Repo, root.Lake
	settings, err := unsorry.ReadSettings(os.Getenv) // a few of them apply to any project
	if err != nil {
		return repo, err
	}
	repo.Layout, repo.FetchAttempts, repo.FetchBackoff = lakeLayout{settings.LockDir}, settings.FetchAttempts, settings.FetchBackoff
	if isUnsorry {
		repo.Layout = unsorryLayout{settings}
	}
	repo.Joined, err = join.Owning(repo.Root)
	return repo, err
}

func locateDefault() (Repo, error) {
	here, err := Locate(".")
	if err == nil || here.Root != "" {
		return here, err
	}
	switch joined := join.All(); len(joined) {
	case 0:
		return here, err
	case 1:
		return Locate(joined[0].LakeDir())
	default:
		return here, ChooseAmong(joined)
	}
}

// ChooseAmong returns the error that asks the user to name one of several joined projects.
func ChooseAmong(joined []*join.Project) error {
	var choices strings.Builder
	for _, one := range joined {
		fmt.Fprintf(&choices, "\n  --data %q for %s", one.Dir, one.URL)
	}
	return fault.Usagef("you have joined several projects, so say which:%s", choices.String())
}
