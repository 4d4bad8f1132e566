package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// dialect is how one program is asked, and how it answers.
type dialect struct {
	// overhead is an allowance for the tokens of the program's own instructions.
	overhead int
	// furtherRequests is how many it may make to its model, after the first, before it ends or is stopped.
	furtherRequests int
	// inherits matches the variables that are the program's own, its keys among them.
	inherits *regexp.Regexp
	// prepare returns all of the call but the program and its folder.
	prepare func(spec Spec, prompt string) invocation
	// read returns the reply, or the words in which the program reported a failure.
	// It returns neither for output that is not in the program's format.
	read func(output sandbox.Output) (said *reply, complaint string)
}

type invocation struct {
	args, env []string
	stdin     string
	files     map[string]string // to put in the scratch folder

	guard, logGuard guard // on its standard output, and on its standard error
}

// plain is a command of the user's: the prompt goes in, and the answer comes out.
var plain = dialect{
	inherits: regexp.MustCompile(`^$`),
	prepare: func(spec Spec, prompt string) invocation {
		return invocation{stdin: prompt, guard: guard{mostBytes: spec.Reply * bytesPerToken}}
	},
	read: func(sandbox.Output) (*reply, string) { return nil, "" },
}

// errOverrun stops a program that is about to spend more than its call set aside.
var errOverrun = errors.New("the reply is over its limit")

// guard reads a program's output as it comes, and stops the program at the first sign of excess.
type guard struct {
	mostBytes int                     // zero for no limit
	watch     func(line []byte) error // nil for none

	stop   func()
	reason error // why it was stopped
	read   int   // bytes, up to that point
	line   []byte
}

func (l *guard) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if l.reason != nil {
			break
		}
		l.reason = l.take(piece)
		if l.reason != nil {
			l.stop()
		}
	}
	return len(data), nil
}

// take checks a line of output, or a part of one.
func (l *guard) take(piece []byte) error {
	l.read += len(piece)
	if l.mostBytes > 0 && l.read > l.mostBytes {
		l.read = l.mostBytes
		return errOverrun
	}
	if l.watch == nil {
		return nil
	}
	l.line = append(l.line, piece...)
	if !bytes.HasSuffix(piece, []byte("\n")) && len(l.line) < maxResponse {
		return nil
	}
	defer func() { l.line = l.line[:0] }()
	return l.watch(l.line)
}

// flag returns a flag with its value, or nothing if there is none.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}

// decoded returns an event that a program printed as a line of JSON, or the zero event.
func decoded[Event any](line []byte) (event Event) {
	_ = json.Unmarshal(line, &event) // a program may print notices too
	return event
}
