package crdt

// Revocation lists the members and invites that a private mesh no longer admits. It counts only when the founder signed it,
// and several add up, in any order.
type Revocation struct {
	// Removed members are refused, whichever invite they hold.
	Removed []Key `cbor:"1,keyasint,omitempty"`
	// Invites are closed, by their public keys, and so are all that were issued
	// before IssuedBefore. A closed invite admits only the members in Kept.
	Invites      []Key `cbor:"2,keyasint,omitempty"`
	IssuedBefore Time  `cbor:"3,keyasint,omitempty"`
	Kept         []Key `cbor:"4,keyasint,omitempty"`
}

// MaxRevocationKeys bounds the keys in one revocation's lists together.
const MaxRevocationKeys = 768

// Kind implements Body.
func (Revocation) Kind() Kind { return KindRevocation }

func (r Revocation) validate() error {
	return checkLength("list of keys", len(r.Removed)+len(r.Invites)+len(r.Kept), MaxRevocationKeys)
}
