package daemon

import (
	"path/filepath"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/statefile"
)

// Welcome tells a person what the node lacks, once for each data directory.
func (d *Daemon) Welcome() {
	path, welcomed := filepath.Join(d.home.dir, "welcomed.json"), false
	if err := statefile.Load(path, &welcomed); err != nil || welcomed || d.options.Anchor.Serve {
		return
	}
	d.note("no model is used: this version has none to set up, and proves with Lean's own tactics only")
	if d.mesh.kind == node.Alone && !d.options.Mesh.Alone {
		d.note("no mesh is set up, so this node works alone; to found one, add `--listen /ip4/0.0.0.0/tcp/4710` " +
			"and share what `qedmesh invite` prints; to join one, add `--invite INVITE`")
	}
	_ = statefile.Save(path, true) // at worst it is said again
}
