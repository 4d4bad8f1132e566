package model

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/route"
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
		key, err = readKey(host.expand(s.KeyFile))
		if err != nil {
			return "", fault.Usagef("model %s: cannot read %s: %w", s.Name(), source, err)
		}
	default:
		return "", nil
	}
	key = strings.Trim(strings.TrimSpace(key), `"'`)
	if !oneToken.MatchString(key) || len(key) >= maxKeyBytes/2 {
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
	data, err := fsutil.ReadAtMost(path, maxKeyBytes)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failed.Err // the path may be the key itself, by mistake
	}
	return usertext.Decode(data)
}

// expand replaces a leading ~/ in a path, as a shell would.
func (h Host) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(h.variable("HOME"), rest)
	}
	return path
}

// secrets are the keys that a lane was given.
type secrets []string

// shortestKey keeps placeholders such as "none", which local servers accept, from counting as keys.
const shortestKey = 6

func (s secrets) with(key string) secrets {
	if len(key) < shortestKey || strings.Trim(key, "0123456789") == "" { // a number is a setting, and any proof may hold it
		return s
	}
	return append(s, key)
}

// keyLike matches what looks like a key: also one that a program read for itself, or that a server half masks.
var keyLike = regexp.MustCompile(`\b(?:sk-[\w*.-]{12,}|AIza[\w-]{20,}|ya29\.[\w.-]{20,}|eyJ[\w-]{10,}\.[\w.-]{20,}|Bearer [\w*.~+/=-]{12,})`)

func (s secrets) without(text string) string {
	for _, key := range s {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return keyLike.ReplaceAllString(text, "[key]")
}

func (s secrets) appearIn(text string) bool {
	return slices.ContainsFunc(s, func(key string) bool { return strings.Contains(text, key) })
}

var unprintable = regexp.MustCompile(`(?:\x1b\[[0-9;?]*[A-Za-z]|[\s\pC])+`)

// line makes another's text fit to show: one short line, with no key in it.
func (s secrets) line(text string) string {
	const longest = 400
	text = strings.TrimSpace(unprintable.ReplaceAllString(s.without(text), " "))
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// hide returns an error of the same class, which wraps nothing that might hold a key.
func (s secrets) hide(err error) error {
	if failed, ok := errors.AsType[*route.Error](err); ok {
		return &route.Error{Fault: failed.Fault, RetryAfter: failed.RetryAfter, Err: errors.New(s.line(failed.Error()))}
	} else if err != nil {
		return fmt.Errorf("%w%s", route.ErrUnsuited, s.line(strings.TrimPrefix(err.Error(), route.ErrUnsuited.Error())))
	}
	return nil
}
