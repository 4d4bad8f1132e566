package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// configure gives the test a home of its own, with text as the config file.
func configure(t *testing.T, text string) string {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	path, err := Path()
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run returns the context in which a command's action ran.
func run(args ...string) (ran *cli.Context, err error) {
	command := func(name string, flags ...cli.Flag) *cli.Command {
		flags = append(flags, &cli.StringFlag{Name: "data"}, &cli.BoolFlag{Name: "json"})
		return &cli.Command{Name: name, Flags: flags, Before: Apply, Action: func(c *cli.Context) error { ran = c; return nil }}
	}
	app := &cli.App{Name: "qedmesh", Commands: []*cli.Command{
		command("run", &cli.IntFlag{Name: "workers"}, &cli.DurationFlag{Name: "budget"},
			&cli.StringFlag{Name: "max-temp"}, &cli.StringSliceFlag{Name: "goal"}),
		command("doctor", &cli.StringFlag{Name: "max-temp"}),
		{Name: "lease", Subcommands: []*cli.Command{command("acquire", &cli.DurationFlag{Name: "ttl"})}},
	}}
	err = app.Run(append([]string{"qedmesh"}, args...))
	return ran, err
}

func TestFlagThenVariableThenTableThenFile(t *testing.T) {
	configure(t, "workers = 1\nbudget = '1s'\ndata = '~/a b'\nmax-temp = 70\n[run]\nmax-temp = 75\ngoal = ['{a,b}', 'c']\n[lease]\nttl = '9s'")
	t.Setenv("QEDMESH_WORKERS", "2")
	t.Setenv("QEDMESH_BUDGET", "2s")
	c, err := run("run", "--workers", "3")
	require.NoError(t, err)
	require.Equal(t, 3, c.Int("workers"))
	require.Equal(t, 2*time.Second, c.Duration("budget"))
	require.Equal(t, "75", c.String("max-temp"))
	require.Equal(t, []string{"{a,b}", "c"}, c.StringSlice("goal"))
	require.Equal(t, filepath.Join(os.Getenv("HOME"), "a b"), c.String("data"))

	c, err = run("lease", "acquire")
	require.NoError(t, err)
	require.Equal(t, 9*time.Second, c.Duration("ttl"))
}

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	const clean = "# café\nmax-temp = \"80°C\"\n\nworkers = 3\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"clean":          clean,
		"BOM":            "\ufeff" + clean,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"line separator": strings.ReplaceAll(clean, "\n", "\u2028"),
		"no last line":   strings.TrimSpace(clean),
		"UTF-16LE":       utf16(unicode.LittleEndian),
		"UTF-16BE":       utf16(unicode.BigEndian),
	} {
		configure(t, text)
		c, err := run("run")
		require.NoError(t, err, name)
		require.Equal(t, "80°C", c.String("max-temp"), name)
		require.Equal(t, 3, c.Int("workers"), name)
	}
}

func TestMistakesNameTheirLineAndFix(t *testing.T) {
	for text, want := range map[string]string{
		"max-tmep = 80":                    `line 2: unknown key "max-tmep"; did you mean "max-temp"?`,
		"MAX_TEMP = 80":                    `did you mean "max-temp"?`,
		"zebra = 1":                        "line 2: unknown key \"zebra\"; the keys are the flags",
		"max-temp = 80C":                   `line 2: this is not TOML; write max-temp = "80C"`,
		"max-temp: 80 # hot":               `write max-temp = "80"`,
		"max-temp = “80°C”":                `write max-temp = "80°C"`,
		"max-temp\u00a0=\u00a080":          `write max-temp = "80"`,
		"max-temp = \"80\xb0C\"":           "line 2: this is not UTF-8 text",
		"w\x00o\x00":                       "line 2: this is not UTF-8 text",
		`{\rtf1\ansi`:                      "save the file as plain text",
		"workers = 'many'":                 `line 2: workers: "many" is not a whole number`,
		"workers = [1]":                    "remove the brackets",
		"budget = 30":                      `line 2: budget: "30" is not a duration`,
		"json = 'yes'":                     "write true or false",
		"workers = 1\nworkers = 2":         "line 3: \"workers\" is already set on line 2",
		"[rnu]\nworkers = 1":               "did you mean [run]?",
		"[caps]\nworkers = 1":              "remove that heading",
		"[doctor]\nworkers = 1":            "line 3: \"workers\" is not a flag of doctor",
		"run = {workers = 1}":              "nested value",
		strings.Repeat("#", maxBytes):      "is over 64 KiB",
		"a=" + strings.Repeat("[", 30_000): "line 2",
	} {
		configure(t, "# mine\n"+text)
		_, err := run("run")
		require.ErrorContains(t, err, want)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func TestFileUnderAnEditorsNameIsNoticed(t *testing.T) {
	path := configure(t, "workers = 1")
	require.NoError(t, os.Rename(path, path+".txt"))
	_, err := run("run")
	require.ErrorContains(t, err, "config.toml.txt is not read")
}

func TestRereadFollowsTheFileUnlessOverridden(t *testing.T) {
	path := configure(t, "max-temp = 70\ndata = 'file'")
	c, err := run("doctor", "--data", "flag")
	require.NoError(t, err)
	reread := func(text string) map[string]string {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		got := map[string]string{}
		require.NoError(t, Reread(c, []string{"max-temp", "data"}, func(name, text string) error { got[name] = text; return nil }))
		return got
	}
	require.Equal(t, map[string]string{"max-temp": "60", "data": "flag"}, reread("data = 'x'\n[run]\nmax-temp = 60"))
	require.Equal(t, map[string]string{"data": "flag"}, reread(""))

	reread("\nmax-temp = 'warm'")
	err = Reread(c, []string{"max-temp"}, func(_, text string) error { return fmt.Errorf("bad %s", text) })
	require.ErrorContains(t, err, "line 2: max-temp: bad warm")
}

func FuzzParse(f *testing.F) {
	f.Add("a = 1\n[run]\nb = ['x', 2]\n")
	f.Add("a = \"x\nb: 80C")
	f.Fuzz(func(t *testing.T, text string) {
		entries, line, err := parse(text)
		if err != nil {
			require.True(t, line >= 1 && line <= 1+strings.Count(text, "\n"))
		}
		for _, e := range entries {
			require.True(t, e.list || len(e.values) == 1)
		}
	})
}
