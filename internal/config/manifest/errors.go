package manifest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

// path names a setting. An entry of an array of tables is named by its index.
type path []string

func errorAt(line int, problem string) error {
	// The library's messages quote the file, which is somebody else's text.
	printable := strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return '?'
		}
		return r
	}, problem)
	return fault.Usagef("%s:%d: %s", Name, line, printable)
}

// explain rewrites the TOML library's error for the person who wrote the file.
func explain(text string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := &unknown.Errors[0]
		line, _ := first.Position()
		return errorAt(line, fmt.Sprintf("there is no setting %q: choose from %s", strings.Join(first.Key(), "."), strings.Join(settingsNear(first.Key()), ", ")))
	}
	problem := strings.TrimPrefix(err.Error(), "toml: ")
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return errorAt(1, problem)
	}
	line, _ := syntax.Position()
	if want := expected(syntax.Key()); want != "" && strings.HasPrefix(problem, "cannot") {
		return errorAt(line, fmt.Sprintf("%s has the wrong type: write %s", strings.Join(syntax.Key(), "."), want))
	}
	if lines := strings.Split(text, "\n"); line <= len(lines) {
		if flaw := usertext.Flaw(lines[line-1]); flaw != nil {
			return errorAt(line, flaw.Error())
		}
	}
	return errorAt(line, problem+`: this is TOML, in which text and goal ids go in "quotes"`)
}

// typeAt returns the type of the longest known prefix of key.
func typeAt(key toml.Key) reflect.Type {
	current := reflect.TypeFor[document]()
	for _, part := range key {
		if current.Kind() == reflect.Map {
			return current.Elem()
		}
		fields := settingsOf(current)
		i := slices.IndexFunc(fields, func(field reflect.StructField) bool { return field.Tag.Get("toml") == part })
		if i < 0 {
			break
		}
		current = fields[i].Type
	}
	return current
}

func settingsOf(table reflect.Type) []reflect.StructField {
	if table.Kind() == reflect.Slice {
		table = table.Elem()
	}
	if table.Kind() != reflect.Struct {
		return nil
	}
	return reflect.VisibleFields(table)
}

func settingsNear(key toml.Key) (names []string) {
	for _, field := range settingsOf(typeAt(key)) {
		names = append(names, field.Tag.Get("toml"))
	}
	return names
}

func expected(key toml.Key) string {
	switch setting := typeAt(key); {
	case len(key) == 0:
		return ""
	case setting.Kind() == reflect.Int || setting == reflect.TypeFor[*int]():
		return "a whole number"
	case setting.Kind() == reflect.String:
		return `text in "quotes", and put a goal id that is a key in quotes too`
	case setting.Kind() == reflect.Struct || setting.Kind() == reflect.Map:
		return "a table, headed [" + key[0] + "]"
	case len(settingsOf(setting)) > 0:
		return "each entry as a table, headed [[" + key[0] + "]]"
	default:
		return `a list, such as ["a", "b"]`
	}
}

// lineOf returns the line whose key shares the longest prefix with at.
func lineOf(text []byte, at path) int {
	var (
		parser  unstable.Parser
		table   path
		entries int // [[anchors]] is the only array of tables
	)
	line, longest := 1, 0
	for parser.Reset(text); parser.NextExpression(); {
		expression := parser.Expression()
		var key path
		var start unstable.Range
		for parts := expression.Key(); parts.Next(); {
			key, start = append(key, string(parts.Node().Data)), parts.Node().Raw
		}
		switch expression.Kind {
		case unstable.Table:
			table = key
		case unstable.ArrayTable:
			key = append(key, strconv.Itoa(entries))
			table, entries = key, entries+1
		default:
			key = slices.Concat(table, key)
		}
		shared := 0
		for shared < min(len(key), len(at)) && key[shared] == at[shared] {
			shared++
		}
		if shared > longest {
			line, longest = parser.Shape(start).Start.Line, shared
		}
	}
	return line
}
