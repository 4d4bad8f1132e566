package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/node"
)

// No search guesses a list with a given code, so those goals wait for a model.
const codes = `def code : List Nat → Nat
  | [] => 7
  | x :: xs => (code xs * code xs + 31 * x) % 1000003

def Coded (n : Nat) : Prop := ∃ xs, xs.length = 3 ∧ (∀ x ∈ xs, 500 < x ∧ x < 1000) ∧ code xs = n
`

// Two lists, and their codes.
const (
	firstList, firstCode   = "[977, 613, 859]", "783304"
	secondList, secondCode = "[541, 991, 727]", "431783"

	bothCoded = "Coded " + firstCode + " ∧ Coded " + secondCode
)

func fenced(proofs ...string) string {
	return "```lean\n" + strings.Join(proofs, "\n```\n```lean\n") + "\n```\n"
}

// commandModel returns a lane whose program has an answer for one target, and fails at any other.
func commandModel(t *testing.T, target string, proofs ...string) string {
	script := filepath.Join(t.TempDir(), "model")
	text := fmt.Sprintf("#!/bin/sh\nif grep -Fx '⊢ %s' >/dev/null; then cat <<'END'\n%sEND\nelse echo 'No idea.'; fi\n", target, fenced(proofs...))
	require.NoError(t, os.WriteFile(script, []byte(text), 0o700))
	return "command:" + script + " rounds=1"
}

// serverModel returns a lane on loopback that knows one list. Only a server may see a peer's sketch.
func serverModel(t *testing.T, name, list string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		content, _ := json.Marshal(fenced("exact ⟨" + list + ", by decide⟩"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"model":"stand-in","choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%s}}]}`, content)
	}))
	t.Cleanup(server.Close)
	return "openai:" + name + " rounds=1 url=" + server.URL + "/v1"
}

// awaitGoal waits for an event of one of the kinds about a goal.
func (p *process) awaitGoal(task crdt.Task, kinds ...node.NoticeKind) {
	p.t.Helper()
	heard := p.until(func(events []event) bool {
		return slices.ContainsFunc(events, func(e event) bool { return e.Goal == task && slices.Contains(kinds, e.Event) })
	})
	if !heard { // so the process has ended, and its events may be read
		require.FailNow(p.t, "the process ended early", "wanted %v of %s\nevents: %v\nstderr: %s", kinds, task, p.events, &p.stderr)
	}
}

func (u *user) story(task crdt.Task) daemon.Story {
	u.t.Helper()
	return decode[daemon.Story](u.run("show", string(task), "--json"))
}

// deeds lists who did something to a goal.
func deeds(story daemon.Story, did node.Deed) (agents []string) {
	for _, event := range story.Events {
		if event.Did == did {
			agents = append(agents, event.Agent)
		}
	}
	return agents
}

