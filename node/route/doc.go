// Package route owns the arithmetic of routing: what a lane's record says of its
// chances, whether a further attempt is worth its cost, which of several lanes
// goes next, and how long a lane rests after a fault. It is pure: package node
// holds the state and acts on the answers.
package route
