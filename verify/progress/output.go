package progress

import (
	"io"
	"regexp"
	"strconv"
)

// maxLine is how much of a line of output is searched for a count.
const maxLine = 200

// count matches Lake's "✔ [12/345] Built M", and "Downloaded: 9 file(s) [attempted 12/345 = 3%]" from Mathlib's cache.
var count = regexp.MustCompile(`^(?:[✔⚠ℹ] \[(\d{1,9})/(\d{1,9})\] Built |Downloaded: .*\[attempted (\d{1,9})/(\d{1,9}))`)

// Output returns a writer for one stream of Lake or of Mathlib's cache, whose counts become the wait's steps.
func (w *Wait) Output() io.Writer { return &output{wait: w} }

type output struct {
	wait *Wait
	line []byte
}

func (o *output) Write(data []byte) (int, error) {
	for _, b := range data {
		switch {
		case b == '\n' || b == '\r':
			o.endLine()
		case len(o.line) < maxLine:
			o.line = append(o.line, b)
		}
	}
	return len(data), nil
}

func (o *output) endLine() {
	if m := count.FindSubmatch(o.line); m != nil {
		done, _ := strconv.Atoi(string(m[1]) + string(m[3])) // digits, from one of the two forms
		total, _ := strconv.Atoi(string(m[2]) + string(m[4]))
		o.wait.Step(done, total)
	}
	o.line = o.line[:0]
}
