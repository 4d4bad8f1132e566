package donor

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	minutesADay  = 24 * 60
	minutesAWeek = 7 * minutesADay
)

// Hours are the times of the week at which a node may work. None means always.
type Hours []span

// span is in minutes on the local clock, from the start of Sunday. It may run into the next week.
type span struct{ start, length int }

func (h Hours) allow(t time.Time) bool {
	minute := int(t.Weekday())*minutesADay + t.Hour()*60 + t.Minute()
	return len(h) == 0 || slices.ContainsFunc(h, func(s span) bool {
		return (minute-s.start+minutesAWeek)%minutesAWeek < s.length
	})
}

// next returns the first allowed minute from t on. Stepping through real time
// gets the days on which the clocks change right.
func (h Hours) next(t time.Time) time.Time {
	for t = t.Truncate(time.Minute); !h.allow(t); {
		t = t.Add(time.Minute)
	}
	return t
}

var (
	dashes       = strings.NewReplacer("–", "-", "—", "-", ";", ",")
	hoursPattern = regexp.MustCompile(`^(?:([a-z]+)(?:\s*-\s*([a-z]+))?)?\s*(?:(\d\d?)(?::([0-5]\d))?\s*-\s*(\d\d?)(?::([0-5]\d))?)?$`)
)

// parseHours reads a list such as "Mon-Fri 18:00-08:00, Sat-Sun". Each part has
// days, times or both. Times that end before they start run past midnight.
func parseHours(text string) (Hours, error) {
	var hours Hours
	var wholeDays string // the last part, if it had no times
	for part := range strings.SplitSeq(dashes.Replace(plain(text)), ",") {
		part = strings.TrimSpace(part)
		match := hoursPattern.FindStringSubmatch(part)
		if match == nil || part == "" {
			return nil, badHours(part)
		}
		days, daysOK := daysOf(match[1], match[2])
		times := span{0, minutesADay}
		if match[3] == "" {
			wholeDays = part
		} else {
			start, end := minuteOf(match[3], match[4]), minuteOf(match[5], match[6])
			if start >= minutesADay || end > minutesADay || start == end {
				return nil, badHours(part)
			}
			if wholeDays != "" {
				return nil, fmt.Errorf("%q may or may not share the times after it; give it times of its own, such as 00:00-24:00", wholeDays)
			}
			times = span{start, (end-start+minutesADay-1)%minutesADay + 1}
		}
		if !daysOK {
			return nil, badHours(part)
		}
		if match[1] == "" && strings.ContainsFunc(plain(text), func(r rune) bool { return 'a' <= r && r <= 'z' }) {
			return nil, fmt.Errorf(`%q may or may not share the days beside it; give it days of its own, such as "Mon-Sun"`, part)
		}
		for _, day := range days {
			hours = append(hours, span{day*minutesADay + times.start, times.length})
		}
	}
	return hours, nil
}

func badHours(part string) error {
	return fmt.Errorf(`%q is not days and times; write them on the 24-hour clock, as in "Mon-Fri 18:00-08:00, Sat-Sun"`, part)
}

func minuteOf(hour, minute string) int {
	h, _ := strconv.Atoi(hour)   // the pattern admits only digits
	m, _ := strconv.Atoi(minute) // or nothing, which is zero
	return 60*h + m
}

// daysOf lists the days from first to last. With neither, it lists them all.
func daysOf(first, last string) (days []int, ok bool) {
	if first == "" {
		first, last = "sun", "sat"
	} else if last == "" {
		last = first
	}
	from, to := dayOf(first), dayOf(last)
	for i := range (to-from+7)%7 + 1 {
		days = append(days, (from+i)%7)
	}
	return days, from >= 0 && to >= 0
}

func dayOf(name string) int {
	for day := range 7 {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), name) {
			return day
		}
	}
	return -1
}
