// Package reserved tells which goals are left to people: those that qedmesh.toml names, those
// that a person's open pull request touches, and those that a claimed issue is about.
package reserved

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/project/blueprint"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

// Checkout is the files whose goals are asked about.
type Checkout struct {
	Root   string // of the repository
	Lake   string // the Lake project's slash-separated folder in it
	FileAt FileAt
}

// FileAt returns the text of a file at an earlier commit, or "" if that is not known.
type FileAt func(commit, path string) string

// Rules says why the goals of one checkout are reserved.
type Rules struct {
	checkout   Checkout
	leaveAlone manifest.Goals
	edits      map[string][]edit // by file
	claims     claims
	latex      func() blueprint.Blueprint
}

// edit is a pull request's change to one file.
type edit struct {
	forge.Pull
	patch string
}

// NewRules returns the rules for a checkout as it is now.
func NewRules(checkout Checkout, leaveAlone manifest.Goals, activity forge.Activity) *Rules {
	r := &Rules{checkout: checkout, leaveAlone: leaveAlone, edits: map[string][]edit{}, claims: indexClaims(forge.Items(activity.Issues))}
	for _, pull := range forge.Items(activity.Pulls) {
		for _, change := range activity.Changes[pull.Head] {
			r.edits[change.Path] = append(r.edits[change.Path], edit{pull, change.Patch})
		}
	}
	r.latex = sync.OnceValue(func() blueprint.Blueprint {
		var builder blueprint.Builder
		builder.AddFolder(checkout.Root, checkout.Lake)
		return builder.Build()
	})
	return r
}

// Reasons says why each of a file's goals is reserved, for those that are.
func (r *Rules) Reasons(file node.File) map[crdt.Task]string {
	var reasons map[crdt.Task]string
	byPeople := func(node.Goal) string { return "" }
	if len(file.Goals) > 0 && (len(r.edits[file.Path]) > 0 || len(r.claims.byNumber) > 0) {
		byPeople = r.peopleIn(file.Path)
	}
	for _, goal := range file.Goals {
		reason := manifest.Name + " says to leave it alone"
		if !r.leaveAlone.Has(goal.Task, file.Path) {
			reason = byPeople(goal)
		}
		if reason == "" {
			continue
		}
		if reasons == nil {
			reasons = map[crdt.Task]string{}
		}
		reasons[goal.Task] = reason
	}
	return reasons
}

// peopleIn reads a file, and returns the function that says who is at work on one of its goals.
func (r *Rules) peopleIn(path string) func(node.Goal) string {
	content, _ := os.ReadFile(filepath.Join(r.checkout.Root, path)) // the next scan drops the goals of a file that has gone
	text := string(content)
	outline := leantext.Outline(text)
	touched := map[int]forge.Pull{} // by a command's first line
	for _, edit := range r.edits[path] {
		for _, line := range touchedLines(text, edit.patch) {
			if command, found := leantext.CommandAt(outline, line); found {
				touched[command.FirstLine] = edit.Pull
			}
		}
	}
	var tagged blueprint.Builder
	if strings.Contains(text, "blueprint") {
		tagged.AddLean(text)
	}
	attributes, linked := tagged.Build(), r.claims.linked(path, outline, r.checkout.FileAt)
	return func(goal node.Goal) string {
		command, _ := leantext.CommandAt(outline, goal.Line)
		if pull, found := touched[command.FirstLine]; found {
			return fmt.Sprintf("%s's pull request #%d touches it", pull.Author, pull.Number)
		}
		if len(r.claims.byNumber) == 0 {
			return ""
		}
		_, name, _ := strings.Cut(string(goal.Task.Declaration()), ":")
		claim, found := linked[command.Name]
		if !found {
			claim, found = r.claims.about(name, attributes[name], r.latex()[name])
		}
		if found {
			return fmt.Sprintf("%s has claimed it in issue #%d", claim.Holder, claim.Number)
		}
		return ""
	}
}
