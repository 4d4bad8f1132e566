package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// endpoint returns a status and a body. It runs with the server locked.
type endpoint func(user string, w http.ResponseWriter, r *http.Request) (int, any)

func notFound() (int, any) { return http.StatusNotFound, object{"message": "Not Found"} }

func invalid(detail object) (int, any) {
	detail["resource"] = "PullRequest"
	return http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{detail}}
}

func (s *Server) api() http.Handler {
	const repo = " /repos/" + Upstream
	routes := http.NewServeMux()
	for pattern, serve := range map[string]endpoint{
		"GET /user":                                  s.getUser,
		"GET /repos/{owner}/project":                 s.getRepo,
		"GET" + repo + "/pulls":                      s.listPulls,
		"POST" + repo + "/pulls":                     s.createPull,
		"GET" + repo + "/pulls/{n}":                  s.onPull(s.getPull),
		"PATCH" + repo + "/pulls/{n}":                s.onPull(s.editPull),
		"GET" + repo + "/pulls/{n}/reviews":          s.onPull(listReviews),
		"GET" + repo + "/pulls/{n}/files":            s.listFiles,
		"GET" + repo + "/issues":                     s.listIssues,
		"GET" + repo + "/issues/{n}":                 s.onPull(s.getIssue),
		"GET" + repo + "/commits/{c}/check-runs":     s.listCheckRuns,
		"GET" + repo + "/commits/{c}/status":         s.getStatus,
		"GET" + repo + "/actions/workflows/{w}/runs": s.listRuns,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			user, ok := s.caller(r)
			if !ok || user == "" && (r.Method != http.MethodGet || r.URL.Path == "/user") {
				reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
				return
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			status, body := serve(user, w, r)
			tag := etagOf(body)
			w.Header().Set("ETag", tag)
			if status == http.StatusOK && r.Method == http.MethodGet && r.Header.Get("If-None-Match") == tag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			reply(w, status, body)
		})
	}
	return routes
}

func (s *Server) user(login string) object {
	return object{"login": login, "id": slices.Index(s.users, login) + 1}
}

func (s *Server) repo(owner string) object {
	return object{"id": 1000 + slices.Index(s.users, owner), "full_name": owner + "/project", "default_branch": "main"}
}

func (s *Server) getUser(user string, _ http.ResponseWriter, _ *http.Request) (int, any) {
	return http.StatusOK, s.user(user)
}

func (s *Server) getRepo(user string, _ http.ResponseWriter, r *http.Request) (int, any) {
	owner := r.PathValue("owner")
	if !slices.Contains(s.users, owner) {
		return notFound()
	}
	repo := s.repo(owner)
	repo["permissions"] = object{"pull": true, "push": s.mayPush(user, owner)}
	repo["fork"] = owner != "upstream"
	if owner != "upstream" {
		repo["parent"], repo["source"] = s.repo("upstream"), s.repo("upstream")
	}
	return http.StatusOK, repo
}

func (s *Server) pull(p *Pull) object {
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	pull := object{
		"number": p.Number, "title": p.Title, "body": p.Body, "user": s.user(cmp.Or(p.Author, p.User)), "state": p.apiState(),
		"html_url":   fmt.Sprintf("%s/%s/pull/%d", s.URL, Upstream, p.Number),
		"head":       object{"ref": p.Branch, "sha": p.Head, "repo": s.repo(p.User)},
		"base":       object{"ref": "main", "repo": s.repo("upstream")},
		"created_at": stamp(p.created), "updated_at": stamp(p.updated), "merged_at": nil,
	}
	if p.Label != "" {
		pull["labels"] = []object{{"name": p.Label}}
	}
	if p.State == Merged {
		pull["merged_at"] = stamp(p.updated)
	}
	return pull
}

func (s *Server) listPulls(_ string, w http.ResponseWriter, r *http.Request) (int, any) {
	query := r.URL.Query()
	state, head := cmp.Or(query.Get("state"), "open"), query.Get("head")
	pulls := slices.DeleteFunc(slices.Clone(s.pulls), func(p *Pull) bool {
		return state != "all" && state != p.apiState() || head != "" && head != p.User+":"+p.Branch
	})
	direction := "desc"
	if query.Get("sort") == "updated" {
		direction = "asc"
		slices.SortStableFunc(pulls, func(a, b *Pull) int { return a.updated.Compare(b.updated) })
	}
	if cmp.Or(query.Get("direction"), direction) == "desc" {
		slices.Reverse(pulls)
	}
	listed := []object{}
	for _, p := range page(s, w, r, pulls) {
		listed = append(listed, s.pull(p))
	}
	return http.StatusOK, listed
}

