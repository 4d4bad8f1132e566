package daemon

import (
	"fmt"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/node"
)

// Usage is what the node has taken of the machine since it started.
type Usage struct {
	Used     *donor.Cost `json:"used,omitempty"`
	PerProof *donor.Cost `json:"used_per_proof,omitempty"` // that this node found, and its judge accepted
}

// String is for `status`; it may be empty.
func (u Usage) String() string {
	switch {
	case u.Used == nil:
		return ""
	case u.PerProof == nil:
		return u.Used.String()
	}
	return fmt.Sprintf("%v; for each proof, %v", u.Used, u.PerProof)
}

func (s *capService) usage() Usage {
	usage := Usage{Used: new(s.warden.Cost())}
	usage.Used.Tokens = float64(s.tokens.Load())
	if proofs := s.proofs.Load(); proofs > 0 {
		usage.PerProof = new(usage.Used.Per(int(proofs)))
	}
	return usage
}

func (s *capService) perform(effects node.Effects) {
	for _, notice := range effects.Notices {
		if notice.Event == node.NoticeProved {
			s.proofs.Add(1)
		}
	}
}

func (s *capService) traffic() uint64 {
	var stats gossip.Stats
	if host := s.host.Load(); host != nil {
		stats = host.Stats()
	}
	return stats.BytesIn + stats.BytesOut + s.downloaded.Load()
}
