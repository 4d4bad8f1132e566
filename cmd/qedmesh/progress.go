package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

const eraseLine = "\r\x1b[K"

// progress shows a running node: a line for each notice and, on a terminal, a
// status line under them.
type progress struct {
	json   bool
	mutex  sync.Mutex
	footer string // now on the screen
	idle   int    // looks in a row that found nothing to do; only watch touches it
}

func (p *progress) notice(notice node.Notice) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	footer := p.footer
	p.setFooter("")
	switch _, live := terminalWidth(); {
	case p.json:
		_ = printJSON(notice) // as for printLine
	case belongsOnStderr(notice):
		printLine(os.Stderr, "%s", describe(notice))
	case omitted(notice):
	case live && (notice.Event == node.NoticeFailed || notice.Event == node.NoticeEscalated): // the status line counts these
	default:
		say("%s", describe(notice))
	}
	p.setFooter(footer)
}

// omitted reports whether a notice is left to the JSON and the log.
func omitted(notice node.Notice) bool {
	return notice.Event == node.NoticeAttempt || notice.Event == node.NoticeRouted || notice.Bystander
}

// watch updates the status line until stop is called. Without a terminal it only says when the node goes idle.
func (p *progress) watch(ctx context.Context, client *api.Client) (stop func()) {
	_, live := terminalWidth()
	if p.json {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause := time.Duration(0); ; {
			select {
			case <-ctx.Done():
				p.show("")
				return
			case <-time.After(pause):
			}
			status, err := daemon.ProgressRoute.Call(ctx, client, api.None{})
			if !live {
				p.noteIdleness(status)
				pause = 5 * time.Second
				continue
			}
			pause = time.Second
			if err == nil {
				p.show(statusLine(status))
			}
			if status.Reading || len(status.Working) > 0 {
				pause = 200 * time.Millisecond
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// noteIdleness says once that the node is idle, when that has lasted two polls, so that it does not look hung.
func (p *progress) noteIdleness(status daemon.Status) {
	if len(status.Reasons) == 0 || status.Paused || status.Reading || len(status.Working)+status.Checks > 0 {
		p.idle = 0
		return
	}
	p.idle++
	if p.idle == 2 {
		p.notice(node.Notice{Event: daemon.NoticeNote, Detail: "idle: " + status.Reasons[0]})
	}
}

func (p *progress) show(footer string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if width, live := terminalWidth(); live {
		p.setFooter(shorten(plain(footer), width-1))
	}
}

func (p *progress) setFooter(footer string) {
	if footer != p.footer {
		p.footer = footer
		fmt.Print(eraseLine, footer)
	}
}

func statusLine(status daemon.Status) string {
	const barWidth = 16
	total, proved := 0, status.Proved()
	for _, goals := range status.Goals {
		total += goals
	}
	full, tried := barWidth*proved/max(total, 1), barWidth*(proved+status.Goals[node.Refuted]+status.Goals[node.Reduced]+status.Failed)/max(total, 1)
	bar := strings.Repeat("█", full) + strings.Repeat("▒", tried-full) + strings.Repeat("·", max(barWidth-tried, 0))
	parts := []string{fmt.Sprintf("%s %d/%d proved", bar, proved, total)}
	if reduced := status.Goals[node.Reduced]; reduced > 0 {
		parts = append(parts, fmt.Sprintf("%d reduced", reduced))
	}
	if refuted := status.Goals[node.Refuted]; refuted > 0 {
		parts = append(parts, fmt.Sprintf("%d refuted", refuted))
	}
	if status.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d not found", status.Failed))
	}
	if status.Peers > 0 {
		parts = append(parts, count(status.Peers, "peer"))
	}
	switch {
	case len(status.Reasons) > 0:
		parts = append(parts, status.Reasons[0])
	case len(status.Working) > 0:
		parts = append(parts, "trying "+string(status.Working[0]))
	case status.Checks > 0:
		parts = append(parts, "checking "+count(status.Checks, "proof"))
	}
	return strings.Join(parts, " · ")
}

// belongsOnStderr reports whether a notice belongs on stderr, apart from a command's results.
func belongsOnStderr(notice node.Notice) bool {
	return notice.Event == node.NoticeWarning || notice.Event == daemon.NoticeNote
}

// describe writes a notice as a line for people.
func describe(notice node.Notice) string {
	var words []string
	switch notice.Event {
	case node.NoticeJoined, node.NoticeLeft:
		words = append(words, notice.Agent)
	case node.NoticeAccepted, node.NoticeRejected:
		words = append(words, string(notice.Goal)+" from "+notice.Agent)
	default:
		if agent, byAgent := node.AgentOf(notice.Lane); byAgent {
			words = append(words, string(notice.Goal)+" by "+agent)
		} else if notice.Goal != "" {
			words = append(words, string(notice.Goal))
		}
	}
	if notice.Detail != "" {
		words = append(words, notice.Detail)
	}
	return fmt.Sprintf("%-8s %s", notice.Event, strings.Join(words, ": "))
}
