package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gobwas/glob"
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

const goalHelp = "GOAL is an id, a theorem's name, or FILE:LINE[:COLUMN]."

func target(goal string) daemon.Target { return app.FromHere(daemon.Target{Goal: goal}) }

// goalOptions returns the options of a command that works on one goal.
func goalOptions(c *cli.Context) daemon.Options {
	options := commonOptions(c)
	options.Workers = defaultWorkers()
	return options
}

// readText returns a TEXT argument, which is read from stdin if it is "-".
func readText(argument string) (string, error) {
	data := []byte(argument)
	if argument == "-" {
		var err error
		data, err = io.ReadAll(io.LimitReader(os.Stdin, prooftext.MaxSource+1))
		if err != nil {
			return "", err
		}
	}
	if len(data) > prooftext.MaxSource {
		return "", fault.Usagef("the text is over the limit of %d KiB", prooftext.MaxSource>>10)
	}
	return usertext.Decode(data)
}

func timeoutFlag() cli.Flag {
	return &cli.StringFlag{Name: "timeout", Value: usertext.Duration(daemon.DefaultTryTimeout), Usage: "stop the tactics after this CPU `TIME`"}
}

// readTactics returns the TEXT that follows a GOAL, and its --timeout.
func readTactics(c *cli.Context) (text string, timeout time.Duration, err error) {
	timeout, err = readDuration(c, "timeout", time.Millisecond, daemon.MaxWait, "30s")
	if err == nil {
		text, err = readText(c.Args().Get(1))
	}
	return text, timeout, err
}

// reportingProgress returns a context in which a call that takes long says on stderr what it is doing, until stop is called.
func reportingProgress(c *cli.Context) (_ context.Context, stop func()) {
	const quietFor = 2 * time.Second
	var mu sync.Mutex
	timer := time.AfterFunc(0, func() {})
	stop = func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
	}
	return api.WithProgress(c.Context, func(line string) {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = time.AfterFunc(quietFor, func() { printLine(os.Stderr, "%s", line) })
	}), stop
}

// expandGoals returns patterns for the goals that some GOALs name. An id or a glob stands as it is. So does a name that
// means no goal now if it may come to, or else that is an error.
func expandGoals(c *cli.Context, goals []string, mayAppear bool) (patterns []string, err error) {
	for _, goal := range goals {
		if app.IsPattern(goal) {
			patterns = append(patterns, goal)
			continue
		}
		tasks, err := app.Resolve(c.Context, commonOptions(c), goal)
		isPlace := project.IsPlace(goal)
		if err != nil && (isPlace || !mayAppear || !errors.Is(err, project.ErrUnknownGoal)) {
			return nil, err
		}
		if !isPlace {
			patterns = append(patterns, goal)
		}
		for _, task := range tasks {
			patterns = append(patterns, glob.QuoteMeta(string(task)))
		}
	}
	return patterns, nil
}

// oneGoal returns the id of the goal that a GOAL names. An id stands as it is, since the goal may have left this clone.
func oneGoal(c *cli.Context, goal string) (crdt.Task, error) {
	if goal == "" || app.IsPattern(goal) {
		return crdt.Task(goal), nil
	}
	tasks, err := app.Resolve(c.Context, commonOptions(c), goal)
	switch {
	case errors.Is(err, project.ErrUnknownGoal) && workspace.IsBareID(goal):
		return crdt.Task(goal), nil
	case err != nil:
		return "", err
	case len(tasks) > 1:
		return "", fault.Usagef("%q names more than one goal; give an id or a place:\n%s", goal, strings.TrimSpace(lines(tasks)))
	}
	return tasks[0], nil
}

// resolveGoalFlags replaces the names and places among the goals that a node's flags select.
func resolveGoalFlags(c *cli.Context, options *daemon.Options) (err error) {
	options.Goals, err = expandGoals(c, options.Goals, true)
	if err != nil {
		return err
	}
	options.Anchor.Strict, err = expandGoals(c, options.Anchor.Strict, true)
	if err != nil {
		return err
	}
	for i, text := range options.Anchor.Competitions {
		goal, slots, hasSlots := strings.Cut(text, "=")
		task, err := oneGoal(c, goal)
		if err != nil {
			return err
		}
		options.Anchor.Competitions[i] = string(task)
		if hasSlots {
			options.Anchor.Competitions[i] += "=" + slots
		}
	}
	return nil
}
