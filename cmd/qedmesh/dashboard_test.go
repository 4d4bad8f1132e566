package main

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/ipfs/go-datastore"
	dssync "github.com/ipfs/go-datastore/sync"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/node"
)

const (
	markup       = `<img src=x onerror="window.owned=1">`
	watchedGoals = `theorem ours (a b : Nat) : a + b = b + a := sorry
theorem ours_false (n : Nat) : n * n = n + n := sorry
theorem theirs : "</pre><script>window.owned=1</script>" ≠ "" := sorry
theorem reserved (n : Nat) : ∃ m, n < m := sorry
noncomputable def next (n : Nat) : Nat := (reserved n).choose
theorem next_gt (n : Nat) : n < next n := sorry
`
)

// heckle joins a mesh, and puts markup wherever a peer may write.
func heckle(t *testing.T, invitation string, task crdt.Task) {
	invite, err := gossip.ParseInvite(invitation)
	require.NoError(t, err)
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	host, err := gossip.Start(gossip.Config{
		Key: key, Membership: invite.Membership(), Listen: []string{onLoopback}, Memory: dssync.MutexWrap(datastore.NewMapDatastore()),
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, host.Close()) })

	signer, now := crdt.NewSigner(key, 1), crdt.At(time.Now())
	rant := markup + "\u202e`</code>" + strings.Repeat("W", 300)
	records := []*crdt.Record{
		signer.Sign(now, now.Add(giveUp), crdt.Heartbeat{Agent: markup + "\u202e", Since: 1 << 62}),
		signer.Sign(now, now.Add(giveUp), crdt.Failure{Subject: crdt.Subject{Task: task}, Lane: markup, Budget: 20 * time.Minute, Lesson: rant}),
		signer.Sign(now, 0, crdt.Verification{Task: task, Finding: crdt.BadSource, Toolchain: markup, Platform: markup, Reason: rant}),
	}
	go func() {
		for {
			select {
			case <-t.Context().Done():
				return
			case event := <-host.Events():
				if up, ok := event.(node.PeerUp); ok {
					host.Send(up.Peer, crdt.Message{Records: records})
				}
			}
		}
	}()
}

func TestDashboardShowsAndSteersALiveMesh(t *testing.T) {
	t.Parallel()
	site := startAnchor(newUser(t, map[string]string{"Work/A.lean": watchedGoals}), "--strict", "*:reserved")
	invite := site.invitation()
	owner, neighbour := site.fork(), site.fork()
	join := func(u *user, agent, goals string, flags ...string) *process {
		return u.start(append([]string{"run", "--workers", "1", "--agent-id", agent, "--goal", goals, "--listen", onLoopback, "--invite", invite}, flags...)...)
	}
	owner.run("dashboard").fails(1, "not running")
	owner.writeAtHome(thermometer, "61000\n")
	owner.run("pause").must()
	watched := join(owner, "watched", "*:ours*", "--metrics", "0")
	join(neighbour, "neighbour", "*:theirs")
	watched.await(daemon.NoticeMetrics, 1)
	addresses := decode[daemon.Addresses](owner.run("dashboard", "--json"))
	require.Equal(t, watched.seen(daemon.NoticeDashboard)[0].Detail, addresses.URL)
	origin, _, _ := strings.Cut(addresses.URL, "#")

	page := openTab(t)
	page.do(chromedp.Navigate(origin))
	page.see("main", "needs its token")
	require.NotContains(t, evaluate[string](page, "document.documentElement.textContent"), "watched")
	redirect, err := app.WriteRedirectPage(daemon.Options{Data: owner.status().Data}, addresses.URL)
	require.NoError(t, err)
	page.do(chromedp.Navigate(redirect), chromedp.WaitReady(chromedp.CSS(".tabs")))
	page.see("h1", "Paused")
	require.Equal(t, origin+"#/", evaluate[string](page, "location.href"), "the token has left the address")

	page.press("#pause", "Resume")
	page.see(".total", "2 of 5 goals proved")
	page.see(".legend", "1 refuted", "1 blocked")
	page.see(".timeline li", "Accepted", "theirs", "neighbour")
	page.see(".plot", "Temperature", "61 °C")
	page.until(withText(".plot", "Proofs") + `.querySelector(".top").textContent === "2"`) // its axis has grown

	neighbour.lease(0, "acquire", "Work.A:reserved", "--owner", "<b>ada</b>")
	heckle(t, invite, "Work.A:theirs")
	browseGoals(page)
	browseMesh(page)
	changeCaps(page, owner)
	fitEveryScreen(page)
	requireMetrics(t, addresses.Metrics)

	require.False(t, evaluate[bool](page, `"owned" in window`))
	require.Empty(t, evaluate[[]string](page, `performance.getEntriesByType("resource").map(r => r.name).filter(url => !url.startsWith(location.origin))`))
	refusal := func(text string) bool {
		return strings.Contains(text, "status of 401") || strings.Contains(text, "status of 422")
	}
	require.Empty(t, slices.DeleteFunc(page.logged(), refusal))
	require.Equal(t, "TypeError", evaluate[string](page, `try { document.body.innerHTML = "<b>" } catch (e) { e.name }`), "the policy forbids markup")

	watched.interrupt()
	page.see("[role=alert]", "The node has stopped")

	owner.run("pause").must()
	restarted := join(owner, "watched", "*:ours*")
	restarted.await(daemon.NoticeDashboard, 1)
	_, token, _ := strings.Cut(addresses.URL, "#")
	require.NotContains(t, restarted.seen(daemon.NoticeDashboard)[0].Detail, token)
	page.do(chromedp.Navigate(restarted.seen(daemon.NoticeDashboard)[0].Detail))
	page.see(".plot", "Proofs", "up 2")
	page.see(".timeline li", "on-battery is true, as set on the dashboard")
}

