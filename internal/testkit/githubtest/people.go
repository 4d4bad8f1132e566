package githubtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

// Issue is an open issue. Its number should be above those of the pull requests.
type Issue struct {
	Number                int
	Title, Body, Assignee string
}

// SetIssues replaces the open issues.
func (s *Server) SetIssues(issues ...Issue) { s.locked(func() { s.issues = issues }) }

// Propose opens a pull request in which a user, who has a fork, writes these files on upstream's main.
func (s *Server) Propose(user string, files map[string]string) (number int) {
	clone := gittest.Clone(s.t, s.bare(Upstream).Dir)
	gittest.Commit(s.t, clone, files)
	head, err := clone.Resolve(s.t.Context(), "HEAD")
	require.NoError(s.t, err)
	branch := "patch-" + string(head[:8])
	gittest.Run(s.t, clone, "push", "--quiet", s.Repo(user).Dir, "HEAD:refs/heads/"+branch)
	s.locked(func() { number = s.add(Pull{User: user, Title: "A change", Branch: branch, Head: head}).Number })
	return number
}

// listIssues lists the open issues, the newest first.
func (s *Server) listIssues(_ string, w http.ResponseWriter, r *http.Request) (int, any) {
	listed := []object{}
	for _, issue := range slices.Backward(s.issues) {
		assignees := []object{}
		if issue.Assignee != "" {
			assignees = append(assignees, s.user(issue.Assignee))
		}
		if len(assignees) > 0 || r.URL.Query().Get("assignee") != "*" {
			listed = append(listed, object{"number": issue.Number, "title": issue.Title, "body": issue.Body, "state": "open", "assignees": assignees})
		}
	}
	return http.StatusOK, page(s, w, r, listed)
}

// listFiles lists what the last commit of a pull request changes.
func (s *Server) listFiles(_ string, w http.ResponseWriter, r *http.Request) (int, any) {
	number, _ := strconv.Atoi(r.PathValue("n"))
	if number < 1 || number > len(s.pulls) {
		return notFound()
	}
	files, pull := []object{}, s.pulls[number-1]
	if pull.Head == "" {
		return http.StatusOK, files
	}
	repo := s.Repo(pull.User)
	paths, _ := repo.Changed(r.Context(), pull.Head+"^", pull.Head)
	for _, path := range paths {
		diff, _ := repo.Run(r.Context(), "diff", string(pull.Head)+"^", string(pull.Head), "--", path)
		header, hunks, _ := strings.Cut(diff, "\n@@")
		status := "modified"
		if strings.Contains(header, "\nnew file") {
			status = "added"
		}
		files = append(files, object{"filename": path, "status": status, "patch": "@@" + hunks})
	}
	return http.StatusOK, page(s, w, r, files)
}

func etagOf(body any) string {
	encoded, _ := json.Marshal(body) // it holds only maps, lists, text and numbers
	return fmt.Sprintf(`W/"%x"`, sha256.Sum256(encoded))
}
