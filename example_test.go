package podcause_test

import (
	"context"
	"fmt"
	"log"

	"github.com/podcause/podcause"
)

// The file holds the output of `kubectl get pod api-0 -o yaml`. For a cluster, set Config in place of Files.
func ExampleDiagnose() {
	found, err := podcause.Diagnose(context.Background(), podcause.Options{Files: []string{"testdata/pod.yaml"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Status())
	for _, incident := range found.Incidents {
		pod := incident.Affected[0]
		fmt.Printf("%s/%s: %s\n", pod.Namespace, pod.Name, incident.Cause)
	}
	// Output:
	// problems
	// shop/api-0: oom-killed
}
