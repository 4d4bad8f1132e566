package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/node"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "say what the node is doing, or why it is idle",
		Description: "Example:\n  qedmesh status --json | jq .digest",
		Action: func(c *cli.Context) error {
			status, err := call(c, daemon.StatusRoute, api.None{})
			return printResult(c, status, err, func() { printStatus(status) })
		},
	}
}

// field prints a labelled line, unless the text is empty.
func field(label, text string) {
	if text != "" {
		say("%-10s %s", label, text)
	}
}

func printStatus(status daemon.Status) {
	field("agent", fmt.Sprintf("%s (key %s)", status.Agent, status.Key.Short()))
	field("project", status.Project)
	field("data", status.Data)
	if up := status.Upstream; up != nil {
		field("upstream", fmt.Sprintf("%s of %s, at %.12s", up.Branch, up.URL, cmp.Or(up.Head, "(moving)")))
	}
	field("recovered", describeRecovery(status.Recovered))
	field("goals", describeGoals(status.Status))
	printProblems(status.Problems, func(text string) { field("problem", text) })
	field("parts", countStates(status.Parts, 0))
	if status.Strict > 0 {
		field("strict", count(status.Strict, "goal")+", attempted only under an anchor's lease")
	}
	for _, task := range status.Working {
		field("trying", string(task))
	}
	if status.Checks > 0 {
		field("checking", count(status.Checks, "proof"))
	}
	label := "note"
	if status.Paused {
		label = "paused"
	} else if len(status.Working) == 0 && status.Checks == 0 {
		label = "idle"
	}
	for _, reason := range status.Reasons {
		field(label, reason)
	}
	if len(status.Lanes) > 1 {
		printLanes(status.Lanes)
	}
	printMesh(status.Mesh)
	if status.Running {
		field("peers", fmt.Sprintf("%d connected%s", status.Peers, listMembers(status.Members)))
	}
	printOutbox(status.Outbox)
	if spent := status.Attempts; spent > 0 {
		field("attempts", fmt.Sprintf("%v of CPU, %.1f%% of it duplicated", spent.Round(time.Second/10), 100*status.Duplicated.Seconds()/spent.Seconds()))
	}
	field("caps", listCaps(status.Caps))
	field("used", status.String())
	field("digest", status.Digest.String())
}

func describeGoals(status node.Status) string {
	counts := countStates(status.Goals, status.Failed)
	if counts == "" && status.Reading {
		return "not yet read"
	}
	return cmp.Or(counts, "none")
}

func describeRecovery(found *daemon.Recovery) string {
	if found == nil {
		return ""
	}
	told := fmt.Sprintf("%s in %s, after a run that did not stop cleanly", count(found.Proofs, "proof"), count(found.Records, "record"))
	if found.Damaged {
		told += "; the store was damaged, and has been rebuilt"
	}
	return told
}

func listCaps(caps []donor.Setting) string {
	told := make([]string, len(caps))
	for i, setting := range caps {
		told[i] = setting.Name + "=" + setting.Value
	}
	return strings.Join(told, " ")
}

func printLanes(lanes []node.LaneStatus) {
	for _, lane := range lanes {
		field("lane", fmt.Sprintf("%s (T%d): %s in %s, %d running", lane.Name, lane.Tier, count(lane.Proofs, "proof"), count(lane.Attempts, "attempt"), lane.Running))
	}
}

func countStates(counts map[node.State]int, tried int) string {
	var parts []string
	for _, state := range node.States {
		if goals := counts[state]; goals > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", goals, state))
		}
		if state == node.Open && tried > 0 && len(parts) > 0 {
			parts[0] += fmt.Sprintf(" (%d tried)", tried)
		}
	}
	return strings.Join(parts, ", ")
}

func listMembers(members []node.Member) string {
	const most = 8
	if len(members) == 0 {
		return ""
	}
	var names []string
	for _, member := range members[:min(len(members), most)] {
		names = append(names, fmt.Sprintf("%s (%s)", member.Agent, member.Key.Short()))
	}
	if len(members) > most {
		names = append(names, fmt.Sprintf("and %d more", len(members)-most))
	}
	return "; in the mesh: " + strings.Join(names, ", ")
}
