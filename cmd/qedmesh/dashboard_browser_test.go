package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
)

// tab is one page of a headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context

	mutex  sync.Mutex
	errors []string // that the page logged: exceptions, failed requests and breaches of its policy
}

func openTab(t *testing.T) *tab {
	t.Helper()
	chromium := need.Program(t, "chromium")
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(giveUp))
	ctx, cancel := context.WithTimeout(context.Background(), giveUp)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	page := &tab{t: t, ctx: ctx}
	page.do(chromedp.EmulateViewport(1200, 800))
	messages := chromedp.Console(ctx)
	go func() {
		for message := range messages {
			if message.Type == chromedp.ConsoleError || message.IsException() {
				page.mutex.Lock()
				page.errors = append(page.errors, message.Text)
				page.mutex.Unlock()
			}
		}
	}()
	return page
}

func (p *tab) logged() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.errors)
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(p.t, err, expression)
	return value
}

// until waits for a change to the page that makes a condition true.
func (p *tab) until(condition string) {
	p.t.Helper()
	const script = `new Promise(done => {
		const observer = new MutationObserver(look)
		function look() { if (%s) { observer.disconnect(); done("") } }
		observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true})
		setTimeout(() => done("the page says: " + document.body.innerText), %d)
		look()
	})`
	require.Empty(p.t, evaluate[string](p, fmt.Sprintf(script, condition, (giveUp/2).Milliseconds())), "waited for %s\nlogged: %q", condition, p.logged())
}

// withText is an expression for the first element of a kind that holds every phrase.
func withText(selector string, phrases ...string) string {
	found := fmt.Sprintf("[...document.querySelectorAll(%q)]", selector)
	for _, phrase := range phrases {
		found += fmt.Sprintf(".filter(e => e.textContent.includes(%q))", phrase)
	}
	return found + "[0]"
}

// see waits for an element of a kind that holds every phrase.
func (p *tab) see(selector string, phrases ...string) {
	p.t.Helper()
	p.until(withText(selector, phrases...))
}

// press works a control by keyboard, once it is there.
func (p *tab) press(selector, label string) {
	p.t.Helper()
	p.see(selector, label)
	require.True(p.t, evaluate[bool](p, "(e => (e.focus(), e === document.activeElement))("+withText(selector, label)+")"), "%s takes the focus", label)
	p.keys("\r")
}

func (p *tab) keys(text string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(text))
}

// visit goes to a view by its tab.
func (p *tab) visit(title string) {
	p.t.Helper()
	p.press(".tabs a", title)
	p.see(".tabs a[aria-current]", title)
}

// fill types over a box's text, and presses Enter.
func (p *tab) fill(id, text string) {
	p.t.Helper()
	evaluate[bool](p, fmt.Sprintf("(e => (e.focus(), e.select(), true))(document.getElementById(%q))", id))
	p.keys(text + "\r")
}

func (p *tab) prefer(scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.t, err)
}

// screenshot saves a picture of the page among the test's artifacts, which `go test -artifacts` keeps.
func (p *tab) screenshot(name string) {
	p.t.Helper()
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), picture, 0o600))
}
