package watch

import (
	"fmt"
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/report"
)

// Handler serves metrics, probes and the current report. No request to it reaches the cluster.
func Handler(current func() *report.Report) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(current), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	page := func(contentType string, write func(io.Writer, *report.Report) error) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			// An error here means that the client has gone.
			_ = write(w, current())
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /report", page("application/json", render.JSON))
	mux.Handle("GET /{$}", page("text/html; charset=utf-8", func(w io.Writer, r *report.Report) error {
		return render.HTML(w, r, render.Options{Causes: causes.Catalogue()})
	}))
	// A restart cures no outage of the API server, so only readiness follows that.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if current().Complete {
			fmt.Fprintln(w, "ok")
		} else {
			http.Error(w, "the report is not up to date; /report lists what could not be checked", http.StatusServiceUnavailable)
		}
	})
	return mux
}

// These names and labels are a contract. No label names a pod, so the series stay few.
var (
	byIncident = []string{"cause", "namespace", "severity"}

	incidentsMetric = prometheus.NewDesc("podcause_incidents", "Open incidents. An incident that affects several namespaces is counted in each.", byIncident, nil)
	affectedMetric  = prometheus.NewDesc("podcause_affected_pods", "Pods in open incidents, by the incident's cause.", byIncident, nil)
	podsMetric      = prometheus.NewDesc("podcause_watched_pods", "Pods that are being watched.", nil, nil)
	gapsMetric      = prometheus.NewDesc("podcause_gaps", "Things that could not be checked. The report lists them.", nil, nil)
	readyMetric     = prometheus.NewDesc("podcause_ready", "1 if the other metrics are up to date, otherwise 0.", nil, nil)
)

// collector reads its metrics off the current report, so a series ends with its incident.
type collector func() *report.Report

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{incidentsMetric, affectedMetric, podsMetric, gapsMetric, readyMetric} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	type series struct{ incidents, pods map[string]bool }
	r, byLabels := c(), map[[3]string]series{}
	for _, in := range r.Incidents {
		for _, a := range in.Affected {
			labels := [3]string{string(in.Cause), a.Namespace, string(in.Severity)}
			if a.Kind == "Namespace" {
				labels[1] = a.Name
			}
			if byLabels[labels].incidents == nil {
				byLabels[labels] = series{map[string]bool{}, map[string]bool{}}
			}
			if byLabels[labels].incidents[in.ID] = true; a.Kind == "Pod" {
				byLabels[labels].pods[a.Name] = true
			}
		}
	}
	for labels, t := range byLabels {
		gauge(incidentsMetric, len(t.incidents), labels[:]...)
		gauge(affectedMetric, len(t.pods), labels[:]...)
	}
	gauge(podsMetric, r.Scanned.Pods)
	gauge(gapsMetric, len(r.Gaps))
	if r.Complete {
		gauge(readyMetric, 1)
	} else {
		gauge(readyMetric, 0)
	}
}
