package model

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

const maxKeyBytes = 16 << 10

var oneToken = regexp.MustCompile(`^[!-~]+$`)

// key reads the key that the user named for a server, if any.
func (s Spec) key(host Host) (key string, err error) {
	source := "the variable " + s.KeyEnv
	switch {
	case s.KeyEnv != "":
		key = host.variable(s.KeyEnv)
	case s.KeyFile != "":
		source = "the file that key-file= names"
		if key, err = readKey(host.expand(s.KeyFile)); err != nil {
			return "", fault.Usagef("model %s: cannot read %s: %w", s.Name(), source, err)
		}
	default:
		return "", nil
	}
	if key = strings.Trim(strings.TrimSpace(key), `"'`); !oneToken.MatchString(key) || len(key) >= maxKeyBytes/2 {
		return "", fault.Usagef("model %s: %s must hold the key, and nothing else", s.Name(), source)
	}
	return key, nil
}

var (
	providersOwn = regexp.MustCompile(`^(OPENAI|ANTHROPIC|CLAUDE|CODEX|GEMINI|GOOGLE|OLLAMA)_|_API_KEY$`)
	// gitsOwn matches what git or its credential helpers may need, though a lane reads it too.
	gitsOwn = regexp.MustCompile(`^(GIT|GH|GITHUB|GITLAB)_|^AWS_(ACCESS|SECRET|SESSION)_`)
)

// KeyVariables returns a test of whether a variable holds a model's key: by its
// name, or because one of these values of --model reads a key from it.
func KeyVariables(lanes []string) func(name string) bool {
	var keys, inherited []string
	for _, lane := range lanes {
		spec, _ := parseSpec(lane) // a command that uses the lane reports its mistakes
		keys, inherited = append(keys, spec.KeyEnv), append(inherited, spec.Env...)
	}
	return func(name string) bool {
		likelyKey := secretName.MatchString(name) && (providersOwn.MatchString(name) || slices.Contains(inherited, name))
		return (likelyKey || slices.Contains(keys, name)) && !ordinary.MatchString(name) && !gitsOwn.MatchString(name)
	}
}

func readKey(path string) (string, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxKeyBytes))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failed.Err // the path may be the key itself, by mistake
	}
	return usertext.Decode(data)
}

// expand does what a shell would have done to a path that stood alone.
func (h Host) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(h.variable("HOME"), rest)
	}
	return path
}
