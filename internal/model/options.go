package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/qedmesh/qedmesh/node/route"
)

// options returns the setter of each option that the spec's provider takes.
func (s *Spec) options() map[string]func(string) error {
	options := map[string]func(string) error{
		"tier": func(text string) error {
			var tier int
			err := number(&tier, int(route.T4))(strings.TrimLeft(text, "Tt"))
			s.Tier = route.Tier(tier)
			return err
		},
		"rounds":   number(&s.Rounds, 16),
		"parallel": number(&s.Parallel, 64),
		"reply":    number(&s.Reply, 1_000_000),
		"calls":    number(&s.Daily.Calls, math.MaxInt32),
		"tokens":   number(&s.Daily.Tokens, 1e12),
		"timeout":  duration(&s.Timeout),
		"time":     duration(&s.Daily.Time),
	}
	if s.URL != nil {
		options["url"], options["proxy"] = address(&s.URL), address(&s.Proxy)
		options["key-env"] = func(name string) error { s.KeyEnv = name; return checkVariable(name) }
		options["key-file"] = func(path string) error { s.KeyFile = path; return nil }
	} else {
		options["env"] = func(name string) error { s.Env = append(s.Env, name); return checkVariable(name) }
	}
	if s.Provider == "codex" {
		delete(options, "reply") // nothing would hold it to that
	}
	switch s.Provider {
	case plainCommand:
		options["name"] = func(name string) error { s.Model = name; return nil }
	case "gemini": // it has no such flag
	default:
		options["effort"] = func(effort string) error {
			s.Effort = effort
			if !plainWord.MatchString(effort) {
				return errors.New("takes one word that the model knows, such as high")
			}
			return nil
		}
	}
	return options
}

var plainWord = regexp.MustCompile(`^[a-z][a-z_-]{0,15}$`)

func (s *Spec) set(word string) error {
	options := s.options()
	name, value, isOption := strings.Cut(word, "=")
	if set, known := options[name]; known && isOption {
		if err := set(value); err != nil {
			return fmt.Errorf("%s= %w", name, err)
		}
		return nil
	}
	// A misspelt cap must not pass for an argument.
	if s.Provider == plainCommand && (!isOption || !plainWord.MatchString(name)) {
		s.Command = append(s.Command, word)
		return nil
	}
	problem := "it is not NAME=VALUE"
	if isOption && plainWord.MatchString(name) {
		problem = "there is no option " + name
	}
	return fmt.Errorf("%s; %s takes %s", problem, s.Provider, strings.Join(slices.Sorted(maps.Keys(options)), ", "))
}

func number(into *int, most int) func(string) error {
	return func(text string) error {
		digits := strings.NewReplacer("_", "", "K", "k", "m", "M").Replace(text)
		value, unit, err := humanize.ParseSI(digits)
		if err != nil || unit != "" || value < 1 || value > float64(most) || math.Abs(value-math.Round(value)) > 1e-3 {
			return errors.New("takes a whole number from 1 to " + strconv.Itoa(most) + ", in which k and M stand for thousands and millions")
		}
		*into = int(math.Round(value))
		return nil
	}
}

func duration(into *time.Duration) func(string) error {
	return func(text string) (err error) {
		*into, err = time.ParseDuration(text)
		if err != nil || *into < time.Millisecond || *into > 2000*time.Hour {
			return errors.New("takes a time with its unit, such as 90s, 10m or 2h")
		}
		return nil
	}
}

func address(into **url.URL) func(string) error {
	return func(text string) error {
		parsed, err := url.Parse(text)
		if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return errors.New("takes an address such as http://localhost:8080/v1")
		}
		if parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
			return errors.New("takes no password or query, which `ps` would show; name a key with key-env= or key-file=")
		}
		parsed.Path = strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/chat/completions")
		parsed.Path, *into = cmp.Or(parsed.Path, "/v1"), parsed
		return nil
	}
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]{0,63}$`)

func checkVariable(name string) error {
	if !variableName.MatchString(name) {
		return errors.New("takes a variable's name in capitals, with no $, and not its value")
	}
	return nil
}
