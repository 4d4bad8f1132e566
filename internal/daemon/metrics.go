package daemon

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/qedmesh/qedmesh/node"
)

const (
	metricsPath = "/metrics"
	// scrapeTimeout is half of the time that Prometheus gives a scrape by default.
	scrapeTimeout = 5 * time.Second
	scrapesAtOnce = 4
)

// metrics returns the handler for Prometheus. It needs no token, so it shows only numbers, and no name or text.
func (s *dashboardService) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), nodeCollector{s})
	mux := http.NewServeMux()
	mux.Handle("GET "+metricsPath, promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce}))
	return mux
}

// nodeCollector reads the node when it is scraped.
type nodeCollector struct{ *dashboardService }

// Describe sends nothing, since the set of metrics depends on the machine and the mesh.
func (nodeCollector) Describe(chan<- *prometheus.Desc) {}

func (c nodeCollector) Collect(metrics chan<- prometheus.Metric) {
	out := metricWriter(metrics)
	c.collectMachine(out)
	for kind, count := range c.journal.totals() {
		out.counter("events_total", "Events, as `run --json` prints them.", float64(count), "event", string(kind))
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	var records int
	status, err := askIfStarted(ctx, c.d, func(n *node.Node) node.Status {
		records = n.RecordCount()
		return n.Status()
	})
	out.gauge("ready", "1 if the node has started and answers.", oneIf(err == nil))
	if err == nil {
		out.gauge("records", "Signed records saved.", float64(records))
		collectStatus(out, status)
		collectMesh(out, c.d.mesh.status())
	}
}

func collectStatus(out metricWriter, status node.Status) {
	for state, goals := range status.Goals {
		out.gauge("goals", "Goals, by state.", float64(goals), "state", string(state))
	}
	out.gauge("goals_tried", "Open goals that this node or a peer has failed at.", float64(status.Failed))
	out.gauge("goals_set_aside", "Open goals whose attempts keep breaking down.", float64(status.Broken))
	out.gauge("goals_disputed", "Goals on whose proof verifiers disagree.", float64(len(status.Disputed)))
	out.gauge("peers", "Peers connected.", float64(status.Peers))
	out.gauge("members", "Other live nodes in the mesh.", float64(len(status.Members)))
	out.gauge("attempts", "Attempts under way.", float64(len(status.Working)))
	out.gauge("checks", "Checks of proofs, waiting or under way.", float64(status.Checks))
	out.gauge("verification_debt_seconds", "Checking that is owed, weighted by risk.", status.Debt)
	out.counter("attempt_seconds_total", "CPU time spent on attempts.", status.Attempts.Seconds())
	out.counter("duplicated_seconds_total", "The part of it spent on goals that a peer took or proved meanwhile.", status.Duplicated.Seconds())
	for _, lane := range status.Lanes {
		out.counter("lane_attempts_total", "Attempts that ran their course, by lane.", float64(lane.Attempts), "lane", lane.Name)
		out.counter("lane_proofs_total", "Proofs found, by lane.", float64(lane.Proofs), "lane", lane.Name)
		out.counter("lane_faults_total", "Attempts that broke down, by lane.", float64(lane.Faults), "lane", lane.Name)
	}
	if status.Outbox != nil {
		out.gauge("pull_requests_unreviewed", "This node's pull requests that await review.", float64(status.Outbox.Unreviewed))
	}
}

func collectMesh(out metricWriter, mesh *MeshStatus) {
	if mesh == nil {
		return
	}
	out.counter("received_bytes_total", "Bytes received from peers.", float64(mesh.BytesIn))
	out.counter("sent_bytes_total", "Bytes sent to peers.", float64(mesh.BytesOut))
	for reason, count := range mesh.Drops {
		out.counter("drops_total", "Messages and connections dropped, by reason.", float64(count), "reason", string(reason))
	}
}

func (c nodeCollector) collectMachine(out metricWriter) {
	gauges, cost := c.d.caps.enforcer.Gauges(), c.d.caps.usage().Used
	out.gauge("paused", "1 while a pause or a cap stops all work.", oneIf(gauges.Pause.Paused || len(gauges.Stops) > 0))
	out.gauge("workers", "Lean jobs that the caps allow at once.", float64(gauges.Workers))
	out.gauge("lean_memory_bytes", "Private memory of the node's Lean and Lake processes.", float64(c.d.supervisor.Usage().Memory))
	out.counter("cpu_seconds_total", "CPU time of the node and its processes.", cost.CPUSeconds)
	out.counter("model_tokens_total", "Tokens that models have read and written.", cost.Tokens)
	if cost.Joules != nil {
		out.counter("energy_joules_total", "Energy used within the meter's boundary while Lean worked.", *cost.Joules)
	}
	if gauges.Temperature != nil {
		out.gauge("temperature_celsius", "The CPU's temperature.", *gauges.Temperature)
	}
	if gauges.Battery != nil {
		out.gauge("battery_ratio", "The batteries' charge, from 0 to 1.", *gauges.Battery)
	}
	if gauges.Disk != nil {
		out.gauge("data_bytes", "Disk that the data directory takes.", float64(*gauges.Disk))
	}
}

// metricWriter writes the metrics of one scrape. A label is given as its name and then its value.
type metricWriter chan<- prometheus.Metric

func (e metricWriter) gauge(name, help string, value float64, label ...string) {
	e.add(prometheus.GaugeValue, name, help, value, label)
}

func (e metricWriter) counter(name, help string, value float64, label ...string) {
	e.add(prometheus.CounterValue, name, help, value, label)
}

func (e metricWriter) add(kind prometheus.ValueType, name, help string, value float64, label []string) {
	half := len(label) / 2
	e <- prometheus.MustNewConstMetric(prometheus.NewDesc("qedmesh_"+name, help, label[:half], nil), kind, value, label[half:]...)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
