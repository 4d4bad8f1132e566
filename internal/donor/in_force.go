package donor

import "slices"

// InForce lists the caps that restrict the node at all.
func (w *Warden) InForce() []Setting {
	return slices.DeleteFunc(w.Settings(), func(setting Setting) bool {
		option, _ := optionNamed(setting.Name)
		return setting.Value == option.show(new(Unlimited()))
	})
}
