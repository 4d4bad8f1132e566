package store

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"
	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"

	"github.com/qedmesh/qedmesh/crdt"
)

// table is the first part of a key. The second is a hash.
type table string

const (
	records  table = "/record"
	verdicts table = "/verdict"
	absences table = "/absence"
	drafts   table = "/draft"
	blobs    table = "/blob"
	owners   table = "/owner" // its second part is a name
)

func (t table) key(hash crdt.Hash) datastore.Key {
	return datastore.RawKey(string(t) + "/" + base64.RawURLEncoding.EncodeToString(hash[:]))
}

func (t table) all() query.Query { return query.Query{Prefix: string(t)} }

// A stored record starts with one of these bytes.
const (
	shared   byte = 's'
	withheld byte = 'w'
)

func putRecord(audience byte, record *crdt.Record) change {
	return change{key: records.key(record.ID), value: slices.Concat([]byte{audience}, record.Bytes())}
}

// Apply makes one step's changes. Of a write too large to be atomic, a crash
// may keep only the first part, and so nothing is removed before all is added.
func (s *Store) Apply(write crdt.Write) error {
	changes := make([]change, 0, len(write.Records))
	for _, draft := range write.Drafts { // first, so that no crash leaves a record without its draft
		value, err := cbor.Marshal(draft)
		if err != nil {
			return err
		}
		changes = append(changes, change{key: drafts.key(draft.Record), value: value})
	}
	for _, record := range write.Withheld {
		changes = append(changes, putRecord(withheld, record))
	}
	for _, record := range write.Records {
		changes = append(changes, putRecord(shared, record))
	}
	for _, verdict := range write.Verdicts {
		value, err := cbor.Marshal(verdict)
		if err != nil {
			return err
		}
		changes = append(changes, change{key: verdicts.key(verdict.Candidate), value: value})
	}
	for _, absence := range write.Absences {
		value, err := cbor.Marshal(absence)
		if err != nil {
			return err
		}
		changes = append(changes, change{absences.key(crdt.Sum([]byte(absence.Task))), value, absence.Since == 0})
	}
	for _, id := range write.Drop {
		changes = append(changes, change{key: verdicts.key(id), remove: true}, change{key: records.key(id), remove: true}, change{key: drafts.key(id), remove: true})
	}
	for _, hash := range write.DropBlobs {
		changes = append(changes, change{key: blobs.key(hash), remove: true})
	}
	return s.commit(changes...)
}

// Load returns all but the blobs, with the records in order of time. It leaves
// out the acceptance of an offer whose blobs are lost, so that those are fetched again.
func (s *Store) Load() (crdt.Snapshot, error) { return retryAfterRepair(s, s.load) }

func (s *Store) load() (snapshot crdt.Snapshot, err error) {
	err = errors.Join(
		s.scanRecords(func(audience byte, record *crdt.Record) {
			if audience == shared {
				snapshot.Records = append(snapshot.Records, record)
			} else {
				snapshot.Withheld = append(snapshot.Withheld, record)
			}
		}),
		loadTable(s, verdicts, &snapshot.Verdicts),
		loadTable(s, drafts, &snapshot.Drafts),
		loadTable(s, absences, &snapshot.Absences))
	slices.SortFunc(snapshot.Records, (*crdt.Record).Compare)
	slices.SortFunc(snapshot.Withheld, (*crdt.Record).Compare)
	if err == nil {
		err = s.dropVerdictsWithoutBlobs(&snapshot)
	}
	return snapshot, err
}

func (s *Store) dropVerdictsWithoutBlobs(snapshot *crdt.Snapshot) error {
	stored := map[string]bool{}
	err := s.scan(query.Query{Prefix: string(blobs), KeysOnly: true}, func(entry query.Entry) error {
		stored[entry.Key] = true
		return nil
	})
	lacks := func(blob crdt.Hash) bool { return !stored[blobs.key(blob).String()] }
	lostBlobs := map[crdt.Hash]bool{}
	for _, record := range slices.Concat(snapshot.Records, snapshot.Withheld) {
		if offer, ok := record.Offer(); ok && (lacks(offer.Source) || lacks(offer.Certificate)) {
			lostBlobs[record.ID] = true
		}
	}
	snapshot.Verdicts = slices.DeleteFunc(snapshot.Verdicts, func(verdict crdt.Verdict) bool {
		return verdict.Finding.Accepted() && lostBlobs[verdict.Candidate]
	})
	return err
}

func (s *Store) scanRecords(visit func(audience byte, record *crdt.Record)) error {
	return s.scan(records.all(), func(entry query.Entry) error {
		record, err := crdt.Decode(entry.Value[min(1, len(entry.Value)):])
		if err != nil {
			return fmt.Errorf("%s is damaged: %w", entry.Key, err)
		}
		visit(entry.Value[0], record)
		return nil
	})
}

// lenient decodes CBOR even if a string was cut in the middle of a character.
var lenient, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

func loadTable[T any](s *Store, from table, into *[]T) error {
	return s.scan(from.all(), func(entry query.Entry) error {
		var value T
		if err := lenient.Unmarshal(entry.Value, &value); err != nil {
			return fmt.Errorf("%s is damaged: %w", entry.Key, err)
		}
		*into = append(*into, value)
		return nil
	})
}

// Withhold marks the chosen records as withheld. Call it before noting a move to
// a mesh that must not hear of all that was said before.
func (s *Store) Withhold(chosen func(*crdt.Record) bool) error {
	snapshot, err := s.Load()
	if err != nil {
		return err
	}
	return s.Apply(crdt.Write{Withheld: slices.DeleteFunc(snapshot.Records, func(record *crdt.Record) bool { return !chosen(record) })})
}
