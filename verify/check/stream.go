package check

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
)

const (
	// maxLine leaves room for two of the largest files, with JSON's escapes.
	maxLine = 4 * MaxSource
	// readAhead is how many answers may wait behind a slow one.
	readAhead = 256
	// warmHeaders is how many sets of imports may take turns, and lose no worker.
	warmHeaders = 8
)

// Answer is the result of one line of a stream.
type Answer struct {
	Line    int
	Verdict verify.Verdict
	// Faulty marks a line that is no request, or whose goal is at fault. Its
	// verdict is Undecided, with the fault as its reason.
	Faulty bool
}

type pending struct {
	done   chan struct{}
	answer Answer
	err    error
}

// Stream checks each line of input, a JSON object {goal, proof, theorem} that
// holds source, on every core. It emits one answer for each line that is not
// blank, in their order, without waiting for further input. A line without a
// theorem has the one given here.
func (c *Checker) Stream(ctx context.Context, input io.Reader, theorem string, emit func(Answer) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.workers.KeepWarm(warmHeaders)
	queue := make(chan *pending, readAhead)
	var readErr error
	go func() {
		defer close(queue)
		readErr = c.dispatch(ctx, input, theorem, queue)
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case next, more := <-queue:
			if !more {
				return readErr
			}
			<-next.done
			if next.err != nil {
				return next.err
			}
			if err := emit(next.answer); err != nil {
				return err
			}
		}
	}
}

func (c *Checker) dispatch(ctx context.Context, input io.Reader, theorem string, queue chan<- *pending) error {
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	lines := bufio.NewReader(input)
	for number := 1; ; number++ {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		next := &pending{done: make(chan struct{}), answer: Answer{Line: number}}
		cores <- struct{}{}
		go func() {
			defer func() { <-cores }()
			defer close(next.done)
			next.answer.Verdict, next.err = c.checkLine(ctx, line, theorem)
			if fault.StatusOf(next.err) == fault.Misuse {
				reason := fmt.Sprintf("line %d: %v", number, next.err)
				next.answer.Verdict, next.answer.Faulty, next.err = verify.Verdict{Outcome: verify.Undecided, Reason: reason}, true, nil
			}
		}()
		select {
		case queue <- next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// readLine reads one line, and keeps no more of it than it takes to see that it is too long.
func readLine(lines *bufio.Reader) (line []byte, err error) {
	for more := true; more; {
		var part []byte
		part, more, err = lines.ReadLine()
		if len(line) <= maxLine {
			line = append(line, part...)
		}
	}
	if len(line) > 0 && errors.Is(err, io.EOF) {
		return line, nil
	}
	return line, err
}

func (c *Checker) checkLine(ctx context.Context, line []byte, theorem string) (verify.Verdict, error) {
	if len(line) > maxLine {
		return verify.Verdict{}, fault.Usagef("it is longer than the limit of %d MB", maxLine>>20)
	}
	fields := struct {
		Goal    *string `json:"goal"`
		Proof   *string `json:"proof"`
		Theorem string  `json:"theorem"`
	}{Theorem: theorem}
	if err := json.Unmarshal(line, &fields); err != nil || fields.Goal == nil || fields.Proof == nil {
		return verify.Verdict{}, fault.Usagef(`it is not a JSON object with the strings "goal", "proof" and "theorem"`)
	}
	return c.Check(ctx, Request{Goal: File{"goal", *fields.Goal}, Proof: File{"proof", *fields.Proof}, Theorem: fields.Theorem})
}
