package daemon

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
	"github.com/qedmesh/qedmesh/shard"
)

// repo is the user's checkout, and all that depends on its layout.
type repo struct {
	root string // of the repository
	dir  string // of the Lake project within it

	unsorry  bool // its goals are unsorry's records, and not every hole
	settings unsorry.Settings
	joined   *join.Project // nil unless `join` cloned it
}

// locate finds the project that holds dir. It starts no Lean.
func locate(dir string) (p repo, err error) {
	if dir == "" {
		return locateDefault()
	}
	root, err := lake.Locate(dir)
	// Records can be listed without a lakefile.
	if records, ok := unsorry.Detect(cmp.Or(root.Lake, dir)); ok && (err != nil || root.Lake == records) {
		p.unsorry, root, err = true, lake.Root{Repo: cmp.Or(root.Repo, records), Lake: records}, nil
	}
	if err != nil {
		return p, err
	}
	p.root, p.dir = root.Repo, root.Lake
	if p.settings, err = unsorry.ReadSettings(os.Getenv); err != nil {
		return p, err
	}
	p.joined, err = join.Owning(p.root)
	return p, err
}

// locateDefault finds the project here, or else the one that the user joined.
func locateDefault() (repo, error) {
	here, err := locate(".")
	if err == nil || here.root != "" {
		return here, err
	}
	switch joined := join.All(); len(joined) {
	case 0:
		return here, err
	case 1:
		return locate(joined[0].LakeDir())
	default:
		return here, chooseAmong(joined)
	}
}

func chooseAmong(joined []*join.Project) error {
	var choices strings.Builder
	for _, one := range joined {
		fmt.Fprintf(&choices, "\n  --data %q for %s", one.Dir, one.URL)
	}
	return fault.Usagef("you have joined several projects, so say which:%s", choices.String())
}

// shards turns the user's choice into node.Config.Shards.
func (p repo) shards(chosen int) int {
	switch {
	case chosen == AutoShards:
		return 0
	case p.unsorry:
		return cmp.Or(chosen, p.settings.Shards, shard.DefaultCount)
	}
	return cmp.Or(chosen, shard.DefaultCount)
}
