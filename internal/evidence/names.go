package evidence

// ShortNames has the types that TYPE/NAME can name without an API server's help, and kubectl's short names for them.
var ShortNames = map[Type][]string{
	Pods.Type:                   {"po"},
	Nodes.Type:                  {"no"},
	Namespaces.Type:             {"ns"},
	Services.Type:               {"svc"},
	ConfigMaps.Type:             {"cm"},
	Secrets.Type:                nil,
	Claims.Type:                 {"pvc"},
	Volumes.Type:                {"pv"},
	ReplicationControllers.Type: {"rc"},
	Deployments.Type:            {"deploy"},
	ReplicaSets.Type:            {"rs"},
	StatefulSets.Type:           {"sts"},
	DaemonSets.Type:             {"ds"},
	Jobs.Type:                   nil,
	CronJobs.Type:               {"cj"},
	Budgets.Type:                {"pdb"},
	NetworkPolicies.Type:        {"netpol"},
	StorageClasses.Type:         {"sc"},
}
