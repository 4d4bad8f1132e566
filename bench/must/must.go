// Package must lets a benchmark stop at its first failed step, as a test does at
// t.Fatal. A measurement is worthless after one, so no step needs a check of its own.
package must

import (
	"fmt"

	"golang.org/x/sync/errgroup"
)

type failure struct{ error }

// Do fails unless err is nil, which unwinds to the nearest Try.
func Do(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Failf fails with a formatted error.
func Failf(format string, args ...any) { Do(fmt.Errorf(format, args...)) }

// Get returns value, and fails unless err is nil.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// Try returns the failure that ended work, or nil.
func Try(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// About names a subject in any failure of work.
func About(subject string, work func()) {
	if err := Try(work); err != nil {
		Failf("%s: %w", subject, err)
	}
}

// Together runs jobs at the same time, and fails if one of them does.
func Together(jobs ...func()) {
	var group errgroup.Group
	for _, job := range jobs {
		group.Go(func() error { return Try(job) })
	}
	Do(group.Wait())
}
