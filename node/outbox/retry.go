package outbox

import (
	"maps"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// The first wait after a failure, and the longest, as parts of a poll.
	firstWaitDivisor = 30
	maxWaitPolls     = 15
	// A node that is to stop when idle waits for this many retries, and this long for one.
	patientRetries = 4
	patience       = 2 * time.Minute
)

// topic is what a failure holds back, so that one pull request that the forge
// refuses does not starve the rest.
type topic struct{ branch, file string }

var everything topic

func branchTopic(branch string) topic { return topic{branch: branch} }

func fileTopic(file string) topic { return topic{file: file} }

func (c *Call) topic() topic {
	if c.Entry.Branch == "" && len(c.Proofs) > 0 {
		return fileTopic(c.Proofs[0].File)
	}
	return branchTopic(c.Entry.Branch)
}

type retry struct {
	count   int
	at      crdt.Time
	message string
	denied  bool
}

// backOff schedules the next try with full jitter: at a time drawn evenly from
// a window that doubles with each failure.
func (o *Outbox) backOff(about topic, next retry) {
	const maxDoublings = 10
	count := o.retries[about].count
	window := min(o.config.Poll/firstWaitDivisor<<min(count, maxDoublings), maxWaitPolls*o.config.Poll)
	next.count, next.at = count+1, o.now.Add(o.within(window))
	o.retries[about] = next
}

func (o *Outbox) within(window time.Duration) time.Duration {
	return time.Duration(o.jitter.Int64N(int64(window) + 1))
}

func (o *Outbox) succeeded(call *Call) {
	delete(o.retries, call.topic())
	o.denied = o.denied && o.anyDenied()
}

// forgetRetries ends the failures of looks, and of builds that are no longer wanted.
func (o *Outbox) forgetRetries() {
	offered := map[string]bool{}
	for _, offer := range o.offers {
		offered[offer.File] = true
	}
	maps.DeleteFunc(o.retries, func(about topic, _ retry) bool { return about.branch == "" && !offered[about.file] })
}

func (o *Outbox) anyDenied() bool {
	for _, retry := range o.retries {
		if retry.denied {
			return true
		}
	}
	return false
}

func (o *Outbox) mayTry(about topic) bool {
	retry := o.retries[about]
	worthIt := retry.message != "" && retry.count <= patientRetries
	return o.reached(retry.at, worthIt)
}

// reached reports whether a time has come, and otherwise asks to be woken then.
// Work that is worth waiting for keeps the outbox busy, if it is near.
func (o *Outbox) reached(at crdt.Time, worthIt bool) bool {
	if o.now >= at {
		return true
	}
	o.wakeBy(at)
	o.busy = o.busy || worthIt && at <= o.now.Add(patience)
	return false
}

func (o *Outbox) wakeBy(at crdt.Time) {
	if o.wake == 0 || at < o.wake {
		o.wake = at
	}
}
