package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/daemon"
)

type summaryEvent struct {
	Event string `json:"event"`
	daemon.Summary
}

func printSummary(c *cli.Context, options daemon.Options, summary daemon.Summary) {
	switch {
	case summary.Joined:
		say("The mesh has proved %d of %s. `%s` goes on from here, and `%s` removes it all.", summary.Proved, count(summary.Goals, "goal"), again(c, "run"), again(c, "leave"))
		return
	case summary.Goals == 0 && c.Err() != nil:
		say("Stopped.")
		return
	case summary.Goals == 0 && summary.Err() != nil:
		return
	case summary.Goals == 0 && len(options.Goals) > 0:
		say("No goal matches --goal, which takes an id, a glob of ids or a theorem's full name. `%s` lists the ids.", again(c, "goals"))
		return
	case summary.Goals == 0:
		say("There is nothing to prove: the project has no `sorry` that Lean can reach.")
		return
	}
	say("")
	say("Proved %d of %s.", summary.Proved, count(summary.Goals, "goal"))
	if summary.Submitted > 0 {
		say("Already submitted or merged: %d.", summary.Submitted)
	}
	if summary.Refuted > 0 {
		say("Found %d to be false; `%s` gives a counterexample.", summary.Refuted, again(c, "show GOAL"))
	}
	if summary.Blocked > 0 {
		say("%d more cannot be tried yet; `%s` says why.", summary.Blocked, again(c, "goals"))
	}
	if summary.Proved > summary.Submitted && summary.Outbox == nil {
		say("  %s   shows the proofs", again(c, "apply --diff"))
		say("  %s          writes them into your files", again(c, "apply"))
		say("  %s         opens pull requests", again(c, "submit"))
	}
	switch left := summary.Goals - summary.Proved - summary.Refuted - summary.Blocked; {
	case left > 0 && c.Err() != nil:
		say("Run it again to go on from here.")
	case left > 0:
		say("To try the other %d for longer: %s", left, again(c, "run --until-idle --budget "+(6*options.Budget).String()))
	}
}

// again writes a command for the user to type next, about the same node.
func again(c *cli.Context, command string) string {
	line := "qedmesh " + command
	for _, flag := range []string{"repo", "data"} {
		if c.IsSet(flag) {
			line += " --" + flag + " " + shellWord(c.String(flag))
		}
	}
	return line
}
