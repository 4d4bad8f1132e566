package donor

import (
	"maps"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// adjustment is a cap that the owner changed on a running node. The owner's
// latest word holds: this, until a flag, a variable or the config file gives
// the cap something other than it had then.
type adjustment struct {
	Value string `json:"value"`
	Over  string `json:"over,omitempty"` // what the cap was given at the time
}

// adjustments are by the cap's name.
type adjustments map[string]adjustment

// standing leaves out those that the configured caps have superseded.
func (a adjustments) standing(configured Caps) adjustments {
	kept := adjustments{}
	for name, made := range a {
		if !configured.chosen(name) || configured.given[name] == made.Over {
			kept[name] = made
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
func (w *Warden) Settings() (settings []Setting) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, option := range Options {
		_, adjusted := w.adjusted[option.Name]
		settings = append(settings, Setting{
			Name: option.Name, Switch: option.Switch, Adjusted: adjusted,
			Value: option.show(&w.caps), Configured: option.show(&w.configured),
		})
	}
	return settings
}

// longestCap is far more than any week of hours takes.
const longestCap = 500

// Adjust changes a cap, or with no text or the configured one puts it back, and holds the node to it
// before it returns. The change outlasts a restart.
func (w *Warden) Adjust(name, text string) error {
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
	defer w.Refresh()
	w.mu.Lock()
	defer w.mu.Unlock()
	adjusted := maps.Clone(w.adjusted)
	if delete(adjusted, name); text != "" && text != option.show(&w.configured) {
		adjusted[name] = adjustment{Value: text, Over: w.configured.given[name]}
	}
	return w.adopt(w.configured, adjusted)
}

// adopt makes these the caps in force, once any change to the adjustments is on disk.
func (w *Warden) adopt(configured Caps, adjusted adjustments) error {
	adjusted = adjusted.standing(configured)
	caps, err := adjusted.applyTo(configured)
	if err == nil && !maps.Equal(adjusted, w.adjusted) {
		err = save(w.charge.Dir, adjustmentsFile, adjusted)
	}
	if err == nil {
		w.configured, w.adjusted, w.caps = configured, adjusted, caps
	}
	return err
}
