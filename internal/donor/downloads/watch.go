package downloads

import (
	"context"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/net"
)

const watchEvery = time.Second

// Watch counts a download by a program that does not report its traffic. Until stop
// is called it adds each rise of total to the context's counter, so that a cap can end the download midway.
func Watch(ctx context.Context, total func() uint64) (stop func()) {
	counter := CounterOf(ctx)
	if counter == nil {
		return func() {}
	}
	highest := total()
	return Poll(watchEvery, func() {
		if now := total(); now > highest {
			counter.Add(now - highest)
			highest = now
		}
	})
}

// Poll calls count at each interval until stop is called, which calls it a last time.
func Poll(interval time.Duration, count func()) (stop func()) {
	stopping := make(chan struct{})
	go func() {
		for ticks := time.Tick(interval); ; count() {
			select {
			case <-ticks:
			case stopping <- struct{}{}:
				return
			}
		}
	}()
	return func() {
		<-stopping
		count()
	}
}

// Received returns a total for Watch where a download leaves no file of its own size: what the
// machine receives from now on. It takes the busiest interface, since a packet may cross several.
func Received() func() uint64 {
	start := receivedByInterface()
	return func() (most uint64) {
		for name, bytes := range receivedByInterface() {
			most = max(most, bytes-min(start[name], bytes))
		}
		return most
	}
}

func receivedByInterface() map[string]uint64 {
	interfaces, _ := net.IOCounters(true) // what cannot be measured is not counted
	received := map[string]uint64{}
	for _, counts := range interfaces {
		if strings.TrimRight(counts.Name, "0123456789") != "lo" {
			received[counts.Name] = counts.BytesRecv
		}
	}
	return received
}
