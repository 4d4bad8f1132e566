package model

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model/ledger"
	"github.com/qedmesh/qedmesh/node/route"
)

// maxLanes bounds how many lanes a user may configure.
const maxLanes = 16

// Spec is one lane as the user wrote it, with defaults filled in. It holds no key.
type Spec struct {
	Provider string
	Model    string // empty for the provider's own choice
	Effort   string
	Tier     route.Tier
	Rounds   int // of direct proofs, before a sketch is asked for
	Parallel int
	Reply    int           // the most tokens in one reply
	Timeout  time.Duration // of one call
	Daily    ledger.Amount

	// For a server.
	URL, Proxy      *url.URL
	KeyEnv, KeyFile string

	// For a program.
	Command []string
	Env     []string // the names of further variables that it inherits
}

// provider is a kind of lane.
type provider struct {
	tier    route.Tier
	url     string   // of a server, unless the user names another
	dialect *dialect // of a program
}

const plainCommand = "command"

var providers = map[string]provider{
	"openai":     {tier: route.T2, url: "https://api.openai.com/v1"},
	"ollama":     {tier: route.T1, url: "http://localhost:11434/v1"},
	"claude":     {tier: route.T3, dialect: &claude},
	"codex":      {tier: route.T3, dialect: &codex},
	"gemini":     {tier: route.T3, dialect: &gemini},
	plainCommand: {tier: route.T2, dialect: &plain},
}

// Name is the lane's name in records and in the status.
func (s Spec) Name() string {
	name := s.Provider
	if s.Model != "" {
		name += "/" + label(s.Model)
	}
	if s.Effort != "" {
		name += "@" + s.Effort
	}
	return name
}

// account names the lane's spending. Two servers may offer models of one name.
func (s Spec) account() string {
	if s.URL == nil {
		return s.Name()
	}
	return s.Name() + " at " + s.URL.Host
}

var outsideLabel = regexp.MustCompile(`[^A-Za-z0-9._:+/-]+`)

// label makes a model's name fit to publish. Some servers name a model by its file's path.
func label(model string) string {
	const longest = 80
	if filepath.IsAbs(model) {
		model = filepath.Base(model)
	}
	model = strings.Trim(outsideLabel.ReplaceAllString(model, "-"), "-./")
	return model[:min(len(model), longest)]
}

// Parse reads the values of --model. Its errors repeat no word that might be a key.
func Parse(texts []string) ([]Spec, error) {
	if len(texts) > maxLanes {
		return nil, fault.Usagef("--model is given %d times; the limit is %d", len(texts), maxLanes)
	}
	var specs []Spec
	for i, text := range texts {
		text = strings.TrimSpace(text)
		if text == "off" || text == "" {
			continue
		}
		spec, err := parseSpec(text)
		if err == nil && slices.ContainsFunc(specs, func(s Spec) bool { return s.Name() == spec.Name() }) {
			err = fmt.Errorf("there is already a lane called %s; give this one another model, effort= or name=", spec.Name())
		}
		if err != nil && len(texts) > 1 {
			return nil, fault.Usagef("--model (number %d): %w", i+1, err)
		} else if err != nil {
			return nil, fault.Usagef("--model: %w", err)
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func parseSpec(text string) (Spec, error) {
	shell := shellwords.NewParser()
	shell.ParseEnv, shell.ParseBacktick = false, false
	words, err := shell.Parse(strings.ReplaceAll(text, "\u00a0", " ")) // as pasted from a page
	if err != nil || len(words) == 0 || shell.Position >= 0 {
		return Spec{}, errors.New("it has an unclosed quote, or one of ; & | < > ( ) outside quotes; no shell reads it, so put a pipeline in a script")
	}
	name, model, _ := strings.Cut(words[0], ":")
	name = strings.ToLower(name)
	kind, known := providers[name]
	if !known {
		return Spec{}, errors.New("start with claude, codex, gemini, ollama:MODEL, openai:MODEL or command:PROGRAM; " +
			"for another server, write 'openai:MODEL url=http://localhost:8080/v1'")
	}
	spec := Spec{
		Provider: name, Model: model, Tier: kind.tier, Rounds: 3, Parallel: 1, Reply: 16_000, Timeout: 10 * time.Minute,
		Daily: ledger.Amount{Calls: 100, Tokens: 500_000, Time: 2 * time.Hour},
	}
	switch {
	case kind.dialect == nil:
		spec.URL, _ = url.Parse(kind.url)
	case name == plainCommand:
		spec.Command, spec.Model = []string{model}, filepath.Base(model)
	case kind.dialect == &codex:
		spec.Command, spec.Reply = []string{name}, codexReply
	default:
		spec.Command, spec.Reply = []string{name}, 32_000
	}
	for i, word := range words[1:] {
		if err := spec.set(word); err != nil {
			return spec, fmt.Errorf("word %d: %w", i+2, err)
		}
	}
	spec.Timeout = min(spec.Timeout, spec.Daily.Time)
	return spec, spec.validate()
}

func (s Spec) validate() error {
	keyed := s.KeyEnv != "" || s.KeyFile != ""
	switch {
	case s.Provider == plainCommand && s.Command[0] == "":
		return errors.New("name the program, as in command:./prove.sh")
	case s.Provider != plainCommand && strings.HasPrefix(s.Model, "-"):
		return errors.New("a model's name cannot start with a dash")
	case s.leastCall(0).Tokens > s.Daily.Tokens:
		return fmt.Errorf("tokens= is too low for even one call, which sets aside %d and its prompt; raise it", s.leastCall(0).Tokens)
	case s.URL == nil:
		return nil
	case s.Model == "":
		return fmt.Errorf("name the model, as in %s:MODEL", s.Provider)
	case s.KeyEnv != "" && s.KeyFile != "":
		return errors.New("give key-env= or key-file=, and not both")
	case !keyed && s.URL.Host == "api.openai.com":
		return errors.New("no key is read unless you name it; add key-env=OPENAI_API_KEY, or url= for another server")
	case keyed && s.URL.Scheme == "http" && (!isNearby(s.URL.Hostname()) || s.Proxy != nil):
		return fmt.Errorf("the key would travel to %s unencrypted; write https://", s.URL.Hostname())
	}
	return nil
}

var (
	localName   = regexp.MustCompile(`(?i)^[^.:]+$|\.(localhost|local|lan|internal|home\.arpa)$`)
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10") // where VPNs put their hosts
)

// isNearby reports whether a host is on this machine or its private network.
func isNearby(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || sharedSpace.Contains(ip)
	}
	return localName.MatchString(host)
}
