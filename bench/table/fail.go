package main

import (
	"fmt"

	"golang.org/x/sync/errgroup"
)

// failure ends a section. A section is a script that is worthless once a step has failed,
// so it stops as a test does at t.Fatal, and run goes on with the next one.
type failure struct{ error }

// stopIf ends the section unless err is nil.
func stopIf(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func failf(format string, args ...any) { stopIf(fmt.Errorf(format, args...)) }

func must[T any](value T, err error) T {
	stopIf(err)
	return value
}

// try returns the failure that ended work, or nil.
func try(work func()) (err error) {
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

// about names a subject in any failure of work.
func about(subject string, work func()) {
	if err := try(work); err != nil {
		failf("%s: %w", subject, err)
	}
}

// together runs jobs at the same time, and fails if one of them does.
func together(jobs ...func()) {
	var group errgroup.Group
	for _, job := range jobs {
		group.Go(func() error { return try(job) })
	}
	stopIf(group.Wait())
}