func browseGoals(page *tab) {
	page.t.Helper()
	page.keys("/")
	page.until(`document.activeElement.id === "search"`)
	page.keys("OURS")
	page.until(`document.querySelectorAll(".goals li").length === 2`)
	page.press(".chip", "Refuted")
	page.until(`document.querySelectorAll(".goals li").length === 1`)
	page.press(".goals a", "ours_false")
	page.see(".card", "Counterexample", "n")

	page.visit("Goals")
	page.press(".goals a", "theirs")
	page.see(".card", "Statement", "</pre><script>")
	page.see(`[data-key="Proof"] pre`)
	page.see(".card", "Attempts", "neighbour", "offered a proof", "found no proof", "allowed 20 min", markup+"\ufffd")
	page.see(".card", "Verifiers", "This node checked it", "rejected it", markup)
	requireNoMarkup(page)

	page.visit("Graph")
	page.see(".box[data-state=claimed]", "reserved")
	page.press(".box[data-state=blocked]", "next_gt")
	page.see(".heading", "depends on Work.A:reserved")
}

func browseMesh(page *tab) {
	page.t.Helper()
	page.visit("Peers")
	page.see("tr", "neighbour", "Active")
	page.see("tr", "Anchor")
	page.see("tr", markup)
	requireNoMarkup(page)

	page.visit("Leases")
	page.see("tr", "Work.A:reserved", "<b>ada</b>", "A person")
	requireNoMarkup(page)

	page.visit("Credit")
	results := `[...%s.querySelectorAll("[data-title=Proofs], [data-title=Refutations]")].map(e => e.textContent)`
	require.Equal(page.t, []string{"1", "1"}, evaluate[[]string](page, fmt.Sprintf(results, withText("tr", "watched"))))
	require.Equal(page.t, []string{"1", "0"}, evaluate[[]string](page, fmt.Sprintf(results, withText("tr", "neighbour"))))
}

func requireNoMarkup(page *tab) {
	page.t.Helper()
	require.Zero(page.t, evaluate[int](page, `document.querySelectorAll("main :is(img, script, b)").length`))
	require.NotContains(page.t, evaluate[string](page, "document.body.textContent"), "\u202e")
}

func changeCaps(page *tab, owner *user) {
	t := page.t
	t.Helper()
	page.visit("Caps")
	require.Equal(t, len(donor.Options), evaluate[int](page, `document.querySelectorAll("form.cap").length`))
	page.fill("cap-max-temp", "warm")
	page.see(".refusal", "is not a temperature")
	page.fill("cap-max-temp", "55")
	page.see(".alert", "too hot")
	require.Contains(t, owner.status().Reasons[0], "max-temp is 55 °C")
	page.press("button", "Reset to 80C")
	page.until(`document.getElementById("cap-max-temp").value === "80C" && !document.querySelector(".alert")`)

	page.press("#cap-on-battery", "")
	page.see("#cap-on-battery[aria-checked=true]")
	page.press("button", "1 hour")
	page.see(".cap", "Paused until")
	require.Contains(t, owner.status().Reasons[0], "paused")
	owner.run("resume").must()
	page.see("#pause", "Pause")
}

func fitEveryScreen(page *tab) {
	page.t.Helper()
	const background = "getComputedStyle(document.body).backgroundColor"
	page.prefer("light")
	light := evaluate[string](page, background)
	page.prefer("dark")
	require.NotEqual(page.t, light, evaluate[string](page, background))

	page.do(chromedp.EmulateViewport(360, 700))
	const fits = "document.documentElement.scrollWidth <= innerWidth"
	for _, view := range []string{"Overview", "Graph", "Peers", "Leases", "Credit", "Caps", "Goals"} {
		page.visit(view)
		require.True(page.t, evaluate[bool](page, fits), view)
	}
	page.press(".goals a", "theirs")
	page.see(".card", "Attempts")
	require.True(page.t, evaluate[bool](page, fits), "a goal")
}

func requireMetrics(t *testing.T, url string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	text := string(body)
	for _, line := range []string{
		"go_goroutines ", "process_open_fds ", "process_resident_memory_bytes ", "qedmesh_ready 1\n", "qedmesh_temperature_celsius 61\n",
		`qedmesh_goals{state="proved"} 2`, `qedmesh_goals{state="refuted"} 1`, `qedmesh_events_total{event="proved"} 1`,
	} {
		require.Contains(t, text, "\n"+line)
	}
	for _, private := range []string{"Work.A", "neighbour", "owned"} {
		require.NotContains(t, text, private)
	}
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)
}

func TestDashboardFlagsRefuseWhatCannotWork(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": "\n"})
	u.run("run", "--dashboard", "0.0.0.0:8080").fails(2, "only on this machine", "ssh -L")
	u.run("run", "--metrics", "70000").fails(2, "--metrics takes a port")

	running := u.start("run", "--dashboard", "off", "--metrics", "0")
	running.await(daemon.NoticeMetrics, 1)
	u.run("dashboard").fails(1, "dashboard off")
	taken := strings.Split(running.seen(daemon.NoticeMetrics)[0].Detail, "/")[2]
	u.fork().run("run", "--dashboard", taken).fails(2, "in use", "choose another port")
}
