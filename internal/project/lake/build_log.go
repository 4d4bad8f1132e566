package lake

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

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

// ranOutOfSpace asks the disk too, since a proof can print any line of the log.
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
