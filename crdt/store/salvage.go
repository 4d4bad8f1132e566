package store

import (
	"bytes"
	"math"
	"strings"

	"github.com/ipfs/go-datastore"

	"github.com/qedmesh/qedmesh/crdt"
)

// salvage works out what can be saved from damaged files. It reads the log twice:
// first for each key's last intact write, and then for the values.
type salvage struct {
	*files
	last    map[string]intactWrite
	indexed map[string]revision
	damage  Damage

	// lastUnknown is where the last damage starts that the index cannot account
	// for. It may have held a later write to any key that was written before it.
	lastUnknown position
	// Between a search and later damage, what has the form of entries may be the inside of a peer's blob.
	firstSearch, lastDamage position
}

// intactWrite is the last intact write to a key.
type intactWrite struct {
	revision
	start, end position
}

// salvageTo writes all that is intact and still current to target.
func (f *files) salvageTo(target *copier) (Damage, error) {
	s := &salvage{files: f, last: map[string]intactWrite{}, indexed: f.index.newest(), firstSearch: position{File: math.MaxUint32}}
	if err := s.survey(); err != nil {
		return s.damage, err
	}
	saved := map[string]bool{}
	err := s.eachFile(func(file uint32, log []byte) error {
		for entry := range spans(log) {
			key := string(entry.key)
			if found, live := s.last[key]; !entry.intact || !live || found.start != (position{file, uint32(entry.start)}) {
				continue
			}
			if value, keep := s.current(key, entry.value); keep {
				saved[key] = true
				if err := target.put(datastore.RawKey(key), bytes.Clone(value)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	for key, known := range s.indexed {
		if found := s.last[key]; !saved[key] && !known.deleted && found.version < known.version {
			s.damage.lose(key)
		}
	}
	return s.damage, err
}

func (s *salvage) eachFile(visit func(file uint32, log []byte) error) (err error) {
	var log []byte
	for _, file := range s.logs {
		log, err = readLog(s.dir, position{File: file}, math.MaxInt, log)
		if err != nil {
			return err
		}
		if err := visit(file, log); err != nil {
			return err
		}
	}
	return nil
}

// survey finds each key's last intact write, and the places where something is missing.
func (s *salvage) survey() error {
	var end position
	var next uint32
	var inBatch bool
	err := s.eachFile(func(file uint32, log []byte) error {
		if file != next || file > 0 && (inBatch || end.Offset <= logFileBytes) {
			s.noteGap(end, position{File: file})
		}
		for entry := range spans(log) {
			s.note(entry, position{file, uint32(entry.start)}, position{file, uint32(entry.end)})
			inBatch = !entry.intact || entry.flags&flagInBatch != 0
		}
		end, next = position{file, uint32(len(log))}, file+1
		return nil
	})
	if inBatch || s.superseded || end.compare(s.acknowledged) < 0 {
		s.noteGap(end, position{File: math.MaxUint32})
	}
	return err
}

func (s *salvage) note(entry span, start, end position) {
	if entry.intact {
		if !internal(entry.key) {
			s.last[string(entry.key)] = intactWrite{revision{entry.version, entry.flags&flagDeleted != 0}, start, end}
		}
		return
	}
	s.noteGap(start, end)
	if entry.searched && start.compare(s.firstSearch) < 0 {
		s.firstSearch = start
	}
	s.lastDamage = start
	if _, listed := s.indexed[string(entry.key)]; !listed && !s.index.covers(end) && entry.flags == flagInBatch {
		s.damage.lose(string(entry.key))
	}
}

func (s *salvage) noteGap(start, end position) {
	if !s.index.covers(end) {
		s.lastUnknown, s.damage.Incomplete = start, true
	}
}

// current returns what to save of a key's last intact value. A later write may
// have been lost, and the value must not come back as something that is no longer so.
func (s *salvage) current(key string, value []byte) (_ []byte, keep bool) {
	found := s.last[key]
	known, listed := s.indexed[key]
	replaced := known.version > found.version
	if found.deleted || replaced && known.deleted || !listed && s.index.covers(found.end) {
		return nil, false
	}
	unsure := replaced || found.start.compare(s.lastUnknown) < 0
	switch tableOf(key) {
	case blobs:
		return value, blobs.key(crdt.Sum(value)).String() == key
	case records:
		record, err := crdt.Open(value[min(1, len(value)):])
		if err != nil || records.key(record.ID).String() != key {
			return nil, false
		}
		if unsure { // the lost write may have withheld it, and the node shares again what it may
			return putRecord(withheld, record).value, true
		}
		return value, true
	case verdicts: // an older one names its context, and is still true of that
		forgeable := found.start.compare(s.firstSearch) > 0 && found.start.compare(s.lastDamage) < 0
		return value, !replaced && !forgeable
	case absences:
		return value, !unsure
	}
	return value, !replaced
}

// tableOf returns the first part of a key.
func tableOf(key string) table {
	first, _, _ := strings.Cut(strings.TrimPrefix(key, "/"), "/")
	return table("/" + first)
}
