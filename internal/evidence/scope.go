package evidence

// Scope is what the user asked about, and what may be done to find out.
type Scope struct {
	// Namespace holds the named targets, or is the one to scan. With
	// AllNamespaces it is where the scan falls back to if the user may not list
	// pods across the cluster.
	Namespace     string   `json:"namespace,omitempty"`
	AllNamespaces bool     `json:"allNamespaces,omitempty"`
	Labels        string   `json:"labels,omitempty"`
	Targets       []Target `json:"targets,omitempty"`
	Connection
	// DeepAdmission allows TryWrite and MayPatchPods.
	DeepAdmission bool `json:"deepAdmission,omitempty"`
	// DeepNode allows CaptureNode.
	DeepNode bool `json:"deepNode,omitempty"`
	// Files is set when the evidence comes from files other than a snapshot.
	Files *Files `json:"files,omitempty"`
}

// Target is an object named on the command line.
type Target struct {
	Type
	Name string `json:"name"`
}
