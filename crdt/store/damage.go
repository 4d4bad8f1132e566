package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"

	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// Damage describes what a rebuild of the store lost, and where the damaged files are.
type Damage struct {
	// Aside is the folder to which the damaged files were moved, if any were left.
	Aside string `json:"aside,omitempty"`
	// Incomplete says that acknowledged writes may be missing. If only the index was damaged, none is.
	Incomplete bool `json:"incomplete"`
	// Lost counts the entries that are known to be lost, by table or by owner.
	Lost map[string]int `json:"lost,omitempty"`
}

// damageKey holds the Damage that nobody has forgotten yet.
var damageKey = datastore.RawKey("/torn")

func (d *Damage) lose(key string) {
	kind := tableOf(key)
	name := string(kind[1:])
	switch kind {
	case records, verdicts, blobs:
	case owners:
		name = string(tableOf(strings.TrimPrefix(key, string(owners)))[1:])
	default: // of no interest, or the damage is in the key
		d.Incomplete = true
		return
	}
	d.add(Damage{Incomplete: true, Lost: map[string]int{name: 1}})
}

func (d *Damage) add(more Damage) {
	d.Incomplete = d.Incomplete || more.Incomplete
	for name, count := range more.Lost {
		if d.Lost == nil {
			d.Lost = map[string]int{}
		}
		d.Lost[name] += count
	}
}

// String says what was lost, and where the damaged files are.
func (d *Damage) String() string {
	nouns := map[string]string{"record": "record", "verdict": "verdict", "blob": "proof file", "peers": "remembered peer", "ledger": "ledger entry"}
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(d.Lost)) {
		if noun, known := nouns[name]; known {
			lost = append(lost, english.Plural(d.Lost[name], noun, ""))
		}
	}
	told := "it was rebuilt, and nothing was lost"
	if len(lost) > 0 {
		told = "it was rebuilt from all that is intact, and lost at least " + english.WordSeries(lost, "and")
	} else if d.Incomplete {
		told = "it was rebuilt from all that is intact, and may have lost some writes"
	}
	if d.Aside != "" {
		told += fmt.Sprintf(" (the damaged files are in %s, which you may delete)", d.Aside)
	}
	return told
}

// Damage returns what the store has lost since the last ForgetDamage, or nil if
// it was not damaged. A write that a crash interrupted is no damage.
func (s *Store) Damage() (*Damage, error) {
	note, err := liveDatastore{s}.Get(context.Background(), damageKey)
	if errors.Is(err, datastore.ErrNotFound) {
		return nil, nil
	}
	return decodeDamage(note), err
}

// decodeDamage reads a saved Damage. The empty note of earlier versions reads as incomplete.
func decodeDamage(note []byte) *Damage {
	var damage Damage
	if json.Unmarshal(note, &damage) != nil {
		return &Damage{Incomplete: true}
	}
	return &damage
}

// ForgetDamage notes that the user was told, and that the loss was made safe.
func (s *Store) ForgetDamage() error { return s.commit(change{key: damageKey, remove: true}) }

// Repaired delivers a value after the store has rebuilt itself while open.
func (s *Store) Repaired() <-chan struct{} { return s.repaired }

// rebuild makes the next generation from what fill saves, with a note of the
// damage, and sets the present one aside.
func (s *Store) rebuild(fill func(*copier) (Damage, error)) error {
	aside := filepath.Join(s.dir, fmt.Sprintf(asideName, s.generation))
	for n := s.generation + 1; fsutil.Exists(aside); n++ {
		aside = filepath.Join(s.dir, fmt.Sprintf(asideName, n))
	}
	if !fsutil.Exists(generationDir(s.dir, s.generation)) {
		aside = ""
	}
	err := s.writeDraft(func(target *copier) error {
		damage, err := fill(target)
		if err != nil {
			return err
		}
		if err := target.flush(); err != nil {
			return err
		}
		if earlier, err := target.data.Get(context.Background(), damageKey); err == nil {
			damage.add(*decodeDamage(earlier))
		}
		damage.Aside = aside
		note, err := json.Marshal(damage)
		return errors.Join(err, target.put(damageKey, note))
	})
	if err != nil {
		return err
	}
	return s.switchToDraft(func(old string) error {
		if aside == "" {
			return nil
		}
		return os.Rename(old, aside)
	})
}

// Verify reads every value, and rebuilds the store if any is damaged. Writes wait meanwhile.
func (s *Store) Verify() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.failure != nil {
		return s.failure
	}
	sound := true
	err := s.eachValue(func(_ datastore.Key, _ []byte, intact bool) error {
		sound = sound && intact
		return nil
	})
	if err != nil || sound {
		return err
	}
	return s.repair()
}

// repair rebuilds an open store. The engine holds its index in memory, and so
// knows exactly what it has lost. The caller holds writing.
func (s *Store) repair() error {
	s.failure = s.explain(s.rebuild(func(target *copier) (damage Damage, err error) {
		err = s.eachValue(func(key datastore.Key, value []byte, intact bool) error {
			if intact {
				return target.put(key, value)
			}
			damage.lose(key.String())
			return nil
		})
		return damage, err
	}))
	if s.failure == nil && len(s.repaired) == 0 {
		s.repaired <- struct{}{}
	}
	return s.failure
}

// eachValue visits every entry. The caller holds writing.
func (s *Store) eachValue(visit func(key datastore.Key, value []byte, intact bool) error) error {
	// A query for values would hold a hundred blobs in memory at once.
	return s.scan(query.Query{KeysOnly: true}, func(entry query.Entry) error {
		key := datastore.RawKey(entry.Key)
		value, err := s.data.Get(context.Background(), key)
		return visit(key, value, err == nil)
	})
}

// retryAfterRepair calls get. If that fails, it repairs any damage and calls it again.
func retryAfterRepair[T any](s *Store, get func() (T, error)) (none T, _ error) {
	result, err := get()
	if err == nil || errors.Is(err, datastore.ErrNotFound) || errors.Is(err, errClosed) {
		return result, err
	}
	if err := s.Verify(); err != nil {
		return none, err
	}
	return get()
}
