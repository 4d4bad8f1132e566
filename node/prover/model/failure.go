package model

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/node/prover/route"
)

func failure(fault route.Fault, format string, args ...any) *route.Error {
	return &route.Error{Fault: fault, Err: fmt.Errorf(format, args...)}
}

func faultOf(err error) route.Fault {
	if failed, ok := errors.AsType[*route.Error](err); ok {
		return failed.Fault
	}
	return 0
}

// tooLong is how servers and programs say that a prompt does not fit.
var tooLong = regexp.MustCompile(`(?i)context (length|window|size)|context_length_exceeded|prompt is too long|input token count|too many tokens|max_(completion_)?tokens.{0,40}(too large|less than)`)

// status matches an HTTP status only where a word announces it, for a proof may hold any number.
func status(codes string) string {
	return `(?:error:|status|code|http)\W{1,4}(?:` + codes + `)\b|`
}

// symptoms are the errors that the programs print. Each is a phrase that no Lean source would hold.
var symptoms = []struct {
	fault route.Fault
	text  *regexp.Regexp
}{
	{route.Quota, regexp.MustCompile(`(?i)` + status("402|429") + `too many requests|rate[ -]limit|rate_limit_e|usage limit|hit your (\w+ )?limit|` +
		`limit reached|quota exceeded|(exceeded|exhausted) your|insufficient_quota|resource_exhausted|credit balance|out of credits`)},
	{route.Environment, regexp.MustCompile(`(?i)` + status("401|403|404") + `not logged in|/login\b|(sign|log) in again|api key|auth method|` +
		`authentication[ _](error|failed|required)|failed to authenticate|(token|session|login) (has )?expired|could not be refreshed|invalid_grant|` +
		`unknown (option|argument)|unexpected argument|command not found|no such file|issue with the selected model|model .{0,80}(not found|not supported|does not exist)`)},
	{route.Transport, regexp.MustCompile(`(?i)` + status("50[023]|529") + `overloaded_error|is overloaded|at capacity|service unavailable|bad gateway|` +
		`unable to connect|connection (error|refused)|econnrefused|enotfound|eai_again|fetch failed|error sending request`)},
}

var retryAdvice = regexp.MustCompile(`(?i)(?:try again|retry|reset|resets) (?:in|after) ((?:[\d.]+(?:ms|[hms]))+)\b`)

// recognize returns the failure that a text tells of, or nil.
func recognize(text string) error {
	for _, symptom := range symptoms {
		if symptom.text.MatchString(text) {
			failed := failure(symptom.fault, "%s", text)
			if advice := retryAdvice.FindStringSubmatch(text); advice != nil {
				failed.RetryAfter, _ = time.ParseDuration(advice[1]) // or there is none
			}
			return failed
		}
	}
	if tooLong.MatchString(text) {
		return fmt.Errorf("%w: %s", route.ErrUnsuited, text)
	}
	return nil
}

// secrets are the keys that a lane was given.
type secrets []string

// shortestKey keeps placeholders such as "none", which local servers accept, from counting as keys.
const shortestKey = 6

func (s secrets) with(key string) secrets {
	if len(key) < shortestKey {
		return s
	}
	return append(s, key)
}

// keyLike also finds the keys that a program read for itself, and those that a server half masks.
var keyLike = regexp.MustCompile(`\b(?:sk-[\w*.-]{12,}|AIza[\w-]{20,}|ya29\.[\w.-]{20,}|eyJ[\w-]{10,}\.[\w.-]{20,}|Bearer [\w*.~+/=-]{12,})`)

func (s secrets) without(text string) string {
	for _, key := range s {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return keyLike.ReplaceAllString(text, "[key]")
}

func (s secrets) appearIn(text string) bool { return s.without(text) != text }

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
