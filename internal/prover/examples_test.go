package prover

import (
	"context"

	"github.com/qedmesh/qedmesh/internal/project"
)

func (m *maze) Examples(context.Context) (project.Examples, error) { return project.Examples{}, nil }
