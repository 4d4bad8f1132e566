package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/dgraph-io/badger/y"
)

// Badger appends every write to a log, in numbered files. This file reads that
// log without the engine, which gives up at the first damaged entry.
//
// An entry is a header, a key that ends in its version, a value, and a CRC-32C
// of those three. The header holds the key's and the value's lengths, an expiry
// that we never set, and two bytes of flags.
const (
	logName      = "%06d.vlog"
	headerBytes  = 18
	versionBytes = 8

	flagDeleted = 1 << 0
	flagInBatch = 1 << 6 // a later entry without this flag ends the batch
)

// position is a place in the log.
type position struct{ File, Offset uint32 }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Offset, other.Offset))
}

func logPath(dir string, file uint32) string { return filepath.Join(dir, fmt.Sprintf(logName, file)) }

// logFiles returns the numbers of the log's files, in order.
func logFiles(dir string) (files []uint32, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	for _, entry := range entries {
		var file uint32
		if _, err := fmt.Sscanf(entry.Name(), logName, &file); err == nil && entry.Name() == fmt.Sprintf(logName, file) {
			files = append(files, file)
		}
	}
	return files, nil
}

// readLog reads one file into buffer, from an offset and up to a limit. What the disk cannot read comes as zeros.
func readLog(dir string, from position, limit int, buffer []byte) ([]byte, error) {
	const chunk = 128 << 10
	log, err := os.Open(logPath(dir, from.File))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	end, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	size := min(limit, int(end)-int(from.Offset))
	buffer = slices.Grow(buffer[:0], size)[:size]
	for at := 0; at < size; at += chunk {
		part := buffer[at:min(at+chunk, size)]
		if _, err := log.ReadAt(part, int64(from.Offset)+int64(at)); errors.Is(err, syscall.EIO) {
			clear(part)
		} else if err != nil {
			return nil, err
		}
	}
	return buffer, nil
}

// checkLog returns where a file's whole, intact batches end, and what follows them.
// It reads through a window that stays in the processor's cache, unless a batch is larger.
func checkLog(dir string, file uint32) (end position, tail []byte, err error) {
	end.File = file
	for window := 512 << 10; ; {
		tail, err = readLog(dir, end, window, tail)
		if err != nil {
			return end, nil, err
		}
		whole := wholeBatches(tail)
		end.Offset += uint32(whole)
		if len(tail) < window {
			return end, tail[whole:], nil
		}
		if whole < window/2 {
			window *= 2
		}
	}
}

// span is an entry of the log, or a damaged stretch of it.
type span struct {
	start, end int
	intact     bool
	// searched says that a damaged span's length was unreadable, so that its end
	// is only the next place where bytes have the form of an entry.
	searched bool

	key     []byte // of a damaged span, its first entry's if that can be guessed
	version uint64
	value   []byte
	flags   byte
}

// internal reports whether a key is one of the engine's own.
func internal(key []byte) bool { return bytes.HasPrefix(key, []byte("!badger!")) }

// entryAt reads the entry that starts at an offset. If it is damaged, end is what
// its header claims, or zero if there is no header.
func entryAt(log []byte, start int) span {
	entry, rest := span{start: start}, log[start:]
	if len(rest) <= headerBytes || binary.BigEndian.Uint64(rest[8:]) != 0 || rest[headerBytes] != '/' && rest[headerBytes] != '!' {
		return entry
	}
	keyEnd := headerBytes + int(binary.BigEndian.Uint32(rest))
	valueEnd := keyEnd + int(binary.BigEndian.Uint32(rest[4:]))
	if keyEnd <= headerBytes+versionBytes {
		return entry
	}
	entry.end, entry.flags = start+valueEnd+crc32.Size, rest[16]
	if keyEnd <= len(rest) {
		entry.key, entry.version = y.ParseKey(rest[headerBytes:keyEnd]), y.ParseTs(rest[headerBytes:keyEnd])
	}
	if entry.end <= len(log) {
		entry.value = rest[keyEnd:valueEnd]
		entry.intact = crc32.Checksum(rest[:valueEnd], y.CastagnoliCrcTable) == binary.BigEndian.Uint32(rest[valueEnd:])
	}
	return entry
}

// spans divides one file of the log into intact entries and the damage between them.
func spans(log []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := 0; at < len(log); {
			next := entryAt(log, at)
			if !next.intact && !hasUsableLength(log, next) {
				next.searched = true
				for next.end = at + 1; next.end < len(log) && !entryAt(log, next.end).intact; {
					next.end++
				}
			}
			if !yield(next) {
				return
			}
			at = next.end
		}
	}
}

// hasUsableLength reports whether a damaged entry can be stepped over by the length
// that it claims: its batch goes on there, and no sooner.
func hasUsableLength(log []byte, damaged span) bool {
	if damaged.end == 0 || damaged.end >= len(log) {
		return false
	}
	next := entryAt(log, damaged.end)
	return next.intact && next.version == damaged.version && !containsBatchEntry(log[:damaged.end], damaged)
}

// containsBatchEntry reports whether an intact entry of the damaged one's batch starts inside it.
func containsBatchEntry(log []byte, damaged span) bool {
	for at := damaged.start + 1; at < len(log); at++ {
		if inner := entryAt(log, at); inner.intact && inner.version == damaged.version {
			return true
		}
	}
	return false
}

// wholeBatches returns the length of the start of a file that holds only whole, intact batches.
func wholeBatches(log []byte) (length int) {
	for entry := entryAt(log, 0); entry.intact; entry = entryAt(log, entry.end) {
		if entry.flags&flagInBatch == 0 {
			length = entry.end
		}
	}
	return length
}

// torn reports whether a file's tail could be one batch whose writing was
// interrupted: no batch ends in it.
func torn(tail []byte) bool {
	for part := range spans(tail) {
		if part.intact && part.flags&flagInBatch == 0 {
			return false
		}
	}
	return true
}
