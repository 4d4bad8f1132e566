package main

import (
	"go/format"
	"regexp"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover"
)

// tableRow matches a row of priors.go: its kind, tactic, use and numbers.
var tableRow = regexp.MustCompile(`\b(closer|simplifier|step)\("([^"]*)", "([^"]*)", ([^()]*)\)`)

// rewrite puts the fitted chances and promises into the source of priors.go.
func rewrite(source []byte, fitted map[string]prover.Prior) ([]byte, error) {
	return format.Source([]byte(tableRow.ReplaceAllStringFunc(string(source), func(call string) string {
		parts := tableRow.FindStringSubmatch(call)
		p, ok := fitted[strings.Trim(parts[2]+": "+parts[3], ": ")]
		if !ok {
			return call
		}
		numbers := strings.Split(parts[4], ", ")
		numbers[0] = strconv.FormatFloat(p.Chance, 'f', -1, 64)
		if parts[1] != "closer" {
			numbers[len(numbers)-1] = strconv.FormatFloat(p.Promise, 'f', -1, 64)
		}
		return strings.TrimSuffix(call, parts[4]+")") + strings.Join(numbers, ", ") + ")"
	})))
}
