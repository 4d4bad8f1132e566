package forge

import (
	"encoding/json"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// A marker ends the body of every pull request that a node opens, as a comment
// that GitHub does not show. From it any node learns what the pull request
// proves, with no further call and whether or not the two share a mesh.
type marker struct {
	File    string      `json:"file"`
	Goals   []crdt.Task `json:"goals"`
	Sources []crdt.Hash `json:"sources,omitempty"`
}

const (
	markerStart = "<!-- qedmesh 1 "
	markerEnd   = " -->"
	// maxMarked bounds the goals that one pull request can keep nodes away from.
	maxMarked = 100
)

func markerOf(proofs []outbox.Proof) marker {
	m := marker{File: proofs[0].File}
	for _, proof := range proofs {
		m.Goals, m.Sources = append(m.Goals, proof.Goal.Task), append(m.Sources, proof.Source)
	}
	return m
}

func (m marker) appendTo(body string) string {
	// Strings and hashes always encode, and ">" is escaped, so none ends the comment.
	encoded, _ := json.Marshal(m)
	return strings.TrimSpace(body) + "\n\n" + markerStart + string(encoded) + markerEnd + "\n"
}

// cutMarker splits a body into its prose and its marker, which is zero if it has none.
func cutMarker(body string) (string, marker) {
	start := strings.LastIndex(body, markerStart)
	if start < 0 {
		return body, marker{}
	}
	var m marker
	encoded, _, _ := strings.Cut(body[start+len(markerStart):], markerEnd)
	if json.Unmarshal([]byte(encoded), &m) != nil || len(m.Goals) > maxMarked {
		return body, marker{}
	}
	return body[:start], m
}

// withdrawn returns the body of a pull request that no longer offers its proofs.
func withdrawn(body string) string {
	prose, m := cutMarker(body)
	m.Sources = nil
	return m.appendTo(prose)
}

// identify fills in what a pull request proves.
func (c Convention) identify(pull *outbox.Pull, title, body string) {
	_, m := cutMarker(body)
	pull.File, pull.Goals, pull.Sources = m.File, m.Goals, m.Sources
	if c.GoalsOf != nil {
		pull.Goals, pull.Split = c.GoalsOf(title, body)
		pull.Goals = pull.Goals[:min(len(pull.Goals), maxMarked)]
	}
}
