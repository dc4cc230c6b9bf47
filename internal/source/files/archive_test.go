package files

import (
	"maps"
	"strings"
	"testing"

	"github.com/podcause/podcause/internal/evidence"
)

var (
	bothPods      = listOf("PodList", asJSON(crashing), healthy)
	supportBundle = tree{
		"b/a-collector/notes.txt":                                      "unrelated text",
		"b/cluster-resources/pods/shop.json":                           bothPods,
		"b/cluster-resources/services/shop.json":                       "[]",
		"b/cluster-resources/pods/logs/shop/api/app-previous.log":      "boom\n",
		"b/cluster-resources/pods/logs/shop/api/proxy-logs-errors.log": "could not",
	}
	mustGather = tree{
		"g/image/etcd_info/members.json":                             "{",
		"g/image/namespaces/shop/core/pods.yaml":                     bothPods,
		"g/image/namespaces/shop/core/services.yaml":                 "---\napiVersion: v1\nitems: null\nkind: ServiceList\n",
		"g/image/namespaces/shop/pods/api/api.yaml":                  crashing,
		"g/image/namespaces/shop/pods/api/app/app/logs/current.log":  "2025-03-04T10:06:01.123456789Z boom\n",
		"g/image/namespaces/shop/pods/api/app/app/logs/previous.log": "",
		"g/timestamp": "2025-03-04 10:30:00.1 +0000 UTC m=+0.3\n",
	}
	dumpFolder = tree{
		"d/shop/pods.json":     bothPods,
		"d/shop/services.json": listOf("ServiceList"),
		"d/shop/api/logs.txt":  "==== START logs for container app of pod shop/api ====\nboom\n==== END logs for container app of pod shop/api ====\n",
	}
)

func TestEveryLayoutInEveryWrapping(t *testing.T) {
	for layout, files := range map[string]tree{"support bundle": supportBundle, "must-gather": mustGather, "dump": dumpFolder} {
		for wrapping, read := range map[string]Result{
			"folder": must(Read(t.Context(), Options{Paths: []string{files.folder(t)}})),
			"tar.gz": must(piped(gzipped(files.tar()))),
			"zip":    must(given(t, files.zip())),
		} {
			t.Run(layout+" "+wrapping, func(t *testing.T) {
				s := read.Source
				if a := scan(s); a.Scanned != 2 || len(a.Objects) != 1 || lastWords(s) != "boom" {
					t.Errorf("%d suspects of %d, and the log %q", len(a.Objects), a.Scanned, lastWords(s))
				}
				if got := stateOf(s, evidence.Services.Type, "shop"); got != evidence.Absent {
					t.Errorf("a Service that the whole list lacks is %s", got)
				}
				if stateOf(s, evidence.Secrets.Type, "shop") != evidence.Unknown || stateOf(s, evidence.Services.Type, "other") != evidence.Unknown {
					t.Error("what was not collected is taken as missing")
				}
				if limits := s.DefaultScope().Files.Limits; len(limits) > 0 {
					t.Errorf("limits: %+v", limits)
				}
			})
		}
	}
}

func TestAListFromGetIsNeverWhole(t *testing.T) {
	s := must(piped(tree{"shop/pods.json": listOf("List", healthy), "shop/services.json": listOf("List")}.tar())).Source
	if stateOf(s, evidence.Pods.Type, "shop") != evidence.Unknown || stateOf(s, evidence.Services.Type, "shop") != evidence.Unknown {
		t.Error("a list that may have been filtered shows that something is missing")
	}
}

func TestOneBadFileInABundleIsALimit(t *testing.T) {
	for name, hides := range map[string]bool{"pods/other.json": true, "deployments/shop.json": true, "configmaps/shop.json": false, "pods-errors.json": true} {
		files := maps.Clone(supportBundle)
		files["b/cluster-resources/"+name] = `{"items": [{"metadata":`
		s := must(piped(files.tar())).Source
		limits := s.DefaultScope().Files.Limits
		if len(limits) != 1 || !strings.HasSuffix(limits[0].What, name) || limits[0].HidesPods != hides || scan(s).Scanned != 2 {
			t.Errorf("%s: %+v", name, limits)
		}
		if got := stateOf(s, evidence.Deployments.Type, "shop"); got != evidence.Unknown {
			t.Errorf("%s: a Deployment is %s", name, got)
		}
	}
}

func TestACutArchiveGivesWhatItHas(t *testing.T) {
	whole := tree{"a.yaml": crashing, "z.yaml": healthy}.tar()
	s := must(piped(whole[:strings.Index(whole, "z.yaml")+100])).Source
	if limits := s.DefaultScope().Files.Limits; len(limits) != 1 || !limits[0].HidesPods || scan(s).Scanned != 1 {
		t.Errorf("%+v", limits)
	}
}