func TestAGoalIsSplitOnOneNodeAndItsPartsAreProvedOnTwoOthers(t *testing.T) {
	t.Parallel()
	const whole crdt.Task = "Work.Codes:both"
	ada := newUser(t, map[string]string{"Work/Codes.lean": codes + "\ntheorem both : " + bothCoded + " := by\n  sorry\n"})
	bob, eve := ada.fork(), ada.fork()
	start := func(u *user, agent, model string, flags ...string) *process {
		return u.start(append([]string{"run", "--workers", "1", "--budget", "20ms", "--agent-id", agent, "--model", model}, flags...)...)
	}
	sketch := "have first : Coded " + firstCode + " := sorry\nhave second : Coded " + secondCode + " := by\n  sorry\nexact ⟨first, second⟩"
	splitter := start(ada, "ada", commandModel(t, bothCoded, sketch), "--listen", onLoopback)
	splitter.awaitGoal(whole, node.NoticeSplit)
	parts := ada.story(whole).Parts
	require.Equal(t, []crdt.Task{whole + "-s1", whole + "-s2"}, parts)
	binding := ada.story(parts[1]).Binding
	invite := ada.invite().Invite

	first := start(bob, "bob", serverModel(t, "one", firstList), "--invite", invite)
	first.awaitGoal(parts[0], node.NoticeProved)
	splitter.awaitGoal(parts[0], node.NoticeAccepted)
	first.interrupt()

	// Cut off from the others, a third node splits the goal its own way.
	splitter.interrupt()
	rival := start(eve, "eve", commandModel(t, bothCoded, "constructor\n· sorry\n· sorry"), "--invite", invite)
	rival.awaitGoal(whole, node.NoticeSplit)
	rival.interrupt()
	splitter = start(ada, "ada", commandModel(t, bothCoded, sketch), "--listen", onLoopback)
	ada.awaitStatus(func(s daemon.Status) bool { return s.Running })
	invite = ada.invite().Invite
	rival = start(eve, "eve", commandModel(t, bothCoded, "skip"), "--invite", invite)
	for _, u := range []*user{ada, eve} {
		require.Eventually(t, func() bool {
			story := u.story(whole)
			return len(deeds(story, node.DidSplit)) == 2 && story.Sketch == sketch && u.story(parts[0]).State == node.Proved
		}, giveUp, pollEvery, "the second split changes nothing")
		require.Equal(t, binding, u.story(parts[1]).Binding)
	}
	rival.interrupt()

	start(eve, "eve", serverModel(t, "other", secondList), "--invite", invite).awaitGoal(parts[1], node.NoticeProved)
	splitter.awaitGoal(whole, node.NoticeProved, node.NoticeAccepted)
	require.Equal(t, []crdt.Task{whole}, decode[applied](ada.run("apply", "--json")).Filled)
	require.Contains(t, ada.read("Work/Codes.lean"), fmt.Sprintf(` := by
  have first : Coded %s := by exact ⟨%s, by decide⟩
  have second : Coded %s := by
    exact ⟨%s, by decide⟩
  exact ⟨first, second⟩
`, firstCode, firstList, secondCode, secondList))
	ada.lake("build", "--wfail").must()
}

func TestAFalseGoalOrPartIsRefutedOnce(t *testing.T) {
	t.Parallel()
	const wrong, misled, part crdt.Task = "Work.Codes:wrong", "Work.Codes:misled", "Work.Codes:misled-s1"
	ada := newUser(t, map[string]string{"Work/Codes.lean": codes +
		"\ntheorem wrong (n : Nat) (h : 2 < n) : n * n < 4 * n := sorry\n\ntheorem misled : Coded " + firstCode + " := sorry\n"})
	// Only a reply's likeliest proof is repaired, so this node does not look into the sketch's hole.
	hasty := ada.start("run", "--workers", "1", "--budget", "1ms", "--agent-id", "ada", "--listen", onLoopback, "--goal", "*misled",
		"--model", commandModel(t, "Coded "+firstCode, "rfl", "have small : ∀ k : Nat, k * k < 9 := sorry\nexact absurd (small 9) (by decide)", "omega"))
	hasty.awaitGoal(misled, node.NoticeSplit, node.NoticeFailed)
	require.NotEmpty(t, hasty.seen(node.NoticeSplit))
	invite := ada.invite().Invite
	flags := []string{"run", "--workers", "1", "--budget", "200ms", "--invite", invite}
	bob := ada.fork().start(append(flags, "--agent-id", "bob")...)
	for _, running := range []*process{bob, hasty} {
		running.awaitGoal(wrong, node.NoticeRefuted)
		running.awaitGoal(part, node.NoticeRefuted)
	}
	hasty.awaitGoal(misled, node.NoticeVoided)
	bob.interrupt()

	late := ada.fork().start(append(flags, "--agent-id", "eve", "--until-idle")...)
	require.Equal(t, 1, late.wait().Refuted)
	for _, task := range goalsOf(late.seen(node.NoticeAttempt)) {
		require.Equal(t, misled, task, "nobody tries what is false again")
	}
	for task, values := range map[crdt.Task]string{wrong: "n = 4 (left side 16, right side 16)", part: "k = 3 (left side 9, right side 9)"} {
		story := ada.story(task)
		require.Equal(t, node.Refuted, story.State)
		require.Len(t, deeds(story, node.DidRefute), 1)
		require.Contains(t, ada.run("show", string(task)).must().stdout, "false at   "+values+"\n")
	}
	require.NotEqual(t, node.Refuted, ada.story(misled).State, "only its sketch was wrong")
}

