package shard

import (
	"crypto/sha256"
	"encoding/binary"
)

// Point is a node or a piece of work, hashed once so that scoring is cheap.
type Point uint64

// PointOf hashes a node's key or a task's id.
func PointOf(name []byte) Point {
	digest := sha256.Sum256(name)
	return Point(binary.BigEndian.Uint64(digest[:]))
}

// Score is node's rendezvous score for work: of several nodes, the one that
// scores highest has it. Each is equally likely to, and a node's leaving moves
// only its own work. The mix is SplitMix64's finalizer, a bijection, so
// different nodes never tie.
func Score(node, work Point) uint64 {
	x := uint64(node ^ work)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
