package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// readDuration reads a flag that takes a time of at least shortest, and of at most longest unless that is zero.
func readDuration(c *cli.Context, flag string, shortest, longest time.Duration, example string) (time.Duration, error) {
	span, err := time.ParseDuration(c.String(flag))
	if err == nil && span >= shortest && (longest == 0 || span <= longest) {
		return span, nil
	}
	bounds := "of at least " + shortest.String()
	if longest > 0 {
		bounds += fmt.Sprintf(" and at most %gh", longest.Hours())
	}
	return 0, fault.Usagef("--%s takes a time with its unit, %s, such as %s; not %q", flag, bounds, example, c.String(flag))
}
