// Command consumer uses only the public API. TestFromAnotherModule builds it in a module of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"k8s.io/client-go/rest"

	"github.com/podcause/podcause"
	"github.com/podcause/podcause/report"
)

func main() {
	file, server := os.Args[1], os.Args[2]
	show("file", podcause.Options{Files: []string{file}})
	show("reader", podcause.Options{Reader: os.Stdin, Targets: []string{"pod/api-0"}})
	show("cluster", podcause.Options{Config: &rest.Config{Host: server}, Namespace: "shop", Timeout: time.Minute})
}

func show(name string, o podcause.Options) {
	found, err := podcause.Diagnose(context.Background(), o)
	if err != nil {
		log.Fatal(name, ": ", err)
	}
	if found.Status() == report.Problems {
		fmt.Println(name, found.Incidents[0].Affected[0].Name, found.Incidents[0].Cause)
	}
}
