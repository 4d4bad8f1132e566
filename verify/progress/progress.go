// Package progress tells the user what a long wait is for, and how far it has come.
package progress

import (
	"fmt"
	"sync"
	"time"
)

const (
	// A wait is first reported after quietFor, and then at every interval.
	quietFor = 5 * time.Second
	interval = 20 * time.Second
)

// Reporter reports waits. A nil Reporter reports nothing.
type Reporter struct {
	tell func(string)

	mu    sync.Mutex
	waits map[string]*Wait
}

// NewReporter returns a reporter that passes its lines to tell, or nil if tell is nil.
func NewReporter(tell func(string)) *Reporter {
	if tell == nil {
		return nil
	}
	return &Reporter{tell: tell, waits: map[string]*Wait{}}
}

// Tell passes on a line at once.
func (r *Reporter) Tell(line string) {
	if r != nil {
		r.tell(line)
	}
}

// Wait is a piece of work under way. A nil Wait does nothing.
type Wait struct {
	reporter *Reporter
	what     string
	began    time.Time

	// The reporter's mutex guards the rest.
	waiters     int
	timer       *time.Timer
	first, last step
}

// step says that done of total parts were finished at a time.
type step struct {
	done, total int
	at          time.Time
}

// Begin starts a wait, which must be ended. Those that overlap and are for the
// same thing are reported as one.
func (r *Reporter) Begin(what string) *Wait {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	w := r.waits[what]
	if w == nil {
		w = &Wait{reporter: r, what: what, began: time.Now()}
		w.timer, r.waits[what] = time.AfterFunc(quietFor, w.report), w
	}
	w.waiters++
	return w
}

// Step records that done of total parts are finished.
func (w *Wait) Step(done, total int) {
	if w == nil {
		return
	}
	w.reporter.mu.Lock()
	defer w.reporter.mu.Unlock()
	w.last = step{done, total, time.Now()}
	if w.first.total == 0 {
		w.first = w.last
	}
}

// End ends the wait. Nothing is reported of it afterwards.
func (w *Wait) End() {
	if w == nil {
		return
	}
	w.reporter.mu.Lock()
	defer w.reporter.mu.Unlock()
	w.waiters--
	if w.waiters == 0 {
		w.timer.Stop()
		delete(w.reporter.waits, w.what)
	}
}

func (w *Wait) report() {
	w.reporter.mu.Lock()
	defer w.reporter.mu.Unlock()
	if w.waiters > 0 {
		w.reporter.tell(w.describe())
		w.timer.Reset(interval)
	}
}

func (w *Wait) describe() string {
	line := fmt.Sprintf("%s: %s so far", w.what, time.Since(w.began).Round(time.Second))
	if w.last.total > 0 {
		line += fmt.Sprintf(", %d of %d", w.last.done, w.last.total)
	}
	if made, left := w.last.done-w.first.done, w.last.total-w.last.done; made > 0 && left > 0 {
		line += ", " + roughly(w.last.at.Sub(w.first.at)/time.Duration(made)*time.Duration(left)) + " left"
	}
	return line
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < 2*time.Hour:
		return fmt.Sprintf("about %.0f min", d.Minutes())
	default:
		return fmt.Sprintf("about %.0f hours", d.Hours())
	}
}
