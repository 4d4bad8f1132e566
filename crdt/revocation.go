package crdt

// Revocation is a founder's withdrawal of a member.
type Revocation struct {
	Member Key `cbor:"1,keyasint"`
}

// Kind implements Body.
func (Revocation) Kind() Kind { return KindRevocation }

func (Revocation) validate() error { return nil }
