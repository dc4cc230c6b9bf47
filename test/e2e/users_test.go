//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

type object = map[string]any

// authority is the lab's certificate authority.
type authority struct {
	tls.Certificate
	pem []byte
}

func loadAuthority(dir string) (*authority, error) {
	cert, err1 := os.ReadFile(filepath.Join(dir, "ca.crt"))
	key, err2 := os.ReadFile(filepath.Join(dir, "ca.key"))
	pair, err3 := tls.X509KeyPair(cert, key)
	return &authority{pair, cert}, errors.Join(err1, err2, err3)
}

func (a *authority) issue(template *x509.Certificate) (cert, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore = time.Now().AddDate(0, 0, -1)
	cert, err1 := x509.CreateCertificate(rand.Reader, template, a.Leaf, private.Public(), a.PrivateKey)
	key, err2 := x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), errors.Join(err1, err2)
}

// certificate identifies a user. The audit log records the group lab-users.
func certificate(t *testing.T, name string, life time.Duration, groups ...string) (cert, key []byte) {
	t.Helper()
	cert, key, err := lab.authority.issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: name, Organization: append(groups, "lab-users")},
		NotAfter: time.Now().Add(life),
	})
	must(t, err)
	return cert, key
}

func clientCertificate(cert, key []byte) object {
	return object{"client-certificate-data": cert, "client-key-data": key}
}

// login writes a kubeconfig for the lab with these credentials.
func login(t *testing.T, namespace string, credentials object) user {
	t.Helper()
	server, err := lab.kubectl(t.Context(), "", "config", "view", "-o", "jsonpath={.clusters[0].cluster.server}")
	must(t, err)
	config, err := json.Marshal(object{
		"apiVersion": "v1", "kind": "Config", "current-context": "lab",
		"clusters": []object{{"name": "lab", "cluster": object{"server": server, "certificate-authority-data": lab.authority.pem}}},
		"users":    []object{{"name": "lab", "user": credentials}},
		"contexts": []object{{"name": "lab", "context": object{"cluster": "lab", "user": "lab", "namespace": namespace}}},
	})
	must(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, config, 0o600))
	return user{t, path}
}

func admin(t *testing.T) user { return user{t, lab.kubeconfig} }

// offline has no cluster to talk to.
func offline(t *testing.T) user { return user{t, os.DevNull} }

// viewer holds the built-in role "view" in one namespace, and nothing else.
func viewer(t *testing.T, namespace string) user {
	t.Helper()
	name := "viewer-of-" + namespace
	s := envIn(t, namespace)
	s.applyText(s.kubectl("create", "rolebinding", name, "--clusterrole=view", "--user="+name, "--dry-run=client", "-o=yaml"))
	s.await("yes", "auth", "can-i", "list", "pods", "--as", name)
	must(t, s.err)
	return login(t, namespace, clientCertificate(certificate(t, name, time.Hour)))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
