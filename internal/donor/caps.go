// Package donor owns the limits that a machine's owner sets on a node: what
// they are, the pure Governor that turns readings into an allowance, the Enforcer
// that applies it to the node's processes, and the account of what was spent.
package donor

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"

	"github.com/pbnjay/memory"
)

// Caps are a donor's limits. A zero number sets no limit.
type Caps struct {
	MaxTemp    float64 // °C
	OnBattery  bool
	MinBattery float64 // like every share, from 0 to 1
	Cores      int
	CPUShare   float64
	MaxLoad    float64 // of the whole machine, by other programs
	Yield      bool
	MaxMemory  uint64
	MaxDisk    uint64
	MaxRate    uint64 // bytes a second
	MaxDaily   uint64
	OnMetered  bool
	Hours      Hours

	given map[string]string // what the user wrote, by option
}

// Option is one cap, as a flag or a key of the config file.
type Option struct {
	Name, Usage string
	Default     string // for a node that nobody is waiting for
	Switch      bool
	set         func(c *Caps, text string) error
	show        func(c *Caps) string
}

// The options that the Governor asks about or names.
const (
	maxTemp    = "max-temp"
	onBattery  = "on-battery"
	minBattery = "min-battery"
	yield      = "yield"
	maxLoad    = "max-load"
	maxDisk    = "max-disk"
	onMetered  = "on-metered"
)

// Options lists every cap. Each that is not a switch also takes "off".
var Options = []Option{
	limit(maxTemp, "80C", "slow down near this CPU `TEMPERATURE`, and stop at it", parseTemperature, func(c *Caps) *float64 { return &c.MaxTemp }),
	toggle(onBattery, false, "keep working when unplugged", func(c *Caps) *bool { return &c.OnBattery }),
	limit(minBattery, "20%", "with --on-battery, work unplugged only above this `CHARGE`", parseShare, func(c *Caps) *float64 { return &c.MinBattery }),
	limit("cores", "50%", "use at most this `NUMBER` or share of cores", parseCores, func(c *Caps) *int { return &c.Cores }),
	limit("cpu-share", off, "work only this `SHARE` of the time, such as 25%", parseShare, func(c *Caps) *float64 { return &c.CPUShare }),
	toggle(yield, true, "run at the lowest priority, and with fewer workers while other programs need the cores", func(c *Caps) *bool { return &c.Yield }),
	limit(maxLoad, off, "stop while other programs use more than this `SHARE` of the CPU", parseShare, func(c *Caps) *float64 { return &c.MaxLoad }),
	limit("max-memory", "50%", "use at most this `SIZE` or share of memory", parseMemory, func(c *Caps) *uint64 { return &c.MaxMemory }),
	limit(maxDisk, "20GB", "stop when the data directory reaches this `SIZE`", parseSize, func(c *Caps) *uint64 { return &c.MaxDisk }),
	limit("max-rate", "2MB/s", "exchange data with peers at no more than this `RATE`", parseRate, func(c *Caps) *uint64 { return &c.MaxRate }),
	limit("max-daily", "2GB", "stop for the day after this `SIZE` of traffic with peers and git", parseSize, func(c *Caps) *uint64 { return &c.MaxDaily }),
	toggle(onMetered, false, "keep working on a metered connection", func(c *Caps) *bool { return &c.OnMetered }),
	limit("hours", off, "work only at these local `TIMES`, such as \"Mon-Fri 18:00-08:00, Sat-Sun\"", parseHours, func(c *Caps) *Hours { return &c.Hours }),
}

const off = "off"

func limit[T any](name, byDefault, usage string, parse func(string) (T, error), field func(*Caps) *T) Option {
	set := func(c *Caps, text string) (err error) {
		var value T
		if plain(text) != off {
			value, err = parse(text)
		}
		*field(c) = value
		return err
	}
	show := func(c *Caps) string {
		switch usual, _ := parse(byDefault); {
		case c.chosen(name):
			return c.given[name]
		case reflect.ValueOf(*field(c)).IsZero():
			return off
		case reflect.DeepEqual(*field(c), usual):
			return byDefault
		}
		return fmt.Sprint(*field(c)) // cores, raised to suit --workers
	}
	return Option{Name: name, Usage: usage, Default: byDefault, set: set, show: show}
}

func toggle(name string, byDefault bool, usage string, field func(*Caps) *bool) Option {
	set := func(c *Caps, text string) (err error) {
		*field(c), err = strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%q is not a switch; write true or false", text)
		}
		return nil
	}
	show := func(c *Caps) string { return strconv.FormatBool(*field(c)) }
	return Option{Name: name, Usage: usage, Default: strconv.FormatBool(byDefault), Switch: true, set: set, show: show}
}

// Unlimited returns the caps of a run that someone is waiting for: none, until Set adds some.
func Unlimited() Caps { return Caps{OnBattery: true, OnMetered: true} }

// Defaults returns caps that suit a laptop.
func Defaults() Caps {
	var c Caps
	for _, option := range Options {
		_ = option.set(&c, option.Default) // a test holds every default to be valid
	}
	return c
}

func optionNamed(name string) (Option, error) {
	i := slices.IndexFunc(Options, func(o Option) bool { return o.Name == name })
	if i < 0 {
		return Option{}, fmt.Errorf("%q is not a cap", name)
	}
	return Options[i], nil
}

// Set records a cap that the user chose. It changes no other.
func (c *Caps) Set(name, text string) error {
	option, err := optionNamed(name)
	if err != nil {
		return err
	}
	if c.given == nil {
		c.given = map[string]string{}
	}
	c.given[name] = text
	return option.set(c, text)
}

// Chosen lists the caps that the user has set, each as name=value.
func (c *Caps) Chosen() (chosen []string) {
	for _, option := range Options {
		if c.chosen(option.Name) {
			chosen = append(chosen, option.Name+"="+c.given[option.Name])
		}
	}
	return chosen
}

// chosen reports whether the user set a cap, rather than leaving its default.
func (c *Caps) chosen(name string) bool { return c.given[name] != "" }

func parseCores(text string) (int, error) {
	if count, err := strconv.Atoi(plain(text)); err == nil && count > 0 {
		return count, nil
	}
	if share, err := parseShare(text); err == nil && isPercentage(text) {
		return max(int(share*float64(runtime.NumCPU())), 1), nil
	}
	return 0, fmt.Errorf(`%q is not a number of cores; write one such as 2 or "50%%"`, text)
}

func parseMemory(text string) (uint64, error) {
	if !isPercentage(text) {
		return parseSize(text)
	}
	share, err := parseShare(text)
	return uint64(share * float64(memory.TotalMemory())), err
}
