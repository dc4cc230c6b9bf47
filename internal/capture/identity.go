package capture

import "strings"

// PodUIDs is the set of pods that the capture shows.
func (c *Capture) PodUIDs() map[string]bool {
	uids := map[string]bool{}
	for uid := range c.Pods {
		uids[uid] = true
	}
	for _, p := range c.Processes {
		uids[p.PodUID] = true
	}
	delete(uids, "")
	return uids
}

// NamedLike compares the host's name with a node's, either of which may lack the domain.
func (c *Capture) NamedLike(node string) bool {
	hostname := strings.ToLower(c.Hostname)
	return hostname != "" && (strings.HasPrefix(node+".", hostname+".") || strings.HasPrefix(hostname, node+"."))
}
