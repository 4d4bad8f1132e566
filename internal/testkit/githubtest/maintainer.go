package githubtest

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

// State is how a pull request stands.
type State string

// The states of a pull request.
const (
	Open   State = "open"
	Closed State = "closed" // without merging
	Merged State = "merged"
)

// Pull is a pull request.
type Pull struct {
	Number              int
	State               State
	User, ClosedBy      string
	Title, Body, Branch string
	Head                git.ID
	Author              string // if it is not User, who owns the branch
	Label               string

	created, updated time.Time
	reviewed, asked  bool
}

func (p *Pull) apiState() string {
	if p.State == Open {
		return "open"
	}
	return "closed"
}

func (p *Pull) end(state State, by string) { p.State, p.ClosedBy, p.updated = state, by, time.Now() }

func (s *Server) add(p Pull) *Pull {
	p.Number, p.State, p.created, p.updated = len(s.pulls)+1, Open, time.Now(), time.Now()
	s.pulls = append(s.pulls, &p)
	return &p
}

// followBranches moves a user's pull requests with their branches. Deleting a
// branch closes its pull request.
func (s *Server) followBranches(user string) {
	for _, p := range s.pulls {
		if p.State != Open || p.User != user || p.Head == "" {
			continue
		}
		if head, err := s.bare(user+"/project").Resolve(s.t.Context(), "refs/heads/"+p.Branch); err == nil {
			if head != p.Head {
				p.Head, p.updated = head, time.Now()
			}
		} else {
			p.end(Closed, user)
		}
	}
}

// Pulls returns the pull requests in a state, or all of them for "".
func (s *Server) Pulls(state State) (pulls []Pull) {
	s.locked(func() {
		for _, p := range s.pulls {
			if state == "" || p.State == state {
				pulls = append(pulls, *p)
			}
		}
	})
	return pulls
}

// OpenPull lists a person's pull request that has only a title, and returns its number.
func (s *Server) OpenPull(user, title string) (number int) {
	s.locked(func() { number = s.add(Pull{User: user, Title: title, Branch: "patch"}).Number })
	return number
}

// End closes a pull request, or marks it merged without touching git.
func (s *Server) End(number int, state State, by string) {
	s.locked(func() { s.pulls[number-1].end(state, by) })
}

// TurnAway closes a pull request as a workflow of upstream's would, with a label.
func (s *Server) TurnAway(number int, label string) {
	s.locked(func() {
		s.pulls[number-1].Label = label
		s.pulls[number-1].end(Closed, "upstream")
	})
}

// Age moves every pull request's times back.
func (s *Server) Age(by time.Duration) {
	s.locked(func() {
		for _, p := range s.pulls {
			p.created, p.updated = p.created.Add(-by), p.updated.Add(-by)
		}
	})
}

// Comment makes a pull request count as updated now.
func (s *Server) Comment(number int) { s.locked(func() { s.pulls[number-1].updated = time.Now() }) }

// Review approves a pull request.
func (s *Server) Review(number int) { s.locked(func() { s.pulls[number-1].reviewed = true }) }

// Merge squashes a pull request onto main, and reports false if it conflicts.
func (s *Server) Merge(p Pull) bool {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	pull := s.pulls[p.Number-1]
	if pull.State != Open {
		return false
	}
	if _, err := s.work.Fetch(s.t.Context(), s.bare(pull.User+"/project").Dir, pull.Branch); err != nil {
		return false
	}
	if _, err := s.work.Run(s.t.Context(), "-c", "user.name=Test", "-c", "user.email=test@example.org", "merge", "--squash", string(pull.Head)); err != nil {
		gittest.Run(s.t, s.work, "reset", "--quiet", "--hard")
		return false
	}
	s.commit(nil)
	pull.end(Merged, "upstream")
	return true
}

// Commit puts a maintainer's own change on main.
func (s *Server) Commit(files map[string]string) { s.locked(func() { s.commit(files) }) }

func (s *Server) commit(files map[string]string) {
	gittest.Commit(s.t, s.work, files)
	gittest.Run(s.t, s.work, "push", "--quiet", s.bare(Upstream).Dir, "main")
}

// Main returns the directory of a checkout of upstream's main.
func (s *Server) Main() string { return s.work.Dir }

// Branches returns the branches of a user's fork, main apart.
func (s *Server) Branches(user string) map[string]git.ID {
	branches, err := s.work.Branches(s.t.Context(), s.bare(user+"/project").Dir, "")
	require.NoError(s.t, err)
	delete(branches, "main")
	return branches
}

// Repo returns the bare repository of a user's fork.
func (s *Server) Repo(user string) git.Repo { return s.bare(user + "/project") }
