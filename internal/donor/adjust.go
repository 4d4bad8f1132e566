package donor

import (
	"maps"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// adjustment is a cap that the owner changed on a running node, or gave to `join`. It lasts until a flag, a variable or the
// config file gives the cap a new value.
type adjustment struct {
	Value string `json:"value"`
	Over  string `json:"over,omitempty"` // what the cap was given at the time
}

// adjustments are by the cap's name.
type adjustments map[string]adjustment

// inEffect returns the adjustments that the configured caps have not superseded.
func (a adjustments) inEffect(configured Caps) adjustments {
	kept := adjustments{}
	for name, made := range a {
		if !configured.chosen(name) || configured.given[name] == made.Over {
			kept[name] = made
		}
	}
	return kept
}

// keeping returns a copy in which the named caps keep their configured values.
func (a adjustments) keeping(configured Caps, names []string) adjustments {
	kept := adjustments{}
	maps.Copy(kept, a)
	for _, name := range names {
		if configured.chosen(name) {
			kept[name] = adjustment{Value: configured.given[name], Over: configured.given[name]}
		}
	}
	return kept
}

func (a adjustments) applyTo(caps Caps) (Caps, error) {
	caps.given = maps.Clone(caps.given)
	for _, option := range Options {
		if made, adjusted := a[option.Name]; adjusted {
			if err := caps.Set(option.Name, made.Value); err != nil {
				return caps, fault.Usagef("%s in the data directory: %s: %w; delete the file", adjustmentsFile, option.Name, err)
			}
		}
	}
	return caps, nil
}

// Setting is one cap as it now stands.
type Setting struct {
	Name   string `json:"name"`
	Switch bool   `json:"switch"`
	Value  string `json:"value"`
	// Configured is what it would be without an adjustment.
	Configured string `json:"configured"`
	Adjusted   bool   `json:"adjusted"`
}

// Settings lists every cap.
func (e *Enforcer) Settings() (settings []Setting) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, option := range Options {
		_, adjusted := e.adjusted[option.Name]
		settings = append(settings, Setting{
			Name: option.Name, Switch: option.Switch, Adjusted: adjusted,
			Value: option.show(&e.caps), Configured: option.show(&e.configured),
		})
	}
	return settings
}

// longestCap is far more than any week of hours takes.
const longestCap = 500

// Adjust changes a cap, and enforces it before it returns. Empty text, or the configured value, undoes the change. It
// outlasts a restart.
func (e *Enforcer) Adjust(name, text string) error {
	text = strings.TrimSpace(text)
	if len(text) > longestCap {
		return fault.Usagef("a cap takes at most %d characters", longestCap)
	}
	option, err := optionNamed(name)
	if err == nil && text != "" {
		err = option.set(new(Caps), text)
	}
	if err != nil {
		return fault.Usage(err)
	}
	defer e.Refresh()
	e.mu.Lock()
	defer e.mu.Unlock()
	adjusted := maps.Clone(e.adjusted)
	delete(adjusted, name)
	if text != "" && text != option.show(&e.configured) {
		adjusted[name] = adjustment{Value: text, Over: e.configured.given[name]}
	}
	return e.apply(e.configured, adjusted)
}

// apply makes these the caps in force, once any change to the adjustments is on disk.
func (e *Enforcer) apply(configured Caps, adjusted adjustments) error {
	adjusted = adjusted.inEffect(configured)
	caps, err := adjusted.applyTo(configured)
	if err == nil && !maps.Equal(adjusted, e.adjusted) {
		err = save(e.config.Dir, adjustmentsFile, adjusted)
	}
	if err == nil {
		e.configured, e.adjusted, e.caps = configured, adjusted, caps
	}
	return err
}

// InForce lists the caps that restrict the node at all.
func (e *Enforcer) InForce() []Setting {
	return slices.DeleteFunc(e.Settings(), func(setting Setting) bool {
		option, _ := optionNamed(setting.Name)
		return setting.Value == option.show(new(Unlimited()))
	})
}
