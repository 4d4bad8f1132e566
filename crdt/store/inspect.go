package store

import "os"

// files is one generation of the datastore, as it lies on the disk while no engine has it open.
type files struct {
	dir   string
	logs  []uint32
	index *index
	// acknowledged is how far the log is known to have gone.
	acknowledged position
	// extentKnown says that an entry after acknowledged may have been in mid-write.
	extentKnown bool
	// superseded says that a later generation existed, and is gone.
	superseded bool
}

func openFiles(dir string, generation int) (*files, error) {
	saved, known, err := readExtent(dir)
	if err != nil {
		return nil, err
	}
	f := &files{dir: generationDir(dir, generation), extentKnown: known, superseded: saved.Generation > uint32(generation)}
	f.logs, err = logFiles(f.dir)
	if err != nil {
		return nil, err
	}
	f.index, err = openIndex(f.dir)
	if err != nil {
		return nil, err
	}
	f.acknowledged = f.index.head
	if saved.Generation == uint32(generation) && saved.End.compare(f.acknowledged) > 0 {
		f.acknowledged = saved.End
	}
	return f, nil
}

// check reads every byte, and reports whether the engine can be trusted with the
// files. If so, it cuts off any write that a crash interrupted.
func (f *files) check() (sound bool, err error) {
	if f.index.damaged || f.superseded {
		return false, nil
	}
	if len(f.logs) == 0 {
		return f.acknowledged == position{}, nil
	}
	var end position
	var tail []byte
	for i, file := range f.logs {
		// The engine starts the next file when a batch has taken one past the limit.
		if file != uint32(i) || i > 0 && (len(tail) > 0 || end.Offset <= logFileBytes) {
			return false, nil
		}
		end, tail, err = checkLog(f.dir, file)
		if err != nil {
			return false, err
		}
	}
	switch {
	case end.compare(f.acknowledged) < 0:
		return false, nil
	case len(tail) == 0:
		return true, nil
	case f.extentKnown && torn(tail):
		return true, os.Truncate(logPath(f.dir, end.File), int64(end.Offset))
	}
	return false, nil
}
