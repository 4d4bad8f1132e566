package daemon

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/workspace"
	"github.com/qedmesh/qedmesh/node"
)

// NoticeNote is a notice that explains a wait, or gives advice.
const NoticeNote node.NoticeKind = "note"

func (d *Daemon) note(text string) {
	d.report(node.Notice{Event: NoticeNote, Agent: d.data.Agent, Detail: text})
}

// warn tells the user of a problem that does not stop the node.
func (d *Daemon) warn(text string) {
	d.report(node.Notice{Event: node.NoticeWarning, Agent: d.data.Agent, Detail: text})
}

// report shows a notice to the user, on the dashboard, and in the log.
func (d *Daemon) report(notice node.Notice) {
	d.dashboard.journal.add(notice)
	d.reporting.Lock()
	defer d.reporting.Unlock()
	d.options.tell(notice)
	if notice.Event == NoticeDashboard { // people share logs, and the token would go with them
		notice.Detail, _, _ = strings.Cut(notice.Detail, "#")
	}
	if d.log != nil {
		d.log.Notice(notice)
	}
}

func (o Options) tell(notice node.Notice) {
	if o.Report != nil {
		o.Report(notice)
	}
}

// Reporter returns the way to tell the user something where there is no daemon.
func (o Options) Reporter() workspace.Reporter {
	return workspace.Reporter{
		Note: func(text string) { o.tell(node.Notice{Event: NoticeNote, Detail: text}) },
		Warn: func(text string) { o.tell(node.Notice{Event: node.NoticeWarning, Detail: text}) },
	}
}

func (d *Daemon) reporter() workspace.Reporter { return workspace.Reporter{Note: d.note, Warn: d.warn} }

// journalLength is how many notices the dashboard shows.
const journalLength = 12

// journal counts the node's notices, and keeps the latest.
type journal struct {
	mutex  sync.Mutex
	counts map[node.NoticeKind]int
	latest []journalEntry // newest first
}

type journalEntry struct {
	Time time.Time `json:"time"`
	node.Notice
}

func (j *journal) add(notice node.Notice) {
	if notice.Event == NoticeDashboard || notice.Event == NoticeMetrics {
		return
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.counts == nil {
		j.counts = map[node.NoticeKind]int{}
	}
	j.counts[notice.Event]++
	if notice.Event != node.NoticeAttempt && notice.Event != node.NoticeRouted { // an outcome follows
		j.latest = slices.Insert(j.latest[:min(len(j.latest), journalLength-1)], 0, journalEntry{time.Now(), notice})
	}
}

func (j *journal) recent() []journalEntry {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return append([]journalEntry{}, j.latest...)
}

func (j *journal) totals() map[node.NoticeKind]int {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return maps.Clone(j.counts)
}

// Welcome tells a person which mesh and branch the node works in and, on its first run, what is not set up.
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
	path, welcomed := filepath.Join(d.data.Path, "welcomed.json"), false
	if err := statefile.LoadCache(path, &welcomed); err != nil || welcomed || d.options.Anchor.Serve {
		return
	}
	if d.repo.Joined != nil {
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
