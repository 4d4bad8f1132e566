package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

const (
	listedGoals = 40
	twinNames   = `theorem a_rather_long_name_with_left_in_its_very_middle (n : Nat) : ∃ m, n < m := sorry
theorem a_rather_long_name_with_right_in_its_very_middle (n : Nat) : ∃ m, n ≤ m := sorry
noncomputable def both (n : Nat) : Nat :=
  (a_rather_long_name_with_left_in_its_very_middle n).choose + (a_rather_long_name_with_right_in_its_very_middle n).choose
theorem both_ge (n : Nat) : n ≤ both n := sorry
`
)

// watched is a node, and a tab that shows its dashboard.
type watched struct {
	*tab
	owner *user
	node  *process
	url   string
}

func (w *watched) startNode(flags ...string) {
	w.node = w.owner.member(append(flags, "--goal", "*:hanoi*", "--agent-id", "watched")...)
	w.node.await(daemon.NoticeDashboard, 1)
	w.url = w.node.seen(daemon.NoticeDashboard)[0].Detail
	w.do(chromedp.Navigate(w.url))
	w.see(".tabs")
}

func TestDashboardStaysTrueUnderOrdinaryBadLuck(t *testing.T) {
	t.Parallel()
	owner := newUser(t, map[string]string{
		"Work/Base.lean": "def base := 1\n",
		"Work/A.lean":    "import Work.Base\n" + fileOfGoals("hanoi", 2) + fileOfGoals("other", listedGoals-5) + twinNames,
	})
	verifier := owner.fork()
	w := &watched{tab: openTab(t), owner: owner}
	w.startNode("--listen", onLoopback)
	peer := verifier.member("--invite", owner.invite().Invite, "--goal", "none", "--agent-id", "vera")
	w.see(".total", fmt.Sprintf("2 of %d goals proved", listedGoals))

	w.typesAhead()
	w.keepsItsPlace()
	w.tellsLongNamesApart()
	w.ignoresAnOldToken()
	w.keepsOffOff()
	w.saysThatTheNodeIsNotAnswering()
	w.remembersAKilledPeer(peer)
	w.countsAppliedProofs()
	w.headlinesABrokenImport()
	require.Empty(t, slices.DeleteFunc(w.logged(), func(text string) bool { return strings.HasPrefix(text, "Failed to load resource") }))
}

func (w *watched) signal(signal syscall.Signal) {
	require.NoError(w.t, w.node.command.Process.Signal(signal))
}

func (w *watched) typesAhead() {
	w.signal(syscall.SIGSTOP) // so that every key comes before the search box
	w.keys("/hanoj\bi")
	w.signal(syscall.SIGCONT)
	w.until(`document.activeElement.value === "hanoi" && document.querySelectorAll(".goals li").length === 2`)
}

func (w *watched) keepsItsPlace() {
	w.visit("Goals")
	row := withText(".goals li", "other25")
	w.until(row)
	top := "Math.round(" + row + ".getBoundingClientRect().top)"
	before := evaluate[int](w.tab, "("+row+`.scrollIntoView({block: "center"}), `+top+")")
	require.Positive(w.t, evaluate[float64](w.tab, "scrollY"))
	w.press(".goals a", "other25")
	w.see(".card", "Statement")
	require.Zero(w.t, evaluate[float64](w.tab, "scrollY"))

	evaluate[bool](w.tab, "(history.back(), true)")
	w.until(row)
	require.InDelta(w.t, before, evaluate[int](w.tab, top), 1, "after Back")
	w.do(chromedp.Reload())
	w.until(row)
	require.InDelta(w.t, before, evaluate[int](w.tab, top), 1, "after a reload")
}

func (w *watched) tellsLongNamesApart() {
	w.visit("Graph")
	w.see(".box", "with_left_in")
	w.see(".box", "with_right_in")
	const whole = `[...document.querySelectorAll(".box, .box .goal")].every(e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight)`
	require.True(w.t, evaluate[bool](w.tab, whole))
	w.screenshot("graph")
}

func (w *watched) ignoresAnOldToken() {
	origin, token, _ := strings.Cut(w.url, "#token=")
	evaluate[string](w.tab, fmt.Sprintf("location.href = %q", origin+"#token=OLD"))
	w.see(".total", "goals proved")
	require.Equal(w.t, token, evaluate[string](w.tab, `localStorage.getItem("token")`), "which the other tabs use")
}

func (w *watched) keepsOffOff() {
	const switched = `document.querySelector("#cap-on-battery").ariaChecked === "%t"`
	w.visit("Caps")
	w.fill("cap-min-battery", "40%")
	w.see("button", "Reset to 20%")
	require.True(w.t, evaluate[bool](w.tab, fmt.Sprintf(switched, false)))
	for _, on := range []bool{true, false} {
		w.press("#cap-on-battery", "")
		w.until(fmt.Sprintf(switched, on))
	}
	w.press("button", "Reset to 20%")
	w.until(`document.getElementById("cap-min-battery").value === "20%"`)
}

func (w *watched) saysThatTheNodeIsNotAnswering() {
	w.visit("Goals")
	evaluate[bool](w.tab, "(scrollTo(0, document.body.scrollHeight), true)")
	w.signal(syscall.SIGSTOP)
	w.see("[role=alert]", "Not answering")
	const inView = `(box => scrollY > 0 && box.top >= 0 && box.bottom <= innerHeight)(document.querySelector(".alert").getBoundingClientRect())`
	require.True(w.t, evaluate[bool](w.tab, inView))
	w.screenshot("silent")
	w.signal(syscall.SIGCONT)
	w.until(`!document.querySelector(".alert")`)
}

func (w *watched) remembersAKilledPeer(peer *process) {
	verdict := func() {
		w.visit("Goals")
		w.press(".goals a", "hanoi0")
		w.see(".timeline li", "vera", "accepted it")
	}
	peer.await(node.NoticeAccepted, 2)
	verdict()
	w.visit("Peers")
	w.see("tr", "vera", "Active")
	peer.kill()
	w.see("tr", "vera", "Out of touch", "Last heard")

	w.node.interrupt()
	w.startNode() // with nobody on its roster
	w.see(".total", "2 of")
	verdict()
	w.visit("Credit")
	w.see("tr", "vera")
	w.visit("Peers")
	w.see(".alert", "vera", "last heard", "it has stopped or moved")
	w.screenshot("peers")
}

// countsAppliedProofs runs the command that the page suggests, from a folder and an environment that lead to no node.
func (w *watched) countsAppliedProofs() {
	w.visit("Overview")
	suggested := withText("code", "qedmesh apply")
	w.until(suggested)
	words := strings.Fields(evaluate[string](w.tab, suggested+".textContent"))
	userIn(w.t, w.t.TempDir()).run(words[1:]...).must()
	w.see(".legend", "2 applied")
	w.see(".total", fmt.Sprintf("2 of %d goals proved", listedGoals))
	w.screenshot("applied")
}

func (w *watched) headlinesABrokenImport() {
	w.owner.write("Work/Base.lean", "def base : Nat := \"one\"\n")
	w.see("h1", "not build")
	w.see(".now li", "Work/Base.lean")
	require.NotContains(w.t, evaluate[string](w.tab, "document.body.innerText"), "no open goals")
	w.screenshot("broken")
}
