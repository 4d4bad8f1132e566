package daemon

import (
	"strings"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/eventlog"
)

// openLog has every later notice logged too. The data directory must be held,
// so that the file has one writer.
func (d *Daemon) openLog() (err error) {
	if d.log, err = eventlog.Open(d.options.Log, d.home.dir, d.home.agent); err != nil {
		return err
	}
	d.onClose(d.log.Close)
	report := d.options.Report
	d.options.Report = func(notice node.Notice) {
		if report != nil {
			report(notice)
		}
		if notice.Event == NoticeDashboard { // people share logs, and the token would go with them
			notice.Detail, _, _ = strings.Cut(notice.Detail, "#")
		}
		d.log.Notice(notice)
	}
	return nil
}

// LogEnd logs the error that Run returned, or that it ended well.
func (d *Daemon) LogEnd(err error) { d.log.Ended(err) }
