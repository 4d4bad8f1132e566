// Package shard owns the arithmetic by which nodes divide goals without talking:
// POSIX cksum shards, and rendezvous hashing.
package shard

import (
	"hash/crc32"
	"math/bits"
)

// DefaultCount is the number of shards unless the user sets another.
const DefaultCount = 8

// Cksum returns what POSIX cksum prints for text.
//
// POSIX runs the IEEE polynomial most significant bit first, which is the
// mirror image of hash/crc32, and appends the length.
func Cksum(text string) uint32 {
	mirrored := make([]byte, 0, len(text)+8)
	for i := range len(text) {
		mirrored = append(mirrored, bits.Reverse8(text[i]))
	}
	for length := len(text); length > 0; length >>= 8 {
		mirrored = append(mirrored, bits.Reverse8(byte(length&0xff)))
	}
	return bits.Reverse32(crc32.Update(^uint32(0), crc32.IEEETable, mirrored))
}

// Of returns which of count shards an agent's or a goal's id falls in.
func Of(id string, count int) int { return int(int64(Cksum(id)) % int64(count)) }

// CountFor returns the number of shards that suits a mesh of the given size:
// the largest power of two that leaves about two nodes to a shard. Nodes whose
// counts of the mesh differ a little thus mostly agree.
func CountFor(nodes int) int { return 1 << max(bits.Len(uint(max(nodes, 1)))-2, 0) }
