package lake

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/qedmesh/qedmesh/internal/project"
)

// Built is how one file fared in a build.
type Built struct {
	OK       bool
	Messages []Message
}

// Message is an error or a warning of Lean's. Line is 0 if it is about the whole file.
type Message struct {
	Warning bool
	Line    int
	Text    string
}

// String gives the message in one line.
func (m Message) String() string {
	if m.Line == 0 {
		return project.OneLine(m.Text)
	}
	return project.OneLine(fmt.Sprintf("line %d: %s", m.Line, m.Text))
}

// Build compiles the edited files, and what they import, in a scratch copy. It
// goes on past those that fail, and reports on each by its path in the edit.
func (p *Workspace) Build(ctx context.Context, edits []project.Edit) (map[string]Built, error) {
	s, err := p.lockedScratch(ctx)
	if err != nil {
		return nil, err
	}
	defer s.remove()
	var targets []string
	for _, edit := range edits {
		targets = append(targets, p.root.lakePath(edit.Path))
		if err := s.write(p.root.lakePath(edit.Path), edit.After); err != nil {
			return nil, err
		}
	}
	messages, err := s.build(ctx, targets, targets)
	if err != nil {
		return nil, err
	}
	t, err := readTree(s.dir, nil)
	if err != nil {
		return nil, err
	}
	report := map[string]Built{}
	for i, target := range targets {
		report[edits[i].Path] = Built{OK: true, Messages: messages[target]}
	}
	for _, broken := range slices.Sorted(maps.Keys(messages)) {
		if !slices.ContainsFunc(messages[broken], isError) {
			continue
		}
		if t.sources[broken] == nil {
			return nil, fmt.Errorf("%s, which the project requires, does not build", broken)
		}
		for _, affected := range t.withImporters([]string{broken}) {
			built, wanted := report[p.root.repoPath(affected)]
			if affected != broken {
				built.Messages = append(built.Messages, Message{Text: "it imports " + broken + ", which does not build"})
			}
			if wanted {
				report[p.root.repoPath(affected)] = Built{Messages: built.Messages}
			}
		}
	}
	return report, nil
}

func isError(m Message) bool { return !m.Warning }

// lockedScratch copies the checkout at a moment when no node is building in it.
func (p *Workspace) lockedScratch(ctx context.Context) (*scratch, error) {
	unlock, err := p.lake.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return p.newScratch()
}

// askLake has Lake build those of the targets that belong to a library, and notes the others as loose.
func (s *scratch) askLake(ctx context.Context, targets []string, flags ...string) (outcome, error) {
	for {
		var built []string
		for _, target := range targets {
			if !s.loose[target] {
				built = append(built, "./"+target+":olean")
			}
		}
		if len(built) == 0 {
			return outcome{ok: true}, nil
		}
		command := []string{"build", "--log-level=warning"} // without what proofs print
		said, err := s.workspace.lake.run(ctx, s.dir, slices.Concat(command, flags, built)...)
		unknown := unknownPath.FindStringSubmatch(said.stderr)
		if err != nil || unknown == nil || s.loose[s.local(unknown[1])] {
			return said, err
		}
		s.loose[s.local(unknown[1])] = true
	}
}

var unknownPath = regexp.MustCompile("unknown module source path `(.*)`")

// build returns Lean's messages by file. Lake does not build a target that belongs
// to no library: such a one is elaborated by itself if edited, and else left alone.
func (s *scratch) build(ctx context.Context, targets, edited []string) (map[string][]Message, error) {
	messages := map[string][]Message{}
	said, err := s.askLake(ctx, targets)
	if err == nil {
		err = s.collect(said, targets, messages)
	}
	if err != nil {
		return nil, err
	}
	for _, target := range edited {
		if !s.loose[target] {
			continue
		}
		said, err := s.workspace.lake.run(ctx, s.dir, "lean", "./"+target)
		if err != nil {
			return nil, err
		}
		// Lean writes the severity after the position, and Lake before it.
		said.stdout = leanMessage.ReplaceAllString(said.stdout, "$2: $1: ")
		if err := s.collect(said, targets, messages); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

var (
	leanMessage = regexp.MustCompile(`(?m)^(.+\.lean:\d+:\d+): (error|warning)(?:\([^)]*\))?: `)
	lakeMessage = regexp.MustCompile(`^(error|warning): (.+?\.lean):(\d+):\d+: (.*)`)
	lakeFailure = regexp.MustCompile(`^✖ \[\d+/\d+\] \w+ (.+?)(:\w+)?( \(\S+\))?$`)
	lakeLine    = regexp.MustCompile(`^((error|warning|info|trace): |[✖⚠✔ℹ] \[|Some required |Build completed)`)
)

// collect reads Lake's log into messages. A failure that names no source is the machine's.
func (s *scratch) collect(said outcome, targets []string, messages map[string][]Message) error {
	var failing, open string // the file of the failed job being logged, and of the message being continued
	explained := said.ok
	for line := range strings.SplitSeq(said.log(), "\n") {
		if m := lakeMessage.FindStringSubmatch(line); m != nil {
			number, _ := strconv.Atoi(m[3]) // digits
			open = s.local(m[2])
			messages[open] = append(messages[open], Message{Warning: m[1] == "warning" || said.ok, Line: number, Text: m[4]})
			explained = explained || m[1] == "error"
			continue
		}
		if !lakeLine.MatchString(line) {
			if open != "" && line != "" {
				messages[open][len(messages[open])-1].Text += "\n" + line
			}
			continue
		}
		open = ""
		if m := lakeFailure.FindStringSubmatch(line); m != nil {
			failing = targetOf(m[1], targets)
		} else if text, ok := strings.CutPrefix(line, "error: "); ok && failing != "" {
			if !slices.ContainsFunc(messages[failing], isError) {
				messages[failing] = append(messages[failing], Message{Text: text}) // a bad import, or a crash
			}
			explained = true
		} else if !strings.HasPrefix(line, "trace: ") && !strings.HasPrefix(line, "info: ") {
			failing = ""
		}
	}
	if !explained || (!said.ok && s.ranOutOfSpace(said.log())) {
		return fmt.Errorf("the build in %s failed: %s", s.dir, firstError(said.log()))
	}
	return nil
}

// lowSpace is more than a failed write frees again.
const lowSpace = 256 << 20

// ranOutOfSpace reports whether a build failed on a full disk. It asks the disk too, since a proof can print any line of the log.
func (s *scratch) ranOutOfSpace(log string) bool {
	var disk syscall.Statfs_t
	if !strings.Contains(strings.ToLower(log), syscall.ENOSPC.Error()) || syscall.Statfs(s.dir, &disk) != nil {
		return false
	}
	return float64(disk.Bavail)*float64(disk.Bsize) < lowSpace || (disk.Files > 0 && disk.Ffree == 0)
}

// targetOf finds the target that is a module's source.
func targetOf(module string, targets []string) string {
	for _, target := range targets {
		if strings.HasSuffix("/"+target, "/"+sourcePath(module)) {
			return target
		}
	}
	return ""
}

// local turns a path in Lake's output into one from the Lake root.
func (s *scratch) local(name string) string {
	return path.Clean(strings.TrimPrefix(name, s.dir+"/"))
}
