package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// extent is how far the log went when a write was last acknowledged. A log that
// ends before it has lost something. Half an entry after it is only a write that
// a crash interrupted.
//
// Its file is overwritten in place after every write, and synced only on closing.
// After a power cut it may be behind the log, but it is never ahead.
type extent struct {
	Generation uint32
	End        position
}

const extentName = "extent"

func (e extent) encode() []byte {
	content, _ := binary.Append(nil, binary.BigEndian, e) // its size is fixed
	return binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(content))
}

// readExtent reads the extent file. known is false if it is damaged, or the store is from before there was one.
func readExtent(dir string) (saved extent, known bool, _ error) {
	content, err := os.ReadFile(filepath.Join(dir, extentName))
	if errors.Is(err, fs.ErrNotExist) {
		return saved, false, nil
	} else if err != nil {
		return saved, false, err
	}
	if _, err := binary.Decode(content, binary.BigEndian, &saved); err != nil || !bytes.Equal(saved.encode(), content) {
		return extent{}, false, nil
	}
	return saved, true, nil
}

// extentFile keeps the saved extent up with the log.
type extentFile struct {
	file  *os.File
	last  extent
	saved []byte // what the file holds
}

func openExtentFile(dir string) (*extentFile, error) {
	file, err := os.OpenFile(filepath.Join(dir, extentName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	saved, err := io.ReadAll(file)
	if size := len(extent{}.encode()); err == nil && len(saved) > size {
		err = file.Truncate(int64(size))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &extentFile{file: file, saved: saved}, nil
}

// errLogCut is the error for a log that was cut or deleted while it was open.
var errLogCut = errors.New("its log has been cut or deleted")

// advance saves where the log in dir now ends.
func (f *extentFile) advance(dir string, generation int) error {
	if f.last.Generation != uint32(generation) {
		f.last = extent{Generation: uint32(generation)}
	}
	for end := f.last.End; ; end = (position{File: end.File + 1}) {
		info, err := os.Stat(logPath(dir, end.File))
		switch {
		case errors.Is(err, fs.ErrNotExist) && end.Offset == 0 && end.File > 0:
			return f.save() // the engine starts that file at its next write
		case errors.Is(err, fs.ErrNotExist), err == nil && info.Size() < int64(end.Offset):
			return errLogCut
		case err != nil:
			return err
		}
		f.last.End = position{end.File, uint32(info.Size())}
		if info.Size() <= logFileBytes {
			return f.save()
		}
	}
}

func (f *extentFile) save() error {
	content := f.last.encode()
	if bytes.Equal(content, f.saved) {
		return nil
	}
	f.saved = content
	if _, err := f.file.WriteAt(content, 0); !IsFull(err) {
		return err
	}
	return nil // being behind is safe
}

func (f *extentFile) close() error {
	if err := errors.Join(f.file.Sync(), f.file.Close()); !IsFull(err) {
		return err
	}
	return nil
}
