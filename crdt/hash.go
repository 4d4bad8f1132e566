package crdt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/multiformats/go-multihash"
)

// Hash names a record or a blob by its SHA-256 digest. Its text form is the
// base58 multihash.
type Hash [sha256.Size]byte

// Sum returns the name of data.
func Sum(data []byte) Hash { return sha256.Sum256(data) }

// Compare orders hashes bytewise.
func (h Hash) Compare(other Hash) int { return bytes.Compare(h[:], other[:]) }

// Multihash returns the self-describing form of h.
func (h Hash) Multihash() multihash.Multihash {
	encoded, _ := multihash.Encode(h[:], multihash.SHA2_256) // documented never to fail
	return encoded
}

func (h Hash) String() string { return h.Multihash().B58String() }

// MarshalBinary returns the multihash, which is how a hash goes on the wire.
func (h Hash) MarshalBinary() ([]byte, error) { return h.Multihash(), nil }

// UnmarshalBinary reads a SHA-256 multihash.
func (h *Hash) UnmarshalBinary(data []byte) error {
	decoded, err := multihash.Decode(data)
	if err != nil {
		return fmt.Errorf("read multihash: %w", err)
	}
	if decoded.Code != multihash.SHA2_256 || decoded.Length != len(h) {
		return fmt.Errorf("multihash of type %#x and %d bytes is not sha2-256", decoded.Code, decoded.Length)
	}
	copy(h[:], decoded.Digest)
	return nil
}

// MarshalText returns the base58 multihash.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads a base58 multihash.
func (h *Hash) UnmarshalText(text []byte) error {
	decoded, err := multihash.FromB58String(string(text))
	if err != nil {
		return fmt.Errorf("read multihash: %w", err)
	}
	return h.UnmarshalBinary(decoded)
}

// Key is an author's ed25519 public key. It is the key of its libp2p host too.
type Key [32]byte

// Compare orders keys bytewise.
func (k Key) Compare(other Key) int { return bytes.Compare(k[:], other[:]) }

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Short is enough of the key to tell authors apart on a screen.
func (k Key) Short() string { return hex.EncodeToString(k[:4]) }

// MarshalText returns the key in hexadecimal.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a key in hexadecimal.
func (k *Key) UnmarshalText(text []byte) error {
	decoded, err := hex.DecodeString(string(text))
	if err != nil || len(decoded) != len(k) {
		return fmt.Errorf("%q is not a key: a key is %d hexadecimal digits", text, 2*len(k))
	}
	copy(k[:], decoded)
	return nil
}
