package daemon

import (
	"path/filepath"
	"strings"

	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/node"
)

// Welcome tells a person where the node stands and, once for each data directory, what the node lacks.
func (d *Daemon) Welcome() {
	if d.mesh.isFounder() && len(d.options.Mesh.Listen) > 0 {
		d.note("this node has founded a private mesh; to admit others, type `qedmesh invite` in another terminal")
	}
	if mesh := d.mesh.status(); mesh != nil && mesh.Open && len(d.options.Mesh.Listen) > 0 {
		d.note("this node is in the open mesh " + mesh.ID + "; to make it a seed, put one of these under seeds in qedmesh.toml: " + strings.Join(mesh.Addresses, " "))
	}
	if d.follow.checkout != nil {
		d.note("following " + d.follow.upstream.String() + ": the goals are that branch's, and not your working tree's")
	}
	path, welcomed := filepath.Join(d.home.Path, "welcomed.json"), false
	if err := statefile.LoadCache(path, &welcomed); err != nil || welcomed || d.options.Anchor.Serve {
		return
	}
	if d.project.Joined != nil {
		d.note("all is set up, and you can leave this running; Ctrl-C stops it. In another terminal, `qedmesh status` says what it is doing, " +
			"`qedmesh pause` pauses it, and `qedmesh service install` would start it at every login")
	} else if len(d.options.Models) == 0 {
		d.note("no model is used, so this node proves with Lean's own tactics only; to ask one for the goals that they leave, " +
			"add `--model claude`, `--model ollama:NAME` or another that `qedmesh run --help` lists")
	}
	if d.mesh.kind == node.Alone && !d.options.Mesh.Alone && d.mesh.manifest.Mesh == "" {
		d.note("no mesh is set up, so this node works alone; to found one, add `--listen /ip4/0.0.0.0/tcp/4710` " +
			"and share what `qedmesh invite` prints; to join one, add `--invite INVITE`")
	}
	_ = statefile.Save(path, true) // at worst it is said again
}
