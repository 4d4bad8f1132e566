package searchlog

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project"
)

var traces = flag.String("traces", "", "write each request that a search makes of Lean to a file in this folder")

// Trace returns the hole with its searches traced, if -traces is given, and the function that saves the trace.
func Trace(hole project.Hole, name string) (_ project.Hole, save func()) {
	if *traces == "" {
		return hole, func() {}
	}
	var tried strings.Builder
	return tracedHole{hole, &tried}, func() { must.Do(fsutil.WriteFiles(*traces, map[string]string{name + ".txt": tried.String()})) }
}

type tracedHole struct {
	project.Hole
	log io.Writer
}

type tracedSession struct {
	project.Session
	log io.Writer
}

func (h tracedHole) Explore(budget time.Duration) project.Session {
	return tracedSession{h.Hole.Explore(budget), h.log}
}

func (h tracedHole) ExploreNegation(budget time.Duration) project.Session {
	return tracedSession{h.Hole.ExploreNegation(budget), h.log}
}

// note writes one line, which is indented by the depth of its state.
func (s tracedSession) note(at project.Path, format string, arguments ...any) {
	line := strings.ReplaceAll(fmt.Sprintf(format, arguments...), "\n", "; ")
	_, _ = fmt.Fprintln(s.log, strings.Repeat(" ", len(at))+line)
}

func (s tracedSession) Ask(ctx context.Context, at project.Path, question project.Question, answer any) error {
	start := time.Now()
	err := s.Session.Ask(ctx, at, question, answer)
	s.note(at, "asked %s, %d ms by the clock", question, time.Since(start).Milliseconds())
	s.note(at, "= %s", must.Get(json.Marshal(answer)))
	return err
}

func (s tracedSession) Try(ctx context.Context, at project.Path, trial project.Trial) (project.Outcome, error) {
	outcome, err := s.Session.Try(ctx, at, trial)
	s.note(at, "%s %d/%d: %s", outcome.Status, outcome.Heartbeats, trial.Limit, trial.Tactic)
	return outcome, err
}

func (s tracedSession) Charge(spent time.Duration) error {
	s.note(nil, "charged %d ms", spent.Milliseconds())
	return s.Session.Charge(spent)
}
