//go:build linux

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

type pod struct {
	Metadata struct {
		Namespace, Name, DeletionTimestamp string
		Finalizers                         []string
	}
}

// operator is a finalizer's controller: it cleans up after each deleted pod of
// its namespace, and then lets go of it.
func operator(flags *flag.FlagSet) func() error {
	finalizer := flags.String("finalizer", "", "the finalizer to handle")
	uploadTo := flags.String("upload-to", os.TempDir(), "where to archive each pod")
	return func() error {
		for ; ; time.Sleep(3 * time.Second) {
			var list struct{ Items []pod }
			if err := callPods(http.MethodGet, "", "", &list); err != nil {
				log.Printf("error listing pods: %v", err)
			}
			for _, p := range list.Items {
				if p.Metadata.DeletionTimestamp == "" || !slices.Contains(p.Metadata.Finalizers, *finalizer) {
					continue
				}
				if err := finalize(p, *finalizer, *uploadTo); err != nil {
					log.Printf("error finalizing pod %s/%s: %v", p.Metadata.Namespace, p.Metadata.Name, err)
				}
			}
		}
	}
}

// census serves once it has listed the pods of its namespace.
func census(*flag.FlagSet) func() error {
	return func() error {
		var list struct{ Items []pod }
		if err := callPods(http.MethodGet, "", "", &list); err != nil {
			return fmt.Errorf("counting pods: %w", err)
		}
		log.Printf("%d pods", len(list.Items))
		return listen(0)
	}
}

func finalize(p pod, finalizer, dir string) error {
	if err := os.WriteFile(filepath.Join(dir, p.Metadata.Name), nil, 0o600); err != nil {
		return fmt.Errorf("upload: %w", err)
	}
	patch := fmt.Sprintf(`{"metadata":{"$deleteFromPrimitiveList/finalizers":[%q]}}`, finalizer)
	return callPods(http.MethodPatch, "/"+p.Metadata.Name, patch, &pod{})
}

func callPods(method, path, body string, into any) error {
	namespace, err1 := os.ReadFile(account + "namespace")
	token, err2 := os.ReadFile(account + "token")
	ca, err3 := os.ReadFile(account + "ca.crt")
	url := fmt.Sprintf("https://%s/api/v1/namespaces/%s/pods%s", os.Getenv("KUBERNETES_SERVICE_HOST"), namespace, path)
	req, err4 := http.NewRequest(method, url, strings.NewReader(body))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+string(token))
	req.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	client := http.Client{
		Timeout:   10 * time.Second,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return json.NewDecoder(resp.Body).Decode(into)
	}
	var status struct{ Message string }
	if err := json.NewDecoder(resp.Body).Decode(&status); err != nil {
		return fmt.Errorf("%s: %w", resp.Status, err)
	}
	return errors.New(status.Message)
}
