package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

const (
	defaultGoals     = 30
	longestStatement = 160 // in characters
)

type goalsArguments struct {
	File  string `json:"file,omitempty" jsonschema:"only the goals in this file or folder"`
	State string `json:"state,omitempty" jsonschema:"only the goals in this state, such as open or proved"`
	Skip  int    `json:"skip,omitempty" jsonschema:"how many to pass over; 30 are listed at a time"`
}

func (s *session) goals(ctx context.Context, _ daemon.Agent, arguments goalsArguments) (answer, error) {
	if arguments.Skip < 0 {
		return answer{}, fault.Usagef("skip must be 0 or more, and not %d", arguments.Skip)
	}
	var files []string
	if arguments.File != "" {
		files = append(files, arguments.File)
	}
	wanted, err := s.Filter(files, strings.Fields(arguments.State))
	if err != nil {
		return answer{}, err
	}
	goals, err := call(ctx, s.Node, daemon.GoalsRoute, node.Order{})
	goals = slices.DeleteFunc(goals, func(goal node.Listing) bool { return !wanted(goal) })
	lines := []string{cmp.Or(countByState(goals), "No goals.")}
	goals = goals[min(arguments.Skip, len(goals)):]
	for _, goal := range goals[:min(defaultGoals, len(goals))] {
		lines = append(lines, s.describe(goal))
	}
	if len(goals) > defaultGoals {
		lines = append(lines, fmt.Sprintf("%d more follow, from skip=%d.", len(goals)-defaultGoals, arguments.Skip+defaultGoals))
	}
	return answer{text: strings.Join(lines, "\n")}, err
}

// countByState writes a line such as "3 open, 1 proved".
func countByState(goals []node.Listing) string {
	counts := map[node.State]int{}
	for _, goal := range goals {
		counts[goal.State]++
	}
	var parts []string
	for _, state := range node.States {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

// describe writes a goal's line. It has nothing that a peer may have written, such as the statement of a part, unless the user allows that.
func (s *session) describe(goal node.Listing) string {
	statement := strings.Join(strings.Fields(goal.Statement), " ")
	if goal.Parent != "" && !s.PeerNotes {
		statement = "(a part of " + string(goal.Parent) + ")"
	}
	if len(goal.Tried) > 0 && goal.State == node.Open {
		statement = "(tried) " + statement
	}
	return usertext.Plain(fmt.Sprintf("%s %s %s:%d %s", goal.State, goal.ID, goal.File, goal.Line, usertext.Shorten(statement, longestStatement)))
}
