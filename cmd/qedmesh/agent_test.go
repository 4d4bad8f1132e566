package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// forAgentsOnly runs a node whose own tactics take no goal.
var forAgentsOnly = []string{"run", "--goal", "Nothing:*", "--workers", "1", "--no-lan", "--budget", "300ms"}

const agentGoals = `opaque secret : Nat → Nat
def twice (n : Nat) := n + n
theorem twice_eq (n : Nat) : twice n = 2 * n := by
  sorry
theorem wrong (n : Nat) : twice n ≠ 4 := sorry
theorem term (p q : Prop) (f : p → q) (hp : p) : q := sorry
theorem repaired (n : Nat) : n + 0 = n ∧ n ≤ n + 1 := sorry
theorem hard (n : Nat) : (∃ f : Nat → Nat, f n = secret n ∧ ∀ k, f (k + n + 1) = secret (k * k)) ∧ n = n := by
  sorry
`

const hardPart = "exact ⟨fun i => if i = n then secret n else secret ((i - n - 1) * (i - n - 1)), by simp, fun k => by\n" +
	"  have : k + n + 1 - n - 1 = k := by omega\n  simp only [this]; split <;> first | omega | rfl⟩"

func (u *user) offer(status int, goal, text string, flags ...string) daemon.Offering {
	u.t.Helper()
	command := u.program(append([]string{"offer", "--json", goal, "-"}, flags...)...)
	command.Stdin = strings.NewReader(text)
	return answered[daemon.Offering](u.finish(command), status)
}

func TestAnAgentWorksFromAPlainShell(t *testing.T) {
	t.Parallel()
	const file = "Work/Basic.lean"
	u := newUser(t, map[string]string{file: agentGoals})
	taking := decode[daemon.Taking](u.run("take", "--json", "twice_eq", "--as", "ada\n\x1b"))
	require.Equal(t, []any{crdt.Task("Work.Basic:twice_eq"), file, 4}, []any{taking.Goal, taking.File, taking.Line})
	require.Equal(t, []string{"def twice (n : Nat) := n + n"}, taking.Definitions)
	require.Equal(t, "n : Nat\n⊢ twice n = 2 * n", taking.State)
	require.Contains(t, answered[daemon.Taking](u.run("take", "--json", "twice_eq"), 1).Reason, "taken by ada \ufffd on this node")
	u.run("drop", "twice_eq", "--as", "bob").fails(1, "only that agent")
	u.run("drop", "twice_eq", "--note", strings.Repeat("long ", 1000)).fails(2, "not dropped")
	u.run("drop", "twice_eq", "--note", "unfold it first").must()
	require.Contains(t, u.run("take", file+":4", "--as", "bob").must().stdout, "  | unfold it first")

	whole := "```lean\r\ntheorem step (k : Nat) : k + k = 2 * k := by omega\r\n\r\ntheorem twice_eq (n : Nat) : twice n = 2 * n := step n\r\n```\r\n"
	require.Equal(t, daemon.OfferedProof, u.offer(0, "twice_eq", whole).Kind)
	sketch := u.offer(0, "hard", "constructor\n· sorry\n· sorry", "--as", "cy")
	require.Equal(t, daemon.OfferedSketch, sketch.Kind)
	require.Len(t, sketch.Parts, 1, "tactics close the other")
	require.Equal(t, []crdt.Task{sketch.Goal}, u.offer(0, "hard-s1", hardPart).Completes)
	require.Equal(t, agentGoals, u.read(file), "only apply writes")

	require.Contains(t, []int{5, 6, 7}, decode[daemon.Taking](u.run("take", "--json")).Line, "one of those that are left")

	by := map[crdt.Task]string{}
	for _, goal := range decode[[]node.Listing](u.run("goals", "--json")) {
		by[goal.ID] = goal.By
	}
	require.Equal(t, []string{"bob", "cy"}, []string{by[taking.Goal], by[sketch.Goal]})
	u.run("apply").must()
	require.Equal(t, 3, strings.Count(u.read(file), "sorry"))
}

