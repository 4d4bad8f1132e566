package donor

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/unicode/norm"
)

// plain returns text in lower case, with typography such as "℃" and no-break spaces normalised.
func plain(text string) string { return strings.ToLower(strings.TrimSpace(norm.NFKC.String(text))) }

// A comma is left out on purpose: "1,500" means two different things.
var quantityPattern = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?|\.\d+)\s*([^\d.,]*)$`)

// quantity splits text into a positive number and its unit, in lower case.
func quantity(text string) (value float64, unit string, ok bool) {
	match := quantityPattern.FindStringSubmatch(plain(text))
	if match == nil {
		return 0, "", false
	}
	value, err := strconv.ParseFloat(match[1], 64)
	return value, strings.Join(strings.Fields(match[2]), ""), err == nil && value > 0
}

// The range of a temperature cap, in °C. A number outside it is most likely in another unit.
const coolestCap, hottestCap = 30, 115

func parseTemperature(text string) (float64, error) {
	value, unit, ok := quantity(text)
	switch strings.TrimLeft(unit, "°o") { // "º", which some keyboards offer instead, normalises to "o"
	case "", "c":
	case "f":
		value = (value - 32) * 5 / 9
	default:
		ok = false
	}
	if !ok || value < coolestCap || value > hottestCap {
		return 0, fmt.Errorf(`%q is not a temperature from %d to %d °C; write one such as 80, "80C" or "176F", or "off"`, text, coolestCap, hottestCap)
	}
	return value, nil
}

func isPercentage(text string) bool { return strings.HasSuffix(plain(text), "%") }

func parseShare(text string) (float64, error) {
	value, unit, ok := quantity(text)
	switch {
	case !ok || (unit != "" && unit != "%") || value > 100:
		return 0, fmt.Errorf(`%q is not a percentage above 0 and up to 100; write one such as "40%%", or "off"`, text)
	case unit == "" && value <= 1:
		return 0, fmt.Errorf(`%q could be a fraction or a percentage; write "%.4g%%" or "%.4g%%"`, text, value*100, value)
	}
	return value / 100, nil
}

func parseSize(text string) (uint64, error) {
	if value, unit, ok := quantity(text); ok {
		if size := bytesOf(value, unit); size > 0 {
			return size, nil
		}
	}
	return 0, fmt.Errorf(`%q is not a size; write a number and its unit, such as "2GB" or "1.5 GiB", or "off"`, text)
}

// bytesOf converts a number and its unit to bytes. It returns zero unless the unit is one of size.
func bytesOf(value float64, unit string) uint64 {
	size, err := humanize.ParseBytes(strconv.FormatFloat(value, 'f', -1, 64) + unit)
	if err != nil || unit == "" || size > humanize.EByte {
		return 0
	}
	return size
}

func parseRate(text string) (uint64, error) {
	value, unit, ok := quantity(text)
	unit = strings.TrimSuffix(unit, "/s")
	switch {
	case strings.HasSuffix(unit, "bit"):
		value, unit = value/8, strings.TrimSuffix(unit, "it")
	case strings.HasSuffix(unit, "bps") && strings.Contains(text, "B"):
		unit = strings.TrimSuffix(unit, "ps")
	case strings.HasSuffix(unit, "bps"):
		value, unit = value/8, strings.TrimSuffix(unit, "ps")
	case strings.HasSuffix(unit, "b") && !strings.Contains(text, "B"):
		return 0, fmt.Errorf(`%q could be bits or bytes; write the unit as in "8Mbit/s" or "1MB/s"`, text)
	}
	if rate := bytesOf(value, unit); ok && rate > 0 {
		return rate, nil
	}
	return 0, fmt.Errorf(`%q is not a rate; write one such as "500kB/s" or "8Mbit/s", or "off"`, text)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
