package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

const (
	longPath     = "Work/Long.lean"
	longFamilies = 200 // of ten lines each
	easyGoals    = 7   // for each way to call `prove`
	editRounds   = 5
	proveLimit   = 300 * time.Millisecond
)

// The calls of the node's socket that the commands make.
const (
	tryRoute   api.Route[object, struct{ Closed bool }]  = "try"
	proveRoute api.Route[object, struct{ State string }] = "prove"
)

// edit is some tactics for the long file's last goal.
type edit struct {
	tactics string
	closes  bool
}

var edits = []edit{
	{"simp only [seq3_eq, seq7_eq]; omega", true},
	{"omega", false},
	{"rw [seq3_eq]", false},
	{"grind [seq3_eq]", true},
	{"induction n <;> simp [seq3, seq7]", false},
	{"exact Nat.le_trans (by rw [seq3_eq]; omega) (Nat.le_add_right _ _)", true},
}

// agentsFile has ten lines of definitions and proofs for each family, then so many easy goals, and last the goal `target`.
func agentsFile(families, goals int) string {
	var text strings.Builder
	text.WriteString(sharedPreamble(families))
	for i := range goals {
		fmt.Fprintf(&text, "theorem easy%d (a b : Nat) (h : a ≤ b) : a < b + %d := by\n  sorry\n\n", i, i+1)
	}
	return text.String() + "theorem target (n : Nat) : n ≤ seq3 n + seq7 (n + 1) := by\n  sorry\n"
}

// newBuiltUser returns a user whose project has the long file, and is built.
func (b *bench) newBuiltUser(ctx context.Context, text string) user {
	u := b.newUser(b.newProject(map[string]string{longPath: text}))
	finish(b.command(ctx, u.project, b.lean.Bin("lake"), "build", "Work"))
	return u
}

// editing measures `try` and `prove` at the end of a long file that is built, with a node running.
func (b *bench) editing(ctx context.Context) {
	text := agentsFile(longFamilies, 3*easyGoals+1)
	u := b.newBuiltUser(ctx, text)
	idle := u.start(ctx, "run", "--goal", "None:*", "--no-lan")
	defer idle.stop()
	idle.await(ctx, func(status) bool { return true })
	client, _ := api.Dial(ctx, u.data)
	b.trying(ctx, u, client, text)
	b.provingEasyGoals(ctx, u, client, text)
}

// trying makes each edit in four ways, one after the other, and requires that all agree on whether it closes the goal.
func (b *bench) trying(ctx context.Context, u user, client *api.Client, text string) {
	var usual *server
	opening := timed(func() { usual = b.startServer(ctx, u.project, longPath, text) })
	defer usual.close()
	hasty := b.startServer(ctx, u.project, longPath, text, "-Dserver.reportDelayMs=0")
	defer hasty.close()
	bySocket := func(tactics string) bool {
		return must.Get(tryRoute.Call(ctx, client, object{"goal": "target", "text": tactics})).Closed
	}
	first := timed(func() { bySocket(edits[0].tactics) })

	var command, socket, byUsual, byHasty []time.Duration
	for range editRounds {
		for _, e := range edits {
			var closed [4]bool
			command = append(command, timed(func() { closed[0] = u.invoke(ctx, "try", "target", e.tactics).Run() == nil }))
			socket = append(socket, timed(func() { closed[1] = bySocket(e.tactics) }))
			byUsual = append(byUsual, timed(func() { usual.edit("  " + e.tactics) }))
			closed[2] = usual.settle()
			byHasty = append(byHasty, timed(func() { hasty.edit("  " + e.tactics) }))
			closed[3] = hasty.settle()
			if closed != [4]bool{e.closes, e.closes, e.closes, e.closes} {
				must.Failf("the answers on whether `%s` closes the goal are %v", e.tactics, closed)
			}
		}
	}
	b.add(
		faster(fmt.Sprintf("`try` at the end of 2,000 lines, median of %d", len(command)), median(command), "the same edit in `lake serve`", median(byUsual), 2),
		faster("The same, through the socket", median(socket), "the same", median(byUsual), 2),
		faster("The same, from the command line", median(command), "a server without its delay of 200 ms", median(byHasty), 0),
		faster("The same, through the socket", median(socket), "the same", median(byHasty), 0),
		faster("The first `try` in that file", first, "opening it in the server", opening, 0),
	)
}

// provingEasyGoals proves each easy goal once, so that no answer is a recorded one.
func (b *bench) provingEasyGoals(ctx context.Context, u user, client *api.Client, text string) {
	next := 0
	timeProofs := func(count int, prepare func(), prove func(goal string)) time.Duration {
		timings := make([]time.Duration, count)
		for i := range timings {
			prepare()
			timings[i] = timed(func() { prove(fmt.Sprint("easy", next)) })
			next++
		}
		return median(timings)
	}
	byCommand := func(goal string) { u.do(ctx, "prove", goal) }
	bySocket := func(goal string) {
		answer := must.Get(proveRoute.Call(ctx, client, object{"goal": goal}))
		if answer.State != "proved" {
			must.Failf("%s is %s", goal, answer.State)
		}
	}
	save := func() {
		old := fmt.Sprintf("theorem easy%d (a b : Nat)", next)
		text = strings.Replace(text, old, old+" (c : Nat)", 1)
		must.Do(fsutil.WriteFiles(u.project, map[string]string{longPath: text}))
	}
	first := timeProofs(1, func() {}, byCommand)
	b.add(
		within(fmt.Sprintf("`prove` on an easy goal there, median of %d", easyGoals), timeProofs(easyGoals, func() {}, byCommand), proveLimit),
		within("The same, through the socket", timeProofs(easyGoals, func() {}, bySocket), proveLimit),
		within("The same, just after its statement is edited and saved", timeProofs(easyGoals, save, byCommand), proveLimit),
		row{work: "The first `prove` in that file", ours: brief(first)},
	)
}
