//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"log"
	"net/http"
)

type object = map[string]any

// webhook serves an admission webhook with a different habit on each path.
func webhook(*flag.FlagSet) func() error {
	return func() error {
		http.Handle("/deny", review(func(pod) object {
			return object{"allowed": false, "status": object{"message": "a change freeze is in effect"}}
		}))
		http.Handle("/inject", review(func(pod) object {
			return add("/spec/containers/-", object{"name": "mesh", "image": "lab/busybox:1"})
		}))
		http.Handle("/restore", review(func(old pod) object {
			return add("/metadata/finalizers", old.Metadata.Finalizers)
		}))
		return http.ListenAndServeTLS(":8443", "/tls/tls.crt", "/tls/tls.key", nil)
	}
}

func add(path string, value any) object {
	patch, err := json.Marshal([]object{{"op": "add", "path": path, "value": value}})
	if err != nil {
		panic(err)
	}
	return object{"allowed": true, "patchType": "JSONPatch", "patch": patch}
}

func review(decide func(old pod) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in struct {
			Request struct {
				UID       string
				OldObject pod
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response := decide(in.Request.OldObject)
		response["uid"] = in.Request.UID
		w.Header().Set("Content-Type", "application/json")
		out := object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
		if err := json.NewEncoder(w).Encode(out); err != nil {
			log.Print(err)
		}
	}
}
