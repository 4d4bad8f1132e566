package arith_test

import (
	"testing"

	"github.com/qedmesh/qedmesh/internal/prover/provertest"
)

func TestEachMethodProvesItsGoalInPlainLean(t *testing.T) {
	provertest.RequireProved(t, "True", provertest.SearchAll(t, "True"))
}
