package eventlog

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

func TestEachNoticeIsOneLineOfJSON(t *testing.T) {
	data := t.TempDir()
	for range 2 { // a restart adds to the file
		log, err := Open(Options{Enabled: true, Version: "1.2.3"}, data, "me")
		require.NoError(t, err)
		log.Notice(node.Notice{Event: node.NoticeAttempt, Goal: "A:quiet", Agent: "me"})
		log.Notice(node.Notice{Event: node.NoticeRejected, Goal: "A:b", Agent: "peer", Detail: "two\nlines\u009b2J"})
		log.Ended(errors.New("disk on fire"))
		require.NoError(t, log.Close())
	}
	text, err := os.ReadFile(filepath.Join(data, "logs", "node.log"))
	require.NoError(t, err)
	type entry struct{ Level, Msg, Node, Goal, Agent, Detail, Version string }
	var entries []entry
	for line := range strings.Lines(string(text)) {
		entries = append(entries, entry{})
		require.NoError(t, json.Unmarshal([]byte(line), &entries[len(entries)-1]))
	}
	run := []entry{
		{Level: "INFO", Msg: "started", Node: "me", Version: "1.2.3"},
		{Level: "WARN", Msg: "rejected", Node: "me", Goal: "A:b", Agent: "peer", Detail: "two lines\ufffd2J"},
		{Level: "ERROR", Msg: "stopped", Node: "me", Detail: "disk on fire"},
	}
	require.Equal(t, append(run, run...), entries)
}

func TestALongRunDoesNotFillTheDisk(t *testing.T) {
	const limit = fileMB * (1 + oldFiles) << 20
	data := t.TempDir()
	log, err := Open(Options{Enabled: true, Level: slog.LevelDebug}, data, "me")
	require.NoError(t, err)
	defer log.Close()
	flood := node.Notice{Event: node.NoticeWarning, Detail: strings.Repeat("x", 2*fileMB<<20)}
	for range 3 * limit / 2 / longestText {
		log.Notice(flood)
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) { // old files go in the background
		files, err := os.ReadDir(filepath.Join(data, "logs"))
		require.NoError(t, err)
		require.Len(t, files, 1+oldFiles)
		for _, file := range files {
			info, err := file.Info()
			require.NoError(t, err)
			require.LessOrEqual(t, info.Size(), int64(fileMB<<20))
		}
	}, time.Minute, 10*time.Millisecond)
}

func TestOnlyAPlainFileIsRotated(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(t.TempDir(), link))
	for _, path := range []string{link, t.TempDir()} {
		_, err := Open(Options{Enabled: true, File: path}, "", "me")
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func TestTheZeroOptionsWriteNothing(t *testing.T) {
	data := t.TempDir()
	log, err := Open(Options{}, data, "me")
	require.NoError(t, err)
	log.Ended(nil)
	require.NoError(t, log.Close())
	require.NoDirExists(t, filepath.Join(data, "logs"))
}
