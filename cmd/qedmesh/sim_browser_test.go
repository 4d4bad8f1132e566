package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/simnet"
)

func TestTheSimulatorsReportFollowsAGoalThroughACut(t *testing.T) {
	t.Parallel()
	page := openTab(t)
	scenario, err := simnet.Load("partition")
	require.NoError(t, err)
	results, err := simnet.Compare(t.Context(), scenario, 1)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = simnet.WriteReport(w, scenario, results) // the page then lacks what the test looks for
	}))
	defer server.Close()
	page.do(chromedp.Navigate(server.URL))
	for _, policy := range []string{"rank", "shard", "mesh"} {
		page.see("dt", policy)
	}

	// The goal of the last attempt is picked by typing its name.
	spans := scenario.Own(results).Spans
	goal := spans[len(spans)-1].Goal
	evaluate[bool](page, `(document.getElementById("pick").focus(), true)`)
	page.keys(string(goal))
	require.EqualValues(t, goal, evaluate[string](page, `document.getElementById("pick").selectedOptions[0].text`))
	listed := evaluate[[]string](page, `[...document.querySelectorAll(".topic")].filter(e => e.checkVisibility()).map(e => e.innerText)`)
	require.Len(t, listed, 1)
	require.Regexp(t, `(?s)Before the cut, until 20s.*During the cut, 20s to 8m0s.*After the cut, from 8m0s`, listed[0])
	attempts := 0
	for _, span := range spans {
		if span.Goal == goal {
			require.Contains(t, listed[0], fmt.Sprintf("n%d\t%v\t", span.Node+1, span.From.Round(10*time.Millisecond)))
			attempts++
		}
	}
	require.Equal(t, attempts, evaluate[int](page, `[...document.querySelectorAll(".timeline rect")].filter(e => getComputedStyle(e).stroke != "none").length`))

	for _, width := range []int64{1200, 360} {
		page.do(chromedp.EmulateViewport(width, 800))
		require.Zero(t, evaluate[int](page, `[document.documentElement, ...document.querySelectorAll(".scroll")].filter(e => e.scrollWidth > e.clientWidth).length`))
		marks := evaluate[[]string](page, `[...document.querySelectorAll("line.marker")]
			.filter(e => e.getBoundingClientRect().right <= e.closest("svg").getBoundingClientRect().right).map(e => e.textContent)`)
		require.Contains(t, strings.Join(marks, "; "), "20s: partition n1-n3 | n4-n6; 8m0s: heal")
		require.GreaterOrEqual(t, evaluate[float64](page, `document.querySelector(".timeline text").getBoundingClientRect().height`), 12.0)
	}
	require.Empty(t, page.logged())
}
