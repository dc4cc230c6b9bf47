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
