package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/qedmesh/qedmesh/node/anchor"
)

// etcdStore keeps the ledger in etcd. It makes every write conditional on the revision of the ledger's head. It needs no
// leader and no etcd lease: of two anchors that decide at once, one commits, and the other loads that and decides again.
//
// etcd cannot list what has changed without reading every key, so each write is
// also kept in a journal, under the count of the head's writes.
type etcdStore struct {
	gateway *gateway
	prefix  string
	head    keyValue // the one that we know, without its value
}

const (
	// journalLength is how many writes an anchor may be behind, and not have to read the whole ledger.
	journalLength = 2048
	// Pages are small enough for a member to begin each well within memberTimeout.
	ledgerPage, journalPage = 4096, 64
)

// journalKey returns the key of one write in the journal. It sorts before every key of the ledger.
func (s *etcdStore) journalKey(write int64) []byte {
	return fmt.Appendf(nil, "%s/%016x", s.prefix, write)
}

func (*etcdStore) Name() string     { return "etcd" }
func (*etcdStore) LostMemory() bool { return false }
func (*etcdStore) Warning() string  { return "" }

func (s *etcdStore) Close() error {
	s.gateway.client.CloseIdleConnections()
	return nil
}

func (s *etcdStore) Load(ctx context.Context) (entries []anchor.Entry, err error) {
	var now rangeResponse
	if err := s.gateway.call(ctx, "range", rangeRequest{Key: []byte(s.prefix + anchor.HeadKey)}, &now); err != nil {
		return nil, err
	}
	var head keyValue
	if len(now.Pairs) > 0 {
		head = keyValue{Modified: now.Pairs[0].Modified, Version: now.Pairs[0].Version}
	}
	if head.Modified < s.head.Modified {
		return nil, errors.New("the ledger on etcd was deleted or rolled back: start the anchor again, and it will relearn its leases from the mesh")
	}
	var writes []keyValue
	if s.head.Version != 0 {
		missed := rangeRequest{s.journalKey(s.head.Version + 1), s.journalKey(head.Version + 1), journalPage, now.Header.Revision}
		writes, err = s.readNewer(ctx, missed)
		if err != nil {
			return nil, err
		}
	}
	// An anchor that is far behind finds a gap, as does one beside a version that keeps no journal.
	if s.head.Version != 0 && int64(len(writes)) == head.Version-s.head.Version {
		entries, err = replay(writes)
	} else {
		entries, err = s.scan(ctx, now.Header.Revision)
	}
	if err == nil {
		s.head = head
	}
	return entries, err
}

// readNewer returns the keys of a range that were written after the head that we know.
func (s *etcdStore) readNewer(ctx context.Context, request rangeRequest) (pairs []keyValue, _ error) {
	for more := true; more; {
		var page rangeResponse
		if err := s.gateway.call(ctx, "range", request, &page); err != nil {
			return nil, err
		}
		for _, pair := range page.Pairs {
			request.Key = append(slices.Clip(pair.Key), 0)
			if pair.Modified > s.head.Modified {
				pairs = append(pairs, pair)
			}
		}
		more = page.More
	}
	return pairs, nil
}

func (s *etcdStore) scan(ctx context.Context, revision int64) (entries []anchor.Entry, _ error) {
	pairs, err := s.readNewer(ctx, rangeRequest{[]byte(s.prefix + "0"), []byte(s.prefix + "\xff"), ledgerPage, revision})
	for _, pair := range pairs {
		if key := string(pair.Key[len(s.prefix):]); !strings.Contains(key, "/") { // or it is another ledger's
			entries = append(entries, anchor.Entry{Key: key, Value: pair.Value})
		}
	}
	return entries, err
}

// replay returns what a run of the journal's writes leaves.
func replay(writes []keyValue) (entries []anchor.Entry, _ error) {
	latest := map[string][]byte{}
	for _, write := range writes {
		var written []anchor.Entry
		if err := cbor.Unmarshal(write.Value, &written); err != nil {
			return nil, fmt.Errorf("read the ledger's journal at %q: %w", write.Key, err)
		}
		for _, entry := range written {
			latest[entry.Key] = entry.Value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		if latest[key] != nil {
			entries = append(entries, anchor.Entry{Key: key, Value: latest[key]})
		}
	}
	return entries, nil
}

func (s *etcdStore) Commit(ctx context.Context, entries []anchor.Entry) error {
	head := []byte(s.prefix + anchor.HeadKey)
	request := txnRequest{Compare: []comparison{{Key: head, Target: "MOD", Modified: s.head.Modified}}}
	if len(entries) == 0 {
		// A member answers a bare comparison from its own copy, even when it is cut off. A read makes it ask the quorum.
		request.Success = []operation{{Get: &keyValue{Key: head}}}
	}
	// etcd allows 128 operations on each path through a transaction, so nest them.
	for group := range slices.Chunk(entries, 64) {
		nested := &txnRequest{}
		for _, entry := range group {
			pair := &keyValue{Key: []byte(s.prefix + entry.Key), Value: entry.Value}
			if entry.Value == nil {
				nested.Success = append(nested.Success, operation{Delete: pair})
			} else {
				nested.Success = append(nested.Success, operation{Put: pair})
			}
		}
		request.Success = append(request.Success, operation{Nested: nested})
	}
	writesHead := slices.ContainsFunc(entries, isHead)
	if writesHead {
		write, _ := cbor.Marshal(entries) // plain data always encodes
		request.Success = append(request.Success,
			operation{Put: &keyValue{Key: s.journalKey(s.head.Version + 1), Value: write}},
			operation{Delete: &keyValue{Key: s.journalKey(max(0, s.head.Version+1-journalLength))}})
	}
	// The gateway may send this twice. The second then finds the first's head, and we load it.
	var response txnResponse
	if err := s.gateway.call(ctx, "txn", request, &response); err != nil {
		return err
	}
	if !response.Succeeded {
		return ErrBehind
	}
	if writesHead {
		s.head = keyValue{Modified: response.Header.Revision, Version: s.head.Version + 1}
	}
	return nil
}
