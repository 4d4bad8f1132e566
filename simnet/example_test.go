package simnet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qedmesh/qedmesh/simnet"
)

// Cut a mesh in two, heal it, and see that it agrees again.
func Example() {
	scenario, err := simnet.Parse("example", []byte(`
		nodes 4
		goals 40
		profile tactic 100%
		at 5s partition n1,n2 | n3,n4
		at 1m expect diverged
		at 2m heal
		at 2m30s expect converged
	`))
	if err != nil {
		log.Fatal(err)
	}
	result, err := simnet.Run(context.Background(), scenario, simnet.Options{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("proved:", result.Proved, "violations:", result.Violations)
	// Output: proved: 40 violations: []
}
