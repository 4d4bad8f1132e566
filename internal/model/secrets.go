package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/node/route"
)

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

// keyLike also finds the keys that a program read for itself, and those that a server half masks.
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
