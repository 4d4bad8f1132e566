package daemon

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/node"
)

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
