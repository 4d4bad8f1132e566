package usertext

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration writes a time as people type it, with no units of zero at its end: 8m, and not 8m0s.
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// ParseDuration is time.ParseDuration that also takes whole days at the start: 2d, or 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	number, rest, found := strings.Cut(text, "d")
	days, err := strconv.ParseUint(number, 10, 16)
	if !found || err != nil {
		return time.ParseDuration(text)
	}
	return time.ParseDuration(fmt.Sprintf("%dh%s", 24*days, rest))
}
