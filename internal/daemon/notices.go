package daemon

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/internal/workspace"
	"github.com/qedmesh/qedmesh/node"
)

// NoticeNote is a notice that explains a wait, or gives advice.
const NoticeNote node.NoticeKind = "note"

func (d *Daemon) note(text string) {
	d.report(node.Notice{Event: NoticeNote, Agent: d.home.Agent, Detail: text})
}

// warn tells the user of a trouble that does not stop the node.
func (d *Daemon) warn(text string) {
	d.report(node.Notice{Event: node.NoticeWarning, Agent: d.home.Agent, Detail: text})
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
