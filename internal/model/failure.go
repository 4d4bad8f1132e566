package model

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/qedmesh/qedmesh/node/route"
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
var tooLong = regexp.MustCompile(`(?i)context (length|window|size)|context_length_exceeded|prompt is too long|input token count|too many tokens|request too large`)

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
	{route.Transport, regexp.MustCompile(`(?i)` + status("50[023]|529") + `overloaded_error|is overloaded|at capacity|high demand|service unavailable|bad gateway|` +
		`unable to connect|connection (error|refused)|econnrefused|enotfound|eai_again|fetch failed|error sending request`)},
}

var retryAdvice = regexp.MustCompile(`(?i)(?:try again|retry|reset|resets) (?:in|after) ((?:[\d.]+(?:ms|[hms]))+)\b`)

// longestAdvice bounds how long another's word makes a lane rest.
const longestAdvice = 24 * time.Hour

// adviceIn returns the wait that an error's words ask for, or zero.
func adviceIn(text string) (wait time.Duration) {
	if advice := retryAdvice.FindStringSubmatch(text); advice != nil {
		wait, _ = time.ParseDuration(advice[1]) // or there is none
	}
	return min(wait, longestAdvice)
}

// recognize returns the failure that a text tells of, or nil.
func recognize(text string) error {
	for _, symptom := range symptoms {
		if symptom.text.MatchString(text) {
			failed := failure(symptom.fault, "%s", text)
			failed.RetryAfter = adviceIn(text)
			return failed
		}
	}
	if tooLong.MatchString(text) {
		return fmt.Errorf("%w: %s", route.ErrUnsuited, text)
	}
	return nil
}
