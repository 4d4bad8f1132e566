package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func submitCommand() *cli.Command {
	return &cli.Command{
		Name:  "submit",
		Usage: "open pull requests for the proofs",
		Description: "Builds the proofs on upstream's head, pushes a branch to your fork and opens a pull request for it.\n" +
			"Off GitHub it only pushes the branch. Run again, it rebases those that conflict and closes those\n" +
			"that are no longer needed. The token comes from GH_TOKEN, GITHUB_TOKEN or `gh auth token`.\n\n" +
			"Example:\n  qedmesh run --until-idle && qedmesh submit",
		Flags:  []cli.Flag{reducedFlag("submit")},
		Action: submit,
	}
}

func submit(c *cli.Context) error {
	options := commonOptions(c)
	options.Workers, options.Reduced = defaultWorkers(), c.Bool("reduced")
	if !c.Bool("json") {
		options.Report = new(progress).notice
	}
	status, err := app.Submit(c.Context, options)
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		err = printJSON(status)
	case len(status.Pulls)+len(status.Waiting)+len(status.Failures) == 0:
		say("There is no proof left to submit. `%s` looks for more.", nextCommand(c, "run --until-idle"))
	default:
		printOutbox(status)
	}
	return cmp.Or(daemon.OutboxError(status), err)
}

func submitFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "submit", Usage: "follow upstream, and open pull requests for the proofs", DisableDefaultText: true},
		&cli.StringFlag{Name: "adopt-after", Value: usertext.Duration(node.DefaultGrace), Usage: "with --submit, the `TIME` after which a donor's proof is submitted for it"},
	}
}

func readSubmitFlags(c *cli.Context, options *daemon.Options) error {
	grace, err := readDuration(c, "adopt-after", time.Second, 24*time.Hour, "2m")
	options.Submit = daemon.SubmitOptions{Enabled: c.Bool("submit"), Grace: grace}
	return err
}

// printOutbox prints the pull requests, and why other proofs wait. It prints nothing for a node that does not submit.
func printOutbox(status *outbox.Status) {
	if status == nil {
		return
	}
	pushed := false
	for _, pull := range status.Pulls {
		label := string(pull.State)
		if pull.State == outbox.Opened && pull.URL == "" {
			label, pushed = "pushed", true
		}
		field(label, fmt.Sprintf("%s  %s", cmp.Or(pull.URL, "branch "+pull.Branch), pull.Title))
		if pull.Problem != "" {
			field("", "it "+pull.Problem)
		}
	}
	if pushed {
		field("note", "upstream is not on GitHub, so no pull request is open: ask its maintainers to merge these branches of your fork")
	}
	var reasons []string
	waiting := map[string][]string{}
	for _, wait := range status.Waiting {
		if !slices.Contains(reasons, wait.Reason) {
			reasons = append(reasons, wait.Reason)
		}
		waiting[wait.Reason] = append(waiting[wait.Reason], string(wait.Goal))
	}
	for _, reason := range reasons {
		goals := waiting[reason][0]
		if more := len(waiting[reason]) - 1; more > 0 {
			goals += fmt.Sprintf(" and %d more", more)
		}
		field("waiting", goals+": "+reason)
	}
	for _, failure := range status.Failures {
		field("failing", failure)
	}
	if waste := status.Waste; waste.Total > 0 {
		field("waste", fmt.Sprintf("%d of %s from forks closed unmerged (%.4f)", waste.Closed, count(waste.Total, "pull request"), waste.Ratio))
	}
}
