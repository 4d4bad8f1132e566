package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/bench/must"
)

const (
	agentCount = 8
	// memoryRatio is how many times less memory the agents must take than as many language servers.
	memoryRatio = 4
)

// agentsMemory compares agents that share a node with agents that each have a language server. One side runs at a time, so that
// neither pays for the other's pages.
func (b *bench) agentsMemory(ctx context.Context) {
	text := agentsFile(longFamilies, agentCount)
	u := b.newBuiltUser(ctx, text)
	theirs := b.serversFootprint(ctx, u.project, text)
	for _, workers := range slices.Compact([]int{min(runtime.GOMAXPROCS(0), agentCount), agentCount}) { // the default, and its largest value
		ours, _ := b.runAgents(ctx, u, agentCount, workers)
		b.add(
			smaller(fmt.Sprintf("%d agents at the end of 2,000 lines, their node and up to %d workers, by PSS", agentCount, workers), ours.proportional, fmt.Sprint(agentCount, " servers"), theirs.proportional),
			smaller("The same, with each mapped file counted once", ours.alone, "the same", theirs.alone),
		)
	}
}

func smaller(work string, ours uint64, rival string, theirs uint64) row {
	return row{work: work, ours: fmt.Sprintf("%d MB", ours>>20), against: fmt.Sprintf("%s: %d MB", rival, theirs>>20)}.atLeast(float64(theirs)/float64(ours), memoryRatio)
}

func (b *bench) serversFootprint(ctx context.Context, project, text string) footprint {
	var processes []*exec.Cmd
	for range agentCount {
		server := b.startServer(ctx, project, longPath, text)
		defer server.close()
		for _, e := range edits {
			server.edit("  " + e.tactics)
			server.settle()
		}
		processes = append(processes, server.cmd)
	}
	return footprintOf(processes)
}

// manyAgents compares 40 agents with 4, in a short file. The memory is that of all their processes and the node's.
func (b *bench) manyAgents(ctx context.Context) {
	const usual, tenfold, families = 4, 40, 10
	spent := func(agents int) cost {
		memory, cpu := b.runAgents(ctx, b.newBuiltUser(ctx, agentsFile(families, agents)), agents, runtime.GOMAXPROCS(0))
		return cost{cpu: cpu, memory: int64(memory.alone)} //nolint:gosec // it is far below 2^63
	}
	b.add(growth(fmt.Sprintf("Serving %d agents", tenfold), spent(usual), spent(tenfold)))
}

// runAgents has the agents all at once take a goal each, and make the same edits as the servers get.
func (b *bench) runAgents(ctx context.Context, u user, count, workers int) (memory footprint, cpu time.Duration) {
	node := u.start(ctx, "run", "--goal", "None:*", "--no-lan", "--workers", fmt.Sprint(workers))
	defer node.stop()
	node.await(ctx, func(status) bool { return true })
	processes := []*exec.Cmd{node.cmd}
	var agents errgroup.Group
	for i := range count {
		server := u.invoke(ctx, "mcp")
		client := sdk.NewClient(&sdk.Implementation{Name: fmt.Sprint("agent", i)}, nil)
		session := must.Get(client.Connect(ctx, &sdk.CommandTransport{Command: server}, nil))
		defer session.Close()
		processes = append(processes, server)
		agents.Go(func() error { return workAsAgent(ctx, session, fmt.Sprint("easy", i)) })
	}
	must.Do(agents.Wait())
	for _, process := range processes {
		cpu += costSoFar(process).cpu
	}
	return footprintOf(processes), cpu
}

func workAsAgent(ctx context.Context, session *sdk.ClientSession, goal string) error {
	call := func(tool string, arguments object, wanted string) error {
		result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			return err
		}
		if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, wanted) {
			return fmt.Errorf("%s %v answers: %s", tool, arguments, text)
		}
		return nil
	}
	if err := call("take", object{"goal": goal}, ": took "); err != nil {
		return err
	}
	for _, e := range edits {
		wanted := "Not closed"
		if e.closes {
			wanted = "Closed."
		}
		if err := call("try", object{"goal": "target", "text": e.tactics}, wanted); err != nil {
			return err
		}
	}
	return nil
}
