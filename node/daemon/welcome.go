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
	if len(d.options.Models) == 0 {
		d.note("no model is used, so this node proves with Lean's own tactics only; to ask one for the goals that they leave, " +
			"add `--model claude`, `--model ollama:NAME` or another that `qedmesh run --help` lists")
	}
	if d.mesh.kind == node.Alone && !d.options.Mesh.Alone {
		d.note("no mesh is set up, so this node works alone; to found one, add `--listen /ip4/0.0.0.0/tcp/4710` " +
			"and share what `qedmesh invite` prints; to join one, add `--invite INVITE`")
	}
	_ = statefile.Save(path, true) // at worst it is said again
}