func (s *Server) createPull(user string, _ http.ResponseWriter, r *http.Request) (int, any) {
	request := struct {
		Title, Body, Head, Base string
		MaintainerCanModify     bool `json:"maintainer_can_modify"`
	}{MaintainerCanModify: true}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		return http.StatusBadRequest, object{"message": "Problems parsing JSON"}
	}
	owner, branch, _ := strings.Cut(request.Head, ":")
	head, err := s.bare(owner+"/project").Resolve(s.t.Context(), "refs/heads/"+branch)
	switch {
	case err != nil || !s.mayPush(user, owner):
		return invalid(object{"field": "head", "code": "invalid"})
	case request.MaintainerCanModify && owner != user:
		return invalid(object{"field": "fork_collab", "code": "custom", "message": "fork_collab Fork collab can't be granted by someone without permission"})
	case request.Base != "main":
		return invalid(object{"field": "base", "code": "invalid"})
	case request.Title == "":
		return invalid(object{"field": "title", "code": "missing_field"})
	case slices.ContainsFunc(s.pulls, func(p *Pull) bool { return p.State == Open && p.User == owner && p.Branch == branch }):
		return invalid(object{"code": "custom", "message": "A pull request already exists for " + request.Head + "."})
	}
	return http.StatusCreated, s.pull(s.add(Pull{User: owner, Author: user, Title: request.Title, Body: request.Body, Branch: branch, Head: head}))
}

func (s *Server) onPull(serve func(user string, p *Pull, r *http.Request) (int, any)) endpoint {
	return func(user string, _ http.ResponseWriter, r *http.Request) (int, any) {
		number, _ := strconv.Atoi(r.PathValue("n"))
		if number < 1 || number > len(s.pulls) {
			return notFound()
		}
		return serve(user, s.pulls[number-1], r)
	}
}

// getPull answers for one pull request. Like GitHub, it says whether that merges only when it is asked again.
func (s *Server) getPull(_ string, p *Pull, r *http.Request) (int, any) {
	pull := s.pull(p)
	pull["mergeable"] = nil
	if p.asked {
		_, fetchErr := s.work.Fetch(r.Context(), s.bare(p.User+"/project").Dir, p.Branch)
		_, misfit := s.work.Fits(r.Context(), p.Head, "main")
		pull["mergeable"] = fetchErr == nil && misfit == nil
	}
	p.asked = true
	return http.StatusOK, pull
}

func (s *Server) editPull(user string, p *Pull, r *http.Request) (int, any) {
	var request struct{ Title, Body, State string }
	switch {
	case json.NewDecoder(r.Body).Decode(&request) != nil:
		return http.StatusBadRequest, object{"message": "Problems parsing JSON"}
	case !s.mayPush(user, p.User):
		return http.StatusForbidden, object{"message": "Resource not accessible by personal access token"}
	}
	p.Title, p.Body, p.updated = cmp.Or(request.Title, p.Title), cmp.Or(request.Body, p.Body), time.Now()
	if request.State == "closed" && p.State == Open {
		p.end(Closed, user)
	}
	return http.StatusOK, s.pull(p)
}

func (s *Server) getIssue(_ string, p *Pull, _ *http.Request) (int, any) {
	return http.StatusOK, object{"number": p.Number, "state": p.apiState(), "closed_by": s.user(p.ClosedBy)}
}

func listReviews(_ string, p *Pull, _ *http.Request) (int, any) {
	if p.reviewed {
		return http.StatusOK, []object{{"id": 1, "state": "APPROVED"}}
	}
	return http.StatusOK, []object{}
}

func (s *Server) listCheckRuns(string, http.ResponseWriter, *http.Request) (int, any) {
	runs := []object{}
	if s.checks != "" {
		runs = append(runs, object{"name": "build", "status": "completed", "conclusion": s.checks})
	}
	return http.StatusOK, object{"total_count": len(runs), "check_runs": runs}
}

// getStatus answers with a commit's combined status. Like GitHub, it says "pending" if there are none.
func (s *Server) getStatus(_ string, w http.ResponseWriter, r *http.Request) (int, any) {
	statuses := []object{}
	for i, state := range s.statuses {
		statuses = append(statuses, object{"context": fmt.Sprint("status ", i+1), "state": state})
	}
	combined := "success"
	if slices.Contains(s.statuses, "failure") || slices.Contains(s.statuses, "error") {
		combined = "failure"
	} else if len(statuses) == 0 || slices.Contains(s.statuses, "pending") {
		combined = "pending"
	}
	return http.StatusOK, object{"state": combined, "total_count": len(statuses), "statuses": page(s, w, r, statuses)}
}

func (s *Server) listRuns(_ string, _ http.ResponseWriter, r *http.Request) (int, any) {
	switch {
	case s.runs < 0:
		return notFound()
	case r.URL.Query().Get("status") == "queued":
		return http.StatusOK, object{"total_count": s.runs, "workflow_runs": []object{}}
	}
	return http.StatusOK, object{"total_count": 0, "workflow_runs": []object{}}
}
