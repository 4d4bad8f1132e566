package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

func reviewCommand() *cli.Command {
	return &cli.Command{
		Name:  "review",
		Usage: "try the goals that a change touches, and fail if one is false",
		Description: "Compares the working tree with where it left the base, and changes nothing. Exits with 1 if a goal is refuted.\n" +
			"In GitHub Actions it prints annotations.\n\n" +
			"Example:\n  qedmesh review --base origin/main",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "base", Usage: "the branch or commit `REF` that the change is for", DefaultText: "the pull request's base in GitHub Actions, else origin/HEAD"},
			&cli.StringFlag{Name: "budget", Value: daemon.DefaultBudget.String(), Usage: "CPU `TIME` for each goal, such as 500ms, 10s or 2m"},
		},
		Action: review,
	}
}

func review(c *cli.Context) (err error) {
	options := commonOptions(c)
	options.Workers = defaultWorkers()
	options.Budget, err = readDuration(c, "budget", time.Millisecond, 24*time.Hour, "10s")
	if err != nil {
		return err
	}
	base := cmp.Or(c.String("base"), "origin/"+cmp.Or(os.Getenv("GITHUB_BASE_REF"), "HEAD"))
	found, err := app.ReviewChange(c.Context, options, base)
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		err = printJSON(found)
	default:
		printReview(found, os.Getenv("GITHUB_ACTIONS") == "true")
	}
	switch {
	case found.Count(node.Refuted) > 0:
		return exitWith(fault.No, err)
	case found.Unread > 0:
		return fmt.Errorf("%s could not be read to the end, so the change may touch more goals", count(found.Unread, "file"))
	}
	return err
}

func printReview(found app.Review, annotate bool) {
	for _, annotation := range annotationsOf(found) {
		if annotate {
			fmt.Println(annotation.command())
		} else {
			fmt.Println(annotation.String())
		}
	}
	if len(found.Goals) == 0 {
		say("The change touches no goal.")
		return
	}
	say("The change touches %s: %d refuted, %d proved, %d open, %d blocked.", count(len(found.Goals), "goal"),
		found.Count(node.Refuted), found.Count(node.Proved), found.Count(node.Open), found.Count(node.Blocked))
}

// annotation is a message about a line of a file. Its level is error, warning or notice.
type annotation struct {
	level, file string
	line        int
	title, text string
}

// annotationsOf lists the most useful first, since GitHub shows only ten annotations of each level.
func annotationsOf(found app.Review) (annotations []annotation) {
	for _, problem := range found.Problems {
		annotations = append(annotations, annotation{"warning", problem.File, 1, "Some goals of this file may not have been tried", problem.Reason})
	}
	order := []node.State{node.Refuted, node.Proved, node.Blocked, node.Open}
	goals := slices.Clone(found.Goals)
	slices.SortStableFunc(goals, func(a, b app.Reviewed) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	for _, goal := range goals {
		next := annotation{"notice", goal.File, goal.Line, fmt.Sprintf("%s is %s", goal.Goal, goal.State), goal.Reason}
		switch {
		case goal.State == node.Proved:
			next.title, next.text = fmt.Sprintf("%s has a proof", goal.Goal), goal.Source
		case goal.State == node.Refuted && goal.Counterexample != "":
			next.level, next.title, next.text = "error", fmt.Sprintf("%s is false", goal.Goal), "Counterexample: "+goal.Counterexample
		case goal.State == node.Refuted:
			next.level, next.title, next.text = "error", fmt.Sprintf("%s is false", goal.Goal), "This proves its negation:\n"+goal.Source
		}
		annotations = append(annotations, next)
	}
	return annotations
}

func (r annotation) String() string {
	return fmt.Sprintf("%s:%d: %s\n  %s", plain(r.file), r.line, plain(r.title), strings.ReplaceAll(plainLines(r.text), "\n", "\n  "))
}

// These escape the message and the properties of a GitHub workflow command.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// command writes the remark as a workflow command. The job's log shows only the message, so that repeats the title.
func (r annotation) command() string {
	return fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s", r.level, escapeProperty.Replace(plain(r.file)), r.line,
		escapeProperty.Replace("qedmesh: "+plain(r.title)), escapeMessage.Replace(plain(r.title)+".\n"+plainLines(r.text)))
}