func TestOffersAreJudged(t *testing.T) {
	t.Parallel()
	// Cases with one goal share a module.
	files, goalOf := map[string]string{"Work/Basic.lean": agentGoals}, map[string]string{}
	cases, err := filepath.Glob("../../verify/check/testdata/cases/reject-*")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, dir := range cases {
		goal := mustRead(t, dir, "goal.lean")
		module := "Case" + crdt.Sum(goal).String()[:8]
		files["Work/"+module+".lean"], goalOf[dir] = string(goal), "Work."+module+":target"
	}
	u := newUser(t, files)
	running := u.start(forAgentsOnly...)
	u.awaitStatus(func(s daemon.Status) bool { return s.Running && !s.Reading })

	for _, dir := range cases {
		if filepath.Base(dir) == "reject-auto-implicit" { // its fault is a definition that it lacks, and an offer has those of the goal's file
			continue
		}
		ran := u.run("offer", "--json", "--timeout", "500ms", goalOf[dir], string(mustRead(t, dir, "proof.lean")))
		var offering daemon.Offering
		require.NoError(t, json.Unmarshal([]byte(ran.stdout), &offering), "%s: %s", dir, ran.stderr)
		require.Contains(t, []int{1, 3}, ran.status, "%s: %+v", dir, offering)
		require.EqualValues(t, verdictStatus[offering.Outcome], ran.status)
		require.NotEmpty(t, offering.Reason, dir)
	}
	for text, want := range map[string]string{
		"run_tac pure ()": "not allowed",
		"exact nonsense":  "Unknown identifier",
		"skip":            "put `sorry` there",
		"skip\nsorry":     "hole",
	} {
		require.Contains(t, u.offer(1, "twice_eq", text).Reason, want, text)
	}
	refused := u.run("offer", "repaired", "have : n * n < 5 := by grind\nomega")
	require.True(t, strings.HasPrefix(refused.stdout, "reject: 1:24: `grind` failed\n"), refused.stdout)
	require.Contains(t, refused.stdout, "⊢ False")
	require.NotContains(t, refused.stdout, "[grind]")
	require.Contains(t, u.offer(1, "term", "exact absurd rfl (wrong 2)").Reason, "still open")
	require.Equal(t, []string{"n : Nat\n⊢ n + n = 2 * n"}, u.offer(1, "twice_eq", "unfold twice").Goals)
	require.Contains(t, u.offer(1, "twice_eq", "have : n = 0 := sorry\nsimp [this, twice]").Errors[0], "is false")
	require.Equal(t, []string{"⊢ ¬∀ (n : Nat), twice n ≠ 4"}, u.offer(1, "wrong", "skip", "--disproof").Goals)
	slow := "have : (List.range 1000000).foldl (· + ·) 0 = 3 := by decide +kernel\nomega"
	require.Equal(t, verify.Undecided, u.offer(3, "twice_eq", slow, "--timeout", "20ms").Outcome)
	status := u.status()
	require.Zero(t, status.Proved()+status.Goals[node.Refuted])

	u.run("try", "twice_eq", "```lean\ntheorem twice_eq (n : Nat) : twice n = 2 * n := by\n  unfold twice; omega\n```").must()
	require.Equal(t, daemon.OfferedDisproof, u.offer(0, "wrong", "fun h => h 2 rfl").Kind)
	require.Equal(t, "exact f hp", u.offer(0, "term", "f hp").Source)
	require.Contains(t, u.offer(0, "term", "apply f hp").Reason, "proved already")
	repaired := u.offer(0, "repaired", "by\n  constructor\n  · sorry\n  · omega")
	require.Equal(t, daemon.OfferedProof, repaired.Kind)
	require.NotContains(t, repaired.Source, "sorry")
	status = u.status()
	require.Equal(t, []int{2, 1}, []int{status.Proved(), status.Goals[node.Refuted]})
	running.interrupt()
}

// agentLog is what the scripted agents of one test have been told.
type agentLog struct {
	t       *testing.T
	mu      sync.Mutex
	holders map[crdt.Task]string // who was given each goal and lived
}

// work takes goals and proves them until none is free, by the calls that the commands make.
// If it is to die, it does so with its goal of that number, in the middle of a command.
func (c *agentLog) work(u *user, socket *api.Client, name string, diesAt int) {
	ctx, agent := c.t.Context(), daemon.Agent{Name: name}
	for taken := 1; !c.t.Failed(); taken++ {
		request := daemon.TakeRequest{Agent: agent}
		if taken == diesAt {
			request.Hold = daemon.MinHold
		}
		taking, err := daemon.TakeRoute.Call(ctx, socket, request)
		if !assert.NoError(c.t, err) || !taking.Taken {
			return
		}
		if taken == diesAt {
			dying := u.program("offer", string(taking.Goal), "exact h.2", "--as", name)
			if assert.NoError(c.t, dying.Start()) {
				_ = dying.Process.Kill()
				_ = dying.Wait()
			}
			return
		}
		c.mu.Lock()
		assert.Empty(c.t, c.holders[taking.Goal], "%s was also given %s", name, taking.Goal)
		c.holders[taking.Goal] = name
		c.mu.Unlock()
		offering, err := daemon.OfferRoute.Call(ctx, socket, daemon.OfferRequest{Target: daemon.Target{Goal: string(taking.Goal)}, Agent: agent, Text: "exact h.1"})
		assert.NoError(c.t, err)
		assert.Equal(c.t, verify.Verdict{Outcome: verify.Accept}, offering.Verdict)
	}
}

