package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/qedmesh/qedmesh/internal/usertext"
)

// parse lists the keys of a TOML document, or returns the line at fault. It
// walks the syntax tree because decoding would lose the lines.
func parse(text string) (entries []entry, line int, err error) {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	firstLine := map[string]int{}
	for parser.NextExpression() {
		expression := parser.Expression()
		var key []string
		for parts := expression.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			line = lineAt(text, int(parts.Node().Raw.Offset))
		}
		if expression.Kind != unstable.KeyValue {
			table = key
			continue
		}
		key = append(table[:len(table):len(table)], key...)
		last := len(key) - 1
		e := entry{table: strings.Join(key[:last], "."), name: key[last], line: line}
		if earlier, ok := firstLine[e.table+"."+e.name]; ok {
			return nil, line, fmt.Errorf("%q is already set on line %d; remove one of the two", e.name, earlier)
		}
		firstLine[e.table+"."+e.name] = line
		if err := e.read(expression.Value()); err != nil {
			return nil, line, err
		}
		entries = append(entries, e)
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		offset := min(max(cap(parser.Data())-cap(syntax.Highlight), 0), len(text))
		line = lineAt(text, offset)
		return nil, line, advise(strings.Split(text, "\n")[line-1], syntax.Message)
	}
	return entries, line, parser.Error()
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func (e *entry) read(value *unstable.Node) error {
	switch {
	case value.Kind == unstable.Array && !e.list:
		e.list = true
		for items := value.Children(); items.Next(); {
			if err := e.read(items.Node()); err != nil {
				return err
			}
		}
	case value.Kind == unstable.Array || value.Kind == unstable.InlineTable:
		return fmt.Errorf("%q holds a nested value; write one key = value a line, under [command] if it is for one command", e.name)
	default:
		e.values = append(e.values, expandHome(string(value.Data)))
	}
	return nil
}

// expandHome does for a value what the shell does for a flag.
func expandHome(value string) string {
	if home, err := os.UserHomeDir(); err == nil && (value == "~" || strings.HasPrefix(value, "~/")) {
		return home + value[1:]
	}
	return value
}

var assignment = regexp.MustCompile(`^[\s\p{Zs}-]*([A-Za-z][\w.-]*)[\s\p{Zs}]*[=:\s][\s\p{Zs}]*([^#\[{=]+?)[\s\p{Zs}]*(#.*)?$`)

// advise turns a syntax error into its likely fix.
func advise(line, message string) error {
	flaw := usertext.Flaw(line)
	if match := assignment.FindStringSubmatch(line); match != nil && (flaw == nil || errors.Is(flaw, usertext.ErrOddSpace)) {
		return fmt.Errorf("this is not TOML; write %s = %q", match[1], strings.Trim(match[2], `"'“”„‘’«»`))
	}
	return cmp.Or(flaw, fmt.Errorf(`this is not TOML (%s); write key = "value"`, message))
}
