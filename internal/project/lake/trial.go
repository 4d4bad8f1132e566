package lake

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// trialBuild builds sets of fillings in one scratch copy.
type trialBuild struct {
	scratch *scratch
	files   []*File
	edited  []string
	targets []string
	// preexisting holds the errors that the project has without any proof.
	preexisting map[fileError]bool
	// hidden holds the files that are not built without any proof, since an import of theirs fails.
	hidden map[string]bool
	// lenient holds the files in which a sorry has been an error, and is none now.
	lenient map[string]bool
	tree    *tree
	// messages is what Lean said in the last build, by file.
	messages map[string][]Message
}

// fileError is an error without its line, which proofs above it move.
type fileError struct{ path, text string }

// omitBreaking leaves out the fillings that add an error to the build. It returns
// the files that fail with the rest in place.
func (p *Workspace) omitBreaking(ctx context.Context, t *tree, fillings []*filling) ([]node.Problem, error) {
	s, err := p.lockedScratch(ctx)
	if err != nil {
		return nil, err
	}
	defer s.remove()
	tr := &trialBuild{
		scratch: s, tree: t, files: slices.Collect(maps.Keys(splicesByFile(fillings))),
		preexisting: map[fileError]bool{}, hidden: map[string]bool{}, lenient: map[string]bool{},
	}
	for _, f := range tr.files {
		tr.edited = append(tr.edited, f.source.path)
	}
	tr.targets = t.withImporters(tr.edited)

	errs, err := tr.errors(ctx, fillings)
	failing := tr.failing()
	if len(errs) == 0 || err != nil {
		return failing, err
	}
	before, err := tr.errors(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, old := range before {
		tr.preexisting[old] = true
	}
	for _, broken := range failedIn(tr.messages) {
		for _, path := range t.withImporters([]string{broken}) {
			tr.hidden[path] = tr.hidden[path] || path != broken
		}
	}
	errs = slices.DeleteFunc(errs, tr.isPreexisting)
	if len(errs) == 0 {
		return failing, nil
	}
	if _, err := tr.sift(ctx, nil, fillings, errs); err != nil {
		return nil, err
	}
	// Build exactly what is to be written, which may be none of the sets that were tried.
	omitMissingLemmas(fillings)
	for _, path := range tr.edited {
		delete(tr.lenient, path)
	}
	_, err = tr.errors(ctx, fillings)
	return tr.failing(), err
}

func (tr *trialBuild) isPreexisting(e fileError) bool { return tr.preexisting[e] || tr.hidden[e.path] }

// failing lists the files that the user's own `lake build` would refuse, after the last build.
// That includes those which the scratch copy changed to get past them.
func (tr *trialBuild) failing() []node.Problem {
	reasons := map[string]string{}
	for path := range tr.lenient {
		reasons[path] = "it still has a `sorry`, which warningAsError makes an error"
	}
	for path, messages := range tr.messages {
		if at := slices.IndexFunc(messages, isError); at >= 0 && reasons[path] == "" {
			reasons[path] = messages[at].String()
		}
	}
	for _, f := range tr.files {
		if f.source.hasBOM {
			reasons[f.source.path] = f.Problem
		}
	}
	var problems []node.Problem
	for _, path := range slices.Sorted(maps.Keys(reasons)) {
		problems = append(problems, node.Problem{File: tr.scratch.workspace.root.repoPath(path), Reason: reasons[path]})
	}
	return problems
}

// sift adds to kept, which builds, as many of the suspects as it can. errs is
// what comes of building both together.
func (tr *trialBuild) sift(ctx context.Context, kept, suspects []*filling, errs []fileError) ([]*filling, error) {
	if len(errs) == 0 {
		return slices.Concat(kept, suspects), nil
	}
	if len(suspects) == 1 {
		suspects[0].omission = project.OneLine(fmt.Sprintf("it breaks %s: %s", tr.scratch.workspace.root.repoPath(errs[0].path), errs[0].text))
		return kept, nil
	}
	for half := range slices.Chunk(suspects, (len(suspects)+1)/2) {
		errs, err := tr.errors(ctx, slices.Concat(kept, half))
		if err == nil {
			kept, err = tr.sift(ctx, kept, half, errs)
		}
		if err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// errors builds the project with just these fillings, and returns the new errors.
func (tr *trialBuild) errors(ctx context.Context, fillings []*filling) ([]fileError, error) {
	splices := splicesByFile(fillings)
	for _, f := range tr.files {
		if err := tr.write(f.source.path, f.withProofs(splices[f])); err != nil {
			return nil, err
		}
	}
	messages, err := tr.build(ctx)
	tr.messages = messages
	var errs []fileError
	for _, path := range slices.Sorted(maps.Keys(messages)) {
		for _, message := range messages[path] {
			if isError(message) {
				errs = append(errs, fileError{path, message.Text})
			}
		}
	}
	return slices.DeleteFunc(errs, tr.isPreexisting), err
}

func (tr *trialBuild) write(path string, content []byte) error {
	if tr.lenient[path] {
		content = withSorriesAllowed(content)
	}
	return tr.scratch.write(path, content)
}

// build builds the targets. It goes on past the sorries that warningAsError makes errors of,
// or the files that import them would never be checked.
func (tr *trialBuild) build(ctx context.Context) (map[string][]Message, error) {
	for {
		messages, err := tr.scratch.build(ctx, tr.targets, tr.edited)
		if err != nil {
			return nil, err
		}
		before := len(tr.lenient)
		for path, said := range messages {
			if s := tr.tree.sources[path]; s == nil || s.importOnly || tr.lenient[path] || !slices.ContainsFunc(said, isFatalSorry) {
				continue
			}
			tr.lenient[path] = true
			content, err := os.ReadFile(filepath.Join(tr.scratch.dir, path))
			if err == nil {
				err = tr.write(path, content)
			}
			if err != nil {
				return nil, err
			}
		}
		if len(tr.lenient) == before {
			return messages, nil
		}
	}
}

func isFatalSorry(m Message) bool {
	return isError(m) && strings.HasPrefix(m.Text, "declaration uses ")
}
