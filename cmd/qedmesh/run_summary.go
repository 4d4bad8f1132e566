package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

type summaryEvent struct {
	Event string `json:"event"`
	daemon.Summary
}

func printSummary(c *cli.Context, options daemon.Options, summary daemon.Summary) {
	switch {
	case summary.Goals == 0 && c.Err() != nil:
		say("Stopped.")
	case summary.Goals == 0 && summary.Err() != nil:
	case summary.Goals == 0 && len(options.Goals) > 0:
		say("No goal matches --goal, which takes an id, a glob of ids or a theorem's full name. `%s` lists the ids.", nextCommand(c, "goals"))
	case summary.Goals == 0:
		say("There is nothing to prove: the project has no `sorry` that Lean can reach.")
	default:
		printOutcome(c, summary)
		if !summary.Joined {
			printNextSteps(c, options, summary)
		}
	}
	if summary.Joined {
		say("`%s` goes on from here, and `%s` removes it all.", runAgain(c), nextCommand(c, "leave"))
	}
}

func printOutcome(c *cli.Context, summary daemon.Summary) {
	say("")
	say("Proved %d of %s%s.", summary.Proved, count(summary.Goals, "goal"), byWhom(summary.Provers))
	if peers := summary.PeersReached; peers != nil && *peers == 0 {
		say("No peer was reached, so this run neither got nor shared any proof.")
	}
	if summary.Submitted > 0 {
		say("Already submitted or merged: %d.", summary.Submitted)
	}
	printReduced(c, summary.Reduced)
	if summary.Refuted > 0 {
		say("Found %d to be false; `%s` gives a counterexample.", summary.Refuted, nextCommand(c, "show GOAL"))
	}
	if summary.Blocked > 0 {
		say("%d more cannot be tried yet; `%s` says why.", summary.Blocked, nextCommand(c, "goals"))
	}
	for _, skipped := range summary.Skipped {
		reason := skipReasons[skipped.Reason]
		if skipped.Reason == daemon.Reserved {
			reason = fmt.Sprintf("left to people (%s: %s); --goal tries here", skipped.First[0], skipped.Detail)
		}
		say("Skipped %s (%s): %s.", count(skipped.Goals, "goal"), someOf(skipped), reason)
	}
	printNeedAxioms(summary.NeedAxioms)
	printProblems(summary.Problems, func(text string) { say("Problem in %s", text) })
}

// printReduced names the first few reduced goals, and their lemmas.
func printReduced(c *cli.Context, reduced []project.Reduction) {
	const shown = 5
	if len(reduced) == 0 {
		return
	}
	say("Reduced %d more to lemmas that are still open; `%s` writes those proofs too.", len(reduced), nextCommand(c, "apply --reduced"))
	for _, goal := range reduced[:min(len(reduced), shown)] {
		say("  %s rests on %s", goal.Task, node.JoinTasks(goal.RestsOn))
	}
	if len(reduced) > shown {
		say("  and %d more, which `%s` lists", len(reduced)-shown, nextCommand(c, "goals"))
	}
}

// printNeedAxioms prints a line for each of the first few reasons.
func printNeedAxioms(needs []daemon.NeedsAxiom) {
	const shown = 5
	var reasons []string
	goals := map[string][]string{}
	for _, need := range needs {
		if goals[need.Reason] == nil {
			reasons = append(reasons, need.Reason)
		}
		goals[need.Reason] = append(goals[need.Reason], string(need.Goal))
	}
	for _, reason := range reasons[:min(len(reasons), shown)] {
		named := goals[reason][0]
		if more := len(goals[reason]) - 1; more > 0 {
			named += fmt.Sprintf(" and %d more", more)
		}
		say("%s: %s.", named, reason)
	}
	if len(reasons) > shown {
		say("More goals need other axioms; --json lists them.")
	}
}

var skipReasons = map[node.Skip]string{
	node.FailedEarlier: "an earlier run found no proof, and nothing relevant has changed since; --goal tries again",
	node.PeerFailed:    "a peer found no proof with this budget; --goal tries here",
	node.NoLease:       "a strict goal needs a lease, and this node got none",
}

func someOf(skipped daemon.Skipped) string {
	var names []string
	for _, task := range skipped.First {
		names = append(names, string(task))
	}
	if skipped.Goals > len(names) {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// byWhom writes ": 3 by this node, 2 by lab-7c01", or nothing.
func byWhom(provers []daemon.Prover) string {
	const named = 5
	var shares []string
	others := 0
	for i, prover := range provers {
		switch {
		case prover.Self:
			shares = slices.Insert(shares, 0, fmt.Sprintf("%d by this node", prover.Goals))
		case i < named:
			shares = append(shares, fmt.Sprintf("%d by %s", prover.Goals, prover.Agent))
		default:
			others += prover.Goals
		}
	}
	if others > 0 {
		shares = append(shares, fmt.Sprintf("%d by others", others))
	}
	if len(shares) == 0 {
		return ""
	}
	return ": " + strings.Join(shares, ", ")
}

// printProblems prints a line for each of the first few, and counts the rest.
func printProblems(problems []node.Problem, printOne func(string)) {
	const shown = 3
	for _, problem := range problems[:min(len(problems), shown)] {
		printOne(problem.String())
	}
	if len(problems) > shown {
		printOne(count(len(problems)-shown, "more file") + ", which --json lists")
	}
}

func printNextSteps(c *cli.Context, options daemon.Options, summary daemon.Summary) {
	if summary.Proved > summary.Submitted && summary.Outbox == nil {
		say("  %s   shows the proofs", nextCommand(c, "apply --diff"))
		say("  %s          writes them into your files", nextCommand(c, "apply"))
		say("  %s         opens pull requests", nextCommand(c, "submit"))
	}
	left := summary.Goals - summary.Proved - summary.Refuted - summary.Blocked - len(summary.Reduced)
	for _, skipped := range summary.Skipped {
		if skipped.Reason == node.NoLease || skipped.Reason == daemon.Reserved { // more time would not help
			left -= skipped.Goals
		}
	}
	for _, need := range summary.NeedAxioms {
		if need.State == node.Open {
			left--
		}
	}
	switch {
	case left > 0 && c.Err() != nil:
		say("Run it again to go on from here.")
	case left > 0:
		say("To try %s for longer: %s", count(left, "open goal"), longerRun(c, options.Budget))
	}
}

// longerRun returns a run with more time, on the same goals, and alone if this one is.
func longerRun(c *cli.Context, budget time.Duration) string {
	return nextCommand(c, "run --until-idle --budget "+longerBudget(budget)+copyFlags(c, "goal", "sorries", "alone"))
}

// longerBudget returns the --budget to suggest after one that was not enough.
func longerBudget(budget time.Duration) string {
	return usertext.Duration(min(6*budget, 24*time.Hour))
}

// nextCommand returns a command line for the user to type next, with this command's --repo and --data.
func nextCommand(c *cli.Context, command string) string {
	return "qedmesh " + command + copyFlags(c, "repo", "data", "axiom") // the goals' bindings depend on the axioms
}

// copyFlags writes those of the named flags that are set as the user would type them, each after a space.
func copyFlags(c *cli.Context, names ...string) (words string) {
	for _, name := range names {
		switch c.Value(name).(type) {
		case bool:
			if c.Bool(name) {
				words += " --" + name
			}
		case cli.StringSlice:
			for _, value := range c.StringSlice(name) {
				words += " --" + name + " " + shellWord(value)
			}
		default:
			if c.IsSet(name) {
				words += " --" + name + " " + shellWord(c.String(name))
			}
		}
	}
	return words
}
