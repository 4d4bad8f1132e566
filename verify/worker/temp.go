package worker

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

var tempWords = []string{"bv_decide", "createTempFile", "createTempDir", "withTempFile", "withTempDir"}

// MentionsTemp reports whether Lean source names something that makes temporary files. It
// complements Worker.UsedTemp, which knows nothing of the commands that were not run.
func MentionsTemp(text string) bool {
	return slices.ContainsFunc(tempWords, func(word string) bool { return strings.Contains(text, word) })
}

// tempFolder is one worker's TMPDIR, in which the repository's own tactics may write, as
// bv_decide does. No other worker can read it, and it ends with its worker.
type tempFolder string

// untouched is the time that a folder is given, so that any write shows.
var untouched = time.Unix(1<<30, 0)

// newTempFolder adds a folder to a command. If it cannot be made, the tactics that need it fail and say so.
func newTempFolder(command *sandbox.Command) tempFolder {
	parent, err := toolchain.CacheDir("tmp")
	if err != nil || os.MkdirAll(parent, 0o700) != nil {
		return ""
	}
	removeOrphans(parent)
	folder, err := os.MkdirTemp(parent, draftPrefix())
	if err != nil {
		return ""
	}
	_ = os.Chtimes(folder, untouched, untouched) // or else it counts as used
	command.Env = append(slices.Clip(command.Env), "TMPDIR="+folder)
	command.Permissions.Scratch = append(command.Permissions.Scratch, folder)
	return tempFolder(folder)
}

// removeOrphans removes the folders that killed processes have left.
func removeOrphans(parent string) {
	entries, _ := os.ReadDir(parent) // they can wait for the next time
	for _, entry := range entries {
		if isOrphan(entry.Name()) {
			tempFolder(parent + "/" + entry.Name()).remove()
		}
	}
}

func (t tempFolder) remove() { _ = os.RemoveAll(string(t)) } // or a later process does

// UsedTemp reports whether the worker has ever made a temporary file.
func (w *Worker) UsedTemp() bool {
	info, err := os.Stat(string(w.temp))
	return err == nil && !info.ModTime().Equal(untouched)
}
