package store

// The messages of etcd's JSON gateway, as far as we use them.
type (
	rangeRequest struct {
		Key      []byte `json:"key"`
		End      []byte `json:"range_end,omitempty"`
		Limit    int    `json:"limit,omitempty"`
		Revision int64  `json:"revision,omitempty"`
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
		Version  int64  `json:"version,string,omitempty"` // counts the key's writes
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
