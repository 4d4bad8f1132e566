// Package fault sorts errors by what the user can do about them, which decides
// a command's exit status. It imports nothing of ours, so any package may use it.
package fault

import (
	"errors"
	"fmt"
)

// Status is a process's exit status.
type Status int

// The exit statuses of every command.
const (
	Done           Status = 0
	No             Status = 1 // rejected or refused
	Misuse         Status = 2 // usage or configuration
	Infrastructure Status = 3 // or undecided
)

type classified struct {
	error
	status Status
}

func (c classified) Unwrap() error { return c.error }

// WithStatus gives err an exit status.
func WithStatus(status Status, err error) error { return classified{err, status} }

// Usage marks err as one that the user fixes by changing a flag, a file or a setting.
func Usage(err error) error { return WithStatus(Misuse, err) }

// Usagef is Usage with a formatted message.
func Usagef(format string, args ...any) error { return Usage(fmt.Errorf(format, args...)) }

// Refusedf reports a "no": the command worked, and the answer was a refusal.
func Refusedf(format string, args ...any) error { return WithStatus(No, fmt.Errorf(format, args...)) }

// StatusOf returns the exit status for err. An unmarked error is Infrastructure.
func StatusOf(err error) Status {
	if err == nil {
		return Done
	}
	if marked, ok := errors.AsType[classified](err); ok {
		return marked.status
	}
	return Infrastructure
}
