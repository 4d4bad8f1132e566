package anchor

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Announcement is a record for the anchor's node to sign and publish.
type Announcement struct {
	Body crdt.Body
	Life time.Duration // zero if durable
}

// announce tells the mesh of an attempt's state. The word lives until the
// attempt's deadline, so that of its end outlasts that of its start.
func (l *Ledger) announce(a *attempt) {
	const margin = time.Minute
	lease := crdt.Lease{
		Subject: a.Subject, Slot: a.Slot, Epoch: a.Epoch, Owner: a.Owner, Name: a.Name, Profile: a.Profile,
		State: a.state(), TTL: min(a.TTL+a.Grace, MaxDeadline), Deadline: crdt.Time(l.instant(a.Deadline)),
	}
	life := min(max(0, a.Deadline.Sub(l.now))+margin, crdt.MaxLife)
	l.step.publish = append(l.step.publish, Announcement{crdt.Grant{Leases: []crdt.Lease{lease}}, life})
}

// Coalesce packs grants into as few records as will hold them, after the other
// announcements. A record costs every member a signature check, whatever its size.
func Coalesce(announcements []Announcement) (packed []Announcement) {
	const leaseOverhead, room = 128, crdt.MaxRecordBytes - 256
	var (
		grants []Announcement
		open   = make([]crdt.Lease, 0, min(len(announcements), room/leaseOverhead))
		life   time.Duration
		size   int
	)
	seal := func() { // with a copy that has no spare room, since the node keeps it for the lease's life
		grants = append(grants, Announcement{crdt.Grant{Leases: slices.Clone(open)}, life})
		open, life, size = open[:0], 0, 0
	}
	for _, announcement := range announcements {
		grant, isGrant := announcement.Body.(crdt.Grant)
		if !isGrant {
			packed = append(packed, announcement)
		}
		for _, lease := range grant.Leases {
			needs := leaseOverhead + len(lease.Subject.Task) + len(lease.Name)
			if size+needs > room {
				seal()
			}
			open, life, size = append(open, lease), max(life, announcement.Life), size+needs
		}
	}
	if size > 0 {
		seal()
	}
	return append(packed, grants...)
}