func TestAProofUsesALemmaThatTheMeshHasProved(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{
		"Work/Codes.lean": codes + "\n@[simp] theorem coded : Coded " + firstCode + " := sorry\n",
		"Work/Use.lean":   "import Work.Codes\n\ntheorem use (n : Nat) : Coded " + firstCode + " ∧ n ≤ n := sorry\n",
	})
	model := commandModel(t, "Coded "+firstCode, "exact ⟨"+firstList+", by decide⟩")
	require.Equal(t, 2, u.start("run", "--until-idle", "--workers", "1", "--budget", "300ms", "--model", model).wait().Proved)
	require.Len(t, decode[applied](u.run("apply", "--json")).Filled, 2)
	u.lake("build", "--wfail").must()
}

func TestASplitThatTheMeshCannotFinishGoesToUnsorry(t *testing.T) {
	t.Parallel()
	files := unsorryFiles(map[string]int{"both": 0})
	files["goals/both.lean"] = codes + "\ntheorem both : " + bothCoded + " := by\n  sorry\n"
	c := newCrew(t, files, "ada")
	c.start("ada", "--budget", "20ms", "--model", commandModel(t, bothCoded, "constructor\n· sorry\n· sorry"))
	c.until("the split has a pull request", func() bool { return len(c.Pulls(githubtest.Open)) == 1 })
	pull := c.Pulls(githubtest.Open)[0]
	require.True(t, strings.HasPrefix(pull.Title, "decompose(both): "), pull.Title)
	require.NotEqual(t, node.Submitted, c.users["ada"].story("both").State, "it still wants a proof")

	require.True(t, c.Merge(pull))
	c.until("the parts are goals of their own", func() bool {
		goals := decode[[]node.Listing](c.users["ada"].run("goals", "--json"))
		return len(goals) == 2 && !slices.ContainsFunc(goals, func(g node.Listing) bool { return g.File != "goals/"+string(g.ID)+".lean" }) &&
			len(c.Branches("ada")) == 0
	})
	c.stop()
	require.Len(t, c.Pulls(""), 1)
}

func TestAProvedPartOutlastsTheMergeOfItsSplit(t *testing.T) {
	t.Parallel()
	files := unsorryFiles(map[string]int{"both": 0})
	files["goals/both.lean"] = codes + "\ntheorem both (n : Nat) (h : n = " + firstCode + ") : Coded n ∧ Coded " + secondCode + " := by\n  sorry\n"
	u := newUser(t, files)
	u.env = append(u.env, "UNSORRY_SOLVER=ada")
	run := []string{"run", "--until-idle", "--workers", "1", "--budget", "20ms"}
	u.start(append(run,
		"--model", commandModel(t, "Coded n ∧ Coded "+secondCode, "constructor\n· sorry\n· sorry")+" name=splitter",
		"--model", commandModel(t, "Coded n", "exact h ▸ ⟨"+firstList+", by decide⟩")+" name=prover")...).wait()
	require.Equal(t, node.Proved, u.story("both-s1").State)
	require.Equal(t, []crdt.Task{"both"}, decode[applied](u.run("apply", "--json")).Split)

	require.Equal(t, 1, u.start(run...).wait().Proved, "no model is needed again")
	events := u.story("both-s1").Events
	require.Equal(t, "command/prover", events[len(events)-1].Lane, "the credit is not the tactic lane's")
}

func TestAProofOutlivesTheFillingOfItsLemma(t *testing.T) {
	t.Parallel()
	const use = "Work.A:use"
	proof := "exact ⟨" + firstList + ", by decide⟩"
	source := codes + "\n@[simp] theorem coded : Coded " + firstCode + " := sorry\n" +
		"theorem use (n : Nat) : Coded " + firstCode + " ∧ n ≤ n := sorry\n"
	u := newUser(t, map[string]string{"Work/A.lean": source})
	u.start("run", "--until-idle", "--workers", "1", "--budget", "300ms", "--goal", "*:coded", "--model", commandModel(t, "Coded "+firstCode, proof)).wait()
	require.Equal(t, 2, u.start("run", "--until-idle", "--workers", "1", "--budget", "300ms").wait().Proved)
	require.Equal(t, []crdt.Task{"Work.A:coded"}, u.story(use).Needs)

	u.write("Work/A.lean", strings.Replace(source, "sorry", "by "+proof, 1))
	exported := decode[[]struct{ Path string }](u.run("export", "--out", filepath.Join(u.home, "results"), "--json"))
	require.Len(t, exported, 1)
	u.run("check", exported[0].Path).must()
	require.Equal(t, []crdt.Task{use}, decode[applied](u.run("apply", "--json")).Filled)
}
