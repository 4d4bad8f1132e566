package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

func showCommand() *cli.Command {
	return &cli.Command{
		Name:        "show",
		Usage:       "tell one goal's story: its statement, attempts, proofs or counterexample, and verifiers",
		ArgsUsage:   "GOAL",
		Description: goalHelp + "\n\nExample:\n  qedmesh show Lists:reverse_append",
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return fault.Usagef("show takes one GOAL; `qedmesh goals` lists them")
			}
			story, err := call(c, daemon.StoryRoute, target(c.Args().First()))
			return printResult(c, story, err, func() { printStory(story) })
		},
	}
}

func printStory(story daemon.Story) {
	field("goal", string(story.ID))
	field("state", string(story.State))
	field("because", story.Reason)
	if story.File != "" {
		field("at", placeOf(story.Listing))
	}
	block("statement", story.Statement)
	block("false at", story.Counterexample)
	field("part of", string(story.Parent))
	block("needs", lines(story.Needs))
	block("proof", story.Source)
	block("reduction", story.Reduction)
	field("note", story.Note)
	block("disproof", story.Refutation)
	block("sketch", story.Sketch)
	block("cause", story.Cause)
	block("partial", story.Partial)
	if story.Partial != "" {
		for _, state := range story.Stuck {
			block("stuck at", state)
		}
	}
	if len(story.Events) > 0 {
		say("")
	}
	names := map[crdt.Key]string{} // only some kinds of record carry their author's
	for _, event := range story.Events {
		names[event.Author] = cmp.Or(names[event.Author], event.Agent)
	}
	for _, event := range story.Events {
		event.Agent = cmp.Or(event.Agent, names[event.Author])
		say("%s  %s", event.Time.Local().Format(time.DateTime), describeEvent(event))
	}
}

func lines(tasks []crdt.Task) (text string) {
	for _, task := range tasks {
		text += string(task) + "\n"
	}
	return text
}

// block prints a labelled text of several lines.
func block(label, text string) {
	for line := range strings.Lines(text) {
		say("%-10s %s", label, strings.TrimRight(line, "\r\n"))
		label = ""
	}
}

func describeEvent(event node.StoryEvent) string {
	told := cmp.Or(event.Agent, event.Author.Short()) + " " + string(event.Did)
	if event.Lane != "" {
		spent := usertext.Duration(event.Spent.Round(100 * time.Millisecond))
		if event.Spent < time.Second {
			spent = usertext.Duration(event.Spent.Round(time.Millisecond))
		}
		if event.Did == node.DidFail { // a failure states its budget, which it may not have used up
			spent = "within " + spent
		}
		told += fmt.Sprintf(" (%s, %s)", event.Lane, spent)
	}
	if event.Detail != "" {
		told += ": " + event.Detail
	}
	return told
}
