// Package eventlog owns a node's log: a line of JSON for each thing that
// happens, in files whose total size is bounded.
package eventlog

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

// A log takes at most fileMB × (1 + oldFiles) megabytes.
const (
	fileMB   = 5
	oldFiles = 3
	// longestText keeps any line far below the size of a file, which it must fit.
	longestText = 16 << 10
)

// Stderr, as Options.File, sends the log there.
const Stderr = "-"

// Options are the user's choices. The zero value keeps no log.
type Options struct {
	Enabled bool
	Level   slog.Level
	File    string // empty for logs/node.log in the data directory
	Version string // of the program, for the first line
}

// Log is an open log. Its methods may run at the same time, and never fail:
// a log that cannot be written is no reason to stop proving.
type Log struct {
	logger *slog.Logger
	file   *lumberjack.Logger // nil unless it writes to one
}

// Open starts the log of the node that holds a data directory.
func Open(options Options, data, agent string) (*Log, error) {
	l := &Log{}
	var out io.Writer
	switch {
	case !options.Enabled:
		return &Log{logger: slog.New(slog.DiscardHandler)}, nil
	case options.File == Stderr:
		out = os.Stderr
	default:
		path := cmp.Or(options.File, filepath.Join(data, "logs", "node.log"))
		// Rotation renames the file, which must not happen to a device or to a link such as /dev/stderr.
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return nil, fault.Usagef("the log %s is not a plain file; give --log-file one, or %q for stderr", path, Stderr)
		}
		l.file = &lumberjack.Logger{Filename: path, MaxSize: fileMB, MaxBackups: oldFiles}
		if _, err := l.file.Write(nil); err != nil {
			return nil, fault.Usagef("open the log: %w; choose another with --log-file", err)
		}
		out = l.file
	}
	l.logger = slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: options.Level, ReplaceAttr: sanitize})).With("node", agent)
	l.logger.Info("started", "version", options.Version, "pid", os.Getpid())
	return l, nil
}

// sanitize drops empty text, and keeps the rest, which may be a peer's, safe to print.
func sanitize(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() != slog.KindString {
		return attr
	}
	text := attr.Value.String()
	if text == "" {
		return slog.Attr{}
	}
	return slog.String(attr.Key, usertext.Plain(text[:min(len(text), longestText)]))
}

// Notice logs something that happened.
func (l *Log) Notice(notice node.Notice) {
	level := slog.LevelInfo
	switch notice.Event {
	case node.NoticeAttempt, node.NoticeRouted:
		level = slog.LevelDebug
	case node.NoticeWarning, node.NoticeRejected:
		level = slog.LevelWarn
	default:
	}
	l.logger.LogAttrs(context.Background(), level, string(notice.Event),
		slog.String("goal", string(notice.Goal)), slog.String("agent", notice.Agent), slog.String("lane", notice.Lane), slog.String("detail", notice.Detail))
}

// Ended logs the node's end, and the error that caused it if there was one.
func (l *Log) Ended(err error) {
	if err != nil {
		l.logger.Error("stopped", "detail", err.Error())
	} else {
		l.logger.Info("stopped")
	}
}

// Close closes the file.
func (l *Log) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
