package anchor

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/qedmesh/qedmesh/crdt"
)

// Entry is one key of a stored ledger. In a write, a nil Value deletes the key.
type Entry struct {
	Key   string
	Value []byte
}

// HeadKey is in every write, so a store can tell by it whether anything has changed.
const HeadKey = "head"

const (
	formatVersion = 1
	historyPrefix = "t"
	eventsPrefix  = "e"
)

// ErrNewerFormat is the error for a ledger that a later qedmesh wrote.
var ErrNewerFormat = errors.New("upgrade qedmesh")

// decoding reads whatever encode writes, a goal's id that is not UTF-8 included.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

func encode[T head | *history | []Event](key string, value T) Entry {
	data, err := cbor.Marshal(value)
	if err != nil {
		panic(err) // these types hold nothing that can fail to encode
	}
	return Entry{key, data}
}

// historyKey is a digest because a task is long, and may hold any character.
func historyKey(name crdt.Task) string {
	digest := crdt.Sum([]byte(name))
	return historyPrefix + hex.EncodeToString(digest[:16])
}

func eventsKey(chunk []Event) string { return fmt.Sprintf("%s%016x", eventsPrefix, chunk[0].ID) }

// entries returns the current step's write.
func (l *Ledger) entries() []Entry {
	if !l.step.writeHead && len(l.step.edited) == 0 && len(l.log.pending) == 0 {
		return nil
	}
	l.head.Version, l.head.Now, l.head.Wall = formatVersion, l.now, l.read.Wall
	entries := append(make([]Entry, 0, len(l.step.edited)+3), encode(HeadKey, l.head))
	for _, name := range l.step.edited {
		entries = append(entries, encode(historyKey(name), l.step.after[name]))
	}
	l.step.encoded = entries[1:]
	if len(l.log.pending) > 0 {
		entries = append(entries, encode(eventsKey(l.log.pending), l.log.pending))
	}
	for _, chunk := range l.log.surplus(l.head.Event) {
		entries = append(entries, Entry{Key: eventsKey(chunk)})
	}
	return entries
}

// Load takes in a whole store, or what others have written to it since.
func (l *Ledger) Load(entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	known := l.head.Event
	if err := l.loadHead(entries); err != nil {
		return err
	}
	var chunks [][]Event
	for _, entry := range entries {
		var err error
		switch {
		case strings.HasPrefix(entry.Key, historyPrefix):
			h := new(history)
			err = cmp.Or(decoding.Unmarshal(entry.Value, h), h.validate())
			if err == nil {
				l.index(h.Task, l.history(h.Task), h)
				l.shelve(h.Task, entry.Value)
				l.head.Epoch = max(l.head.Epoch, h.lastEpoch()) // a damaged store's head may be older, or missing
			}
		case strings.HasPrefix(entry.Key, eventsPrefix):
			var chunk []Event
			err = decoding.Unmarshal(entry.Value, &chunk)
			if len(chunk) > 0 && chunk[0].ID > known {
				chunks = append(chunks, chunk)
			}
		}
		if err != nil {
			return fmt.Errorf("read the ledger's entry %q: %w", entry.Key, err)
		}
	}
	slices.SortFunc(chunks, func(a, b []Event) int { return cmp.Compare(a[0].ID, b[0].ID) })
	for _, chunk := range chunks {
		l.log.add(chunk)
		l.head.Event = max(l.head.Event, chunk[len(chunk)-1].ID)
	}
	return nil
}

func (h *history) lastEpoch() crdt.Epoch {
	last := h.Forgotten
	for i := range h.Attempts {
		last = max(last, h.Attempts[i].Epoch)
	}
	return last
}

// validate refuses a history in which an attempt cannot be found by its task and epoch.
func (h *history) validate() error {
	for i := range h.Attempts {
		if a := &h.Attempts[i]; a.Subject.Task != h.Task || h.find(a.Epoch) != a {
			return errors.New("it is damaged: restore the ledger from a backup")
		}
	}
	return nil
}

func (l *Ledger) loadHead(entries []Entry) error {
	i := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Key == HeadKey })
	if i < 0 && l.config.LostMemory {
		return nil
	} else if i < 0 {
		return errors.New("the ledger has entries but no head: restore it from a backup")
	}
	var loaded head
	err := decoding.Unmarshal(entries[i].Value, &loaded)
	if loaded.Version > formatVersion {
		return fmt.Errorf("the ledger is in format %d, not %d: %w", loaded.Version, formatVersion, ErrNewerFormat)
	}
	if err != nil {
		return fmt.Errorf("read the ledger's head: %w", err)
	}
	l.head = loaded
	return nil
}

// AsBackup is Backup for the entries of a store that no anchor has open.
func AsBackup(entries []Entry) ([]Entry, error) {
	rules, _ := DefaultPolicy().Compile() // the default is valid
	ledger := New(Config{LostMemory: true}, rules)
	err := ledger.Load(entries)
	return ledger.Backup(), err
}

// Backup returns the whole ledger, marked so that whoever loads it knows that
// later writes are lost. Call it between steps.
func (l *Ledger) Backup() []Entry {
	marked := l.head
	marked.Version, marked.Restored = formatVersion, true
	entries := []Entry{encode(HeadKey, marked)}
	for _, name := range slices.Sorted(maps.Keys(l.histories)) {
		entries = append(entries, Entry{historyKey(name), l.histories[name].encoded})
	}
	for _, chunk := range l.log.chunks {
		entries = append(entries, encode(eventsKey(chunk), chunk))
	}
	return entries
}
