package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/model"
)

// withoutSecrets keeps models' keys and the invite from the programs that an action starts.
func withoutSecrets(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		holdsKey := model.KeyVariables(settings.Mentions(c, "model"))
		settings.Withhold(func(name string) bool { return holdsKey(name) || name == settings.Variable("invite") })
		return action(c)
	}
}
