package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// leaseReport is an answer as --json prints it.
type leaseReport struct {
	// Granted says that the request was carried out or, for inspect, that a lease is in force.
	Granted bool       `json:"granted"`
	Slot    uint8      `json:"slot"`
	Epoch   crdt.Epoch `json:"epoch"`
	anchor.Answer
}

func reportOf(op anchor.Op, answer anchor.Answer) leaseReport {
	report, lease := leaseReport{Granted: answer.Refusal == "", Answer: answer}, answer.Lease
	if op == anchor.Inspect {
		at := slices.IndexFunc(answer.Holders, func(holder anchor.Status) bool { return holder.Phase.Writes() })
		report.Granted = at >= 0
		if report.Granted {
			lease = &answer.Holders[at]
		}
	}
	if lease != nil {
		report.Slot, report.Epoch = lease.Slot, lease.Epoch
	}
	return report
}

func printLeaseAnswer(c *cli.Context, request anchor.Request, answer anchor.Answer) {
	switch lease := answer.Lease; {
	case answer.Story != nil:
		printLeaseStory(answer)
	case lease != nil && lease.Phase.Writes():
		renew := "lease renew " + shellWord(string(request.Task))
		if c.IsSet("owner") {
			renew += " --owner " + shellWord(request.Owner)
		}
		say("%s: %v.", lease.Task, lease)
		say("Before then, run `%s`. It cannot be renewed past %v.", nextCommand(c, renew), lease.Deadline)
		for _, line := range describeCuts(request, *lease, time.Now()) {
			say("%s", line)
		}
	default:
		say("%s: %s.", request.Task, answer.Reason)
	}
	for _, similar := range answer.Similar {
		say("%s has the same statement. If it is the same task, list it under [aliases] in qedmesh.toml.", similar)
	}
}

// describeCuts says which of a request's times were longer than the anchor gave.
func describeCuts(request anchor.Request, lease anchor.Status, now time.Time) (lines []string) {
	const clockError = 5 * time.Minute // between the anchor and this machine
	note := func(flag string, asked, given time.Duration) {
		if given+clockError < asked {
			lines = append(lines, fmt.Sprintf("--%s %s was cut to %s by the lease's limits.", flag, usertext.Duration(asked), usertext.Duration(given.Round(time.Minute))))
		}
	}
	if request.TTL != 0 {
		note("ttl", request.TTL, crdt.Time(lease.Expires).Sub(crdt.At(now)))
	}
	note("deadline", request.Deadline, crdt.Time(lease.Deadline).Sub(crdt.Time(lease.Acquired)))
	return lines
}

func printLeaseStory(answer anchor.Answer) {
	story := answer.Story
	say("%s: %s.", story.Task, answer.Reason)
	say("It has used %d of its %s, and may be held by %d at a time.", story.Spent, count(story.Lifetime, "attempt"), story.Slots)
	for _, alias := range story.Aliases {
		say("  alias    %s", alias)
	}
	for _, holder := range answer.Holders {
		for _, note := range []string{holder.Metadata, holder.Progress} {
			if note != "" {
				say("  note     %s: %s", holder.Name, note)
			}
		}
	}
	for _, past := range story.Past {
		say("  earlier  %v", past)
		if past.Late {
			say("           its result, %v, can be salvaged", past.Candidate)
		}
	}
	for _, denial := range answer.Events {
		say("  refused  %s at %v: %s", denial.Name, denial.At, denial.Reason)
	}
}