func TestEightAgentsOnTwoNodesFinishAHundredGoals(t *testing.T) {
	t.Parallel()
	const goals, agents = 100, 8
	files := map[string]string{}
	for goal := range goals {
		files[fmt.Sprintf("Work/Easy%d.lean", goal%2)] += fmt.Sprintf("theorem Easy_%d (p : Nat → Prop) (h : p %[1]d ∧ True) : p %[1]d := by\n  sorry\n", goal)
	}
	founder := newUser(t, files)
	users := []*user{founder, founder.fork()}
	nodes := []*process{founder.start(append(slices.Clone(forAgentsOnly), "--listen", onLoopback)...)}
	founder.awaitStatus(func(s daemon.Status) bool { return s.Running })
	nodes = append(nodes, users[1].start(append(slices.Clone(forAgentsOnly), "--invite", founder.invite().Invite)...))
	var sockets []*api.Client
	for i, running := range nodes {
		running.await(node.NoticeJoined, 1)
		socket, open := api.Dial(t.Context(), users[i].status().Data)
		require.True(t, open)
		sockets = append(sockets, socket)
	}

	// A note crosses the mesh, and is shown only to those who ask.
	users[0].run("take", "Easy_0", "--as", "early").must()
	require.Contains(t, answered[daemon.Taking](users[1].run("take", "--json", "Easy_0"), 1).Reason, "an agent on another node")
	users[0].run("drop", "Easy_0", "--note", "h.1 does it").must()
	var unasked daemon.Taking
	require.Eventually(t, func() bool {
		out, err := users[1].program("take", "--json", "Easy_0", "--token", "late").Output()
		return err == nil && json.Unmarshal(out, &unasked) == nil
	}, giveUp, pollEvery)
	require.Empty(t, unasked.Notes)
	require.Equal(t, 1, unasked.Withheld)
	asked := decode[daemon.Taking](users[1].run("take", "--json", "Easy_0", "--token", "late", "--peer-notes"))
	require.Equal(t, []daemon.Note{{Agent: "early", Text: "h.1 does it", Peer: true}}, asked.Notes)
	users[1].run("drop", "Easy_0").must()

	c := &agentLog{t: t, holders: map[crdt.Task]string{}}
	var working sync.WaitGroup
	for i, diesAt := range [agents]int{0, 0, 0, 0, 0, 1, 3, 5} {
		working.Go(func() { c.work(users[i%2], sockets[i%2], fmt.Sprint("agent", i), diesAt) })
	}
	working.Wait()
	require.Eventually(t, func() bool { // the goals of the dead may come free only now
		c.work(users[0], sockets[0], "agent0", 0)
		return len(nodes[0].seen(node.NoticeProved))+len(nodes[1].seen(node.NoticeProved)) >= goals || t.Failed()
	}, giveUp, pollEvery)
	require.Len(t, c.holders, goals)
	for _, running := range nodes {
		require.NotEmpty(t, running.seen(node.NoticeProved))
	}
	require.Len(t, slices.Concat(nodes[0].seen(node.NoticeTaken), nodes[1].seen(node.NoticeTaken)), goals+2+3, "two were dropped, and three agents died")

	last := users[1]
	last.awaitStatus(func(s daemon.Status) bool { return s.Proved() == goals })
	last.run("apply").must()
	for path, text := range files {
		require.Equal(t, strings.ReplaceAll(text, "sorry", "exact h.1"), last.read(path))
	}
	for _, running := range nodes {
		running.interrupt()
	}
}

func TestAnAgentOnAStrictGoal(t *testing.T) {
	t.Parallel()
	operator := newUser(t, map[string]string{"Work/A.lean": leasedGoals})
	u := operator.fork()
	site := startAnchor(operator, "--strict", "Work.A:hard*")
	running := u.start(append(slices.Clone(forAgentsOnly), "--invite", site.invitation())...)
	running.await(node.NoticeJoined, 1)

	u.run("take", hardGoal, "--as", "ada", "--hold", "1s").must()
	running.await(node.NoticeFenced, 1)
	require.True(t, u.offer(0, hardGoal, "omega").Late)
	require.Contains(t, u.offer(1, twinGoal, "have : a + b = b + a := sorry\nhave : ∀ f : Nat → Nat, ∃ n, f n ≤ f (n + 1) := sorry\nassumption").Reason, "cannot be split")
	require.Zero(t, u.status().Proved())

	require.False(t, u.offer(0, twinGoal, "omega").Late, "it takes a lease by itself")
	require.Equal(t, 1, u.status().Proved(), "and the answer waits for the receipt")
	require.Regexp(t, "late proof|proved already", answered[daemon.Taking](u.run("take", "--json", hardGoal), 1).Reason)
	running.await(node.NoticeProved, 2)
	running.interrupt()
	site.running.interrupt()
}
