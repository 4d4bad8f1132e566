package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/demo"
	"github.com/qedmesh/qedmesh/node"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:        "demo",
		Usage:       "watch three nodes on this machine prove a small project",
		Description: "Works in a temporary folder, and talks only on loopback.\n\nExamples:\n  qedmesh demo\n  qedmesh demo --stay",
		Flags:       append(capFlags(), &cli.BoolFlag{Name: "stay", Usage: "serve the first node's dashboard, and keep running until Ctrl-C", DisableDefaultText: true}),
		Action:      runDemo,
	}
}

// demoScore counts what each node did.
type demoScore struct {
	mutex    sync.Mutex
	proved   map[string]int
	accepted int
	warned   map[string]bool
}

// shows counts a notice, and reports whether to print it, since three nodes would say most things three times.
func (s *demoScore) shows(notice node.Notice) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch notice.Event {
	case node.NoticeProved:
		s.proved[notice.Agent]++
	case node.NoticeAccepted:
		s.accepted++
		return false
	case node.NoticeJoined, node.NoticeLeft:
		return false
	case node.NoticeWarning, daemon.NoticeNote:
		repeated := s.warned[notice.Detail]
		s.warned[notice.Detail] = true
		return !repeated
	default:
	}
	return true
}

func runDemo(c *cli.Context) error {
	json := c.Bool("json")
	display, score := &progress{json: json}, demoScore{proved: map[string]int{}, warned: map[string]bool{}}
	options := daemon.Options{UntilIdle: true, Report: func(notice node.Notice) {
		if !score.shows(notice) && !json {
			return
		}
		if notice.Event == node.NoticeProved && !json {
			notice.Detail = "by " + notice.Agent
		}
		display.notice(notice)
	}}
	if err := readCapFlags(c, &options); err != nil {
		return err
	}
	if c.Bool("stay") {
		options.UntilIdle, options.Dashboard.Address = false, "127.0.0.1:0"
	}
	if !json {
		say("Three nodes (%s) join a private mesh on loopback and share the goals of a small Lean project.", strings.Join(demo.Agents[:], ", "))
	}
	result, err := demo.Run(c.Context, options, display.watch)
	if c.Bool("stay") && errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	if json {
		return printJSON(summaryEvent{"summary", result.Summary})
	}
	printDemo(result, &score)
	return nil
}

func printDemo(result demo.Result, score *demoScore) {
	const excerptLines = 24
	var shares []string
	for _, agent := range demo.Agents {
		shares = append(shares, fmt.Sprintf("%s %d", agent, score.proved[agent]))
	}
	summary := result.Summary
	say("")
	say("Proved %d of %s: %s.", summary.Proved, count(summary.Goals, "goal"), strings.Join(shares, ", "))
	say("Each node replayed the others' proofs in Lean's kernel (%s), and all three hold the same records.", count(score.accepted, "check"))
	say("With %s written in, the project builds. The changes begin:", count(len(result.Patch.Filled), "proof"))
	say("")
	lines := strings.Split(result.Patch.Diff(), "\n")
	for _, line := range lines[:min(len(lines), excerptLines)] {
		say("  %s", line)
	}
	say("")
	say("`qedmesh demo --stay` shows the same on a dashboard.")
	say("Now try your own Lake project: `qedmesh run --until-idle`, then `qedmesh apply`.")
}
