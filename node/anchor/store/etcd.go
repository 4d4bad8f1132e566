package store

import (
	"context"
	"errors"
	"slices"

	"github.com/qedmesh/qedmesh/node/anchor"
)

// etcdStore makes every write conditional on the revision of the ledger's head.
// It needs no leader and no etcd lease: of two anchors that decide at once, one
// commits, and the other loads that and decides again.
type etcdStore struct {
	gateway *gateway
	prefix  string
	head    int64 // the revision at which the head that we know was written
}

// The messages of etcd's JSON gateway, as far as we use them.
type (
	rangeRequest struct {
		Key      []byte `json:"key"`
		End      []byte `json:"range_end"`
		Limit    int    `json:"limit,omitempty"`
		Revision int64  `json:"revision,omitempty"`
		Since    int64  `json:"min_mod_revision,omitempty"`
	}
	rangeResponse struct {
		Header header     `json:"header"`
		Pairs  []keyValue `json:"kvs"`
		More   bool       `json:"more"`
	}
	header struct {
		Revision int64 `json:"revision,string"`
	}
	keyValue struct {
		Key      []byte `json:"key"`
		Value    []byte `json:"value,omitempty"`
		Modified int64  `json:"mod_revision,string,omitempty"`
	}
	comparison struct {
		Key      []byte `json:"key"`
		Target   string `json:"target"`
		Modified int64  `json:"mod_revision"`
	}
	operation struct {
		Get    *keyValue   `json:"request_range,omitempty"`
		Put    *keyValue   `json:"request_put,omitempty"`
		Delete *keyValue   `json:"request_delete_range,omitempty"`
		Nested *txnRequest `json:"request_txn,omitempty"`
	}
	txnRequest struct {
		Compare []comparison `json:"compare,omitempty"`
		Success []operation  `json:"success,omitempty"`
	}
	txnResponse struct {
		Header    header `json:"header"`
		Succeeded bool   `json:"succeeded"`
	}
)

func (*etcdStore) Name() string     { return "etcd" }
func (*etcdStore) LostMemory() bool { return false }

func (s *etcdStore) Close() error {
	s.gateway.client.CloseIdleConnections()
	return nil
}

func (s *etcdStore) Load(ctx context.Context) (entries []anchor.Entry, _ error) {
	request := rangeRequest{Key: []byte(s.prefix), End: []byte(s.prefix + "\xff"), Limit: 4096}
	if s.head != 0 {
		// etcd reads the whole range for each page of a filtered one, so take one page.
		request.Since, request.Limit = s.head, 0
	}
	var head int64
	for more := true; more; {
		var page rangeResponse
		if err := s.gateway.call(ctx, "range", request, &page); err != nil {
			return nil, err
		}
		for _, pair := range page.Pairs {
			key := string(pair.Key[len(s.prefix):])
			if key == anchor.HeadKey {
				head = pair.Modified
			}
			if pair.Modified > s.head && !slices.Contains(pair.Key[len(s.prefix):], '/') { // or it is another ledger's
				entries = append(entries, anchor.Entry{Key: key, Value: pair.Value})
			}
			request.Key = append(pair.Key, 0)
		}
		if more = page.More; request.Revision == 0 {
			request.Revision = page.Header.Revision
		}
	}
	if head < s.head {
		return nil, errors.New("the ledger on etcd was deleted or rolled back: start the anchor again, and it will relearn its leases from the mesh")
	}
	s.head = head
	return entries, nil
}

func (s *etcdStore) Commit(ctx context.Context, entries []anchor.Entry) error {
	head := []byte(s.prefix + anchor.HeadKey)
	request := txnRequest{Compare: []comparison{{Key: head, Target: "MOD", Modified: s.head}}}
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
	// The gateway may send this twice. The second then finds the first's head, and we load it.
	var response txnResponse
	if err := s.gateway.call(ctx, "txn", request, &response); err != nil {
		return err
	}
	if !response.Succeeded {
		return ErrBehind
	}
	if slices.ContainsFunc(entries, func(entry anchor.Entry) bool { return entry.Key == anchor.HeadKey }) {
		s.head = response.Header.Revision
	}
	return nil
}
