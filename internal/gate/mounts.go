package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// noMounts is the invariant that no volume of the pod is mounted, or mapped as a raw block
// device. The kubelet turns the phase terminal before it unmounts, and tells the API nothing of it.
var noMounts = invariant{
	proofs: []proof{
		fenced, noMountInCapture,
		afterGrace(nothingToUnmount), afterGrace(loggedUnmounts), afterGrace(closedStatus), afterGrace(finalDelete), afterGrace(quietLogOfLocalVolumes),
	},
	objections: func(s *nodeState) []report.Check {
		c := s.capture.Or(&capture.Capture{})
		return slices.Concat(s.mountInCapture(c), s.copyInCapture(c), s.loggedFailures(removeBlocker, kubeletlog.Unmount))
	},
	unproven: func(s *nodeState) string {
		if podstate.Grace(s.pod) > 0 {
			return "the kubelet has not sent its final delete request, so the pod's volumes may still be mounted"
		}
		var names []string
		for _, v := range s.mounted() {
			names = append(names, "volume "+v.Name)
		}
		return "nothing shows that the kubelet has unmounted " + phrase.List(names)
	},
}

// afterGrace holds a proof back while the grace period is above zero. A live kubelet
// that had finished would have ended it, so only a look at the node can say more.
func afterGrace(p proof) proof {
	shows := p.shows
	p.shows = func(s *nodeState) (string, bool) {
		if !s.alive || podstate.Grace(s.pod) > 0 {
			return "", false
		}
		return shows(s)
	}
	return p
}

var noMountInCapture = proof{
	name: "capture", source: "Linux's /proc", versions: "any",
	shows: func(s *nodeState) (string, bool) { return s.inCapture("no mount or block device") },
}

var nothingToUnmount = proof{
	name: "no volume", source: "the pod's spec", versions: "any",
	shows: func(s *nodeState) (string, bool) {
		return "the pod has no volume to unmount", len(s.mounted()) == 0
	},
}

var loggedUnmounts = proof{
	name: "logged unmounts", source: "volume/util/operationexecutor/operation_generator.go", versions: supported,
	shows: func(s *nodeState) (string, bool) {
		return "the kubelet logged that it unmounted every volume of the pod", slices.ContainsFunc(s.teardowns, func(t teardown) bool { return t.AllUnmounted })
	},
}

// closedStatus rests on TerminatePod, the last step of SyncTerminatedPod. Nothing
// else gives an end to a container that the runtime never had.
var closedStatus = proof{
	name: "closed status", source: "kubelet/status/status_manager.go", versions: supported,
	shows: func(s *nodeState) (string, bool) {
		closed := s.kubeletReportedEnd() && slices.ContainsFunc(s.statuses(), func(c corev1.ContainerStatus) bool {
			end := c.State.Terminated
			return end != nil && end.Reason == "ContainerStatusUnknown" && c.ContainerID == "" && end.ContainerID == "" &&
				c.RestartCount == 0 && c.LastTerminationState.Terminated == nil
		})
		return "the kubelet marked a container that never started as terminated, which it does only after unmounting the volumes", closed
	},
}

// finalDeleteWithin is how soon after the containers' end the kubelet sends its own delete.
const finalDeleteWithin = 10 * time.Second

// datesDeletes is the first API server whose BeforeDelete dates a second delete to its
// own time. An older one dates the kubelet's and a force delete alike, back to the first.
var datesDeletes = version.MajorMinor(1, 33)

// finalDelete knows the kubelet's delete, which follows the unmounts, by its time.
var finalDelete = proof{
	name: "final delete", source: "k8s.io/apiserver registry/rest/delete.go", versions: "API server 1.33 and later",
	shows: func(s *nodeState) (string, bool) {
		deleted, ended := s.pod.DeletionTimestamp.Time, s.containersEnded()
		if !s.kubeletReportedEnd() || !s.stoppedByDeletion() || deleted.Before(ended) || deleted.Before(s.sandboxEnded()) || deleted.Sub(ended) > finalDeleteWithin {
			return "", false
		}
		// The kubelet sends it last of all, so a teardown that went on shows that someone else did.
		if slices.ContainsFunc(s.teardowns, func(t teardown) bool { return t.ActiveAfter(deleted) }) {
			return "", false
		}
		// A pod that is forced while it runs may end within the same second.
		if deleted.Equal(ended) && !s.stoppingBefore(ended) {
			return "", false
		}
		// The server sets the timestamp, so the kubelet's version does not matter.
		server, err := version.ParseGeneric(s.ServerVersion().Or(""))
		return "the kubelet sends its final delete request after unmounting the volumes, and sent it " + phrase.Duration(deleted.Sub(ended)) + " after the pod ended", err == nil && server.AtLeast(datesDeletes)
	},
}

// quietLogOfLocalVolumes leaves out what another pod could mount too. A retry of
// an unmount can hang without a word, and for those volumes that would cost data.
var quietLogOfLocalVolumes = proof{
	name: quietLog.name, source: quietLog.source, versions: quietLog.versions,
	shows: func(s *nodeState) (string, bool) {
		if slices.ContainsFunc(s.mounted(), func(v corev1.Volume) bool { return !isPodLocal(v) }) {
			return "", false
		}
		return quietLog.shows(s)
	},
}

// isPodLocal reports whether a volume lives and dies with its pod, so that no other pod can mount it.
func isPodLocal(v corev1.Volume) bool {
	return v.Secret != nil || v.ConfigMap != nil || v.Projected != nil || v.DownwardAPI != nil || v.EmptyDir != nil
}

// mounted lists the volumes for which the kubelet makes something on the node. The
// runtime mounts an image and a hostPath, unless the kubelet has to bind a subPath of it.
func (s *nodeState) mounted() []corev1.Volume {
	return slices.DeleteFunc(slices.Clone(s.pod.Spec.Volumes), func(v corev1.Volume) bool {
		return v.Image != nil || v.HostPath != nil && !slices.ContainsFunc(podstate.Containers(s.pod), func(c podstate.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name && m.SubPath+m.SubPathExpr != "" })
		})
	})
}

// mountInCapture goes by the UID alone. A file system is mounted below
// pods/UID, and a raw block device on a file named UID in its plugin's directory.
func (s *nodeState) mountInCapture(c *capture.Capture) []report.Check {
	uid, node := string(s.pod.UID), s.pod.Spec.NodeName
	if i := slices.IndexFunc(c.Mounts, func(m capture.Mount) bool { return strings.Contains(m.Point, uid) }); i >= 0 {
		return objectionf(removeBlocker, "%s is still mounted on %s", c.Mounts[i].Point, node)
	}
	if i := slices.IndexFunc(c.Loops, func(l capture.Loop) bool { return strings.Contains(l.File, uid) }); i >= 0 {
		return objectionf(removeBlocker, "%s on %s is still attached to the pod's block device %s", c.Loops[i].Device, node, c.Loops[i].File)
	}
	return nil
}

// copyInCapture finds a volume that another mount namespace keeps mounted. A container that
// mounts the node's root gets a copy of every mount, which the kubelet's unmount need not reach.
func (s *nodeState) copyInCapture(c *capture.Capture) []report.Check {
	seen := map[string]bool{}
	for _, p := range c.Processes {
		// The capture's own pod is gone before the write.
		if seen[p.MountNamespace] || c.OwnPod != "" && p.PodUID == c.OwnPod {
			continue
		}
		seen[p.MountNamespace] = true
		table := c.OtherMounts[p.MountNamespace]
		if i := slices.IndexFunc(table, s.isSharedStorage); i >= 0 {
			needs := fmt.Sprintf("Unmount the volume in the mount namespace of PID %d, or restart that process.", p.PID)
			return objectionf(needs, "%s is still mounted on %s, in the mount namespace of PID %d (%s)", table[i].Point, s.pod.Spec.NodeName, p.PID, p.Name)
		}
	}
	return nil
}

// isSharedStorage reports whether a mount is of the pod, and keeps a file system in use that
// another pod could mount. A raw block volume's mount is only of a device's name, and holds nothing open.
func (s *nodeState) isSharedStorage(m capture.Mount) bool {
	_, below, ofPod := strings.Cut(m.Point, "/"+string(s.pod.UID)+"/")
	if !ofPod || slices.Contains([]string{"tmpfs", "ramfs", "devtmpfs"}, m.Type) {
		return false
	}
	// A volume is at volumes/PLUGIN/NAME, and a subPath of it below volume-subpaths/NAME.
	parts := strings.Split(below, "/")
	return !slices.ContainsFunc(s.pod.Spec.Volumes, func(v corev1.Volume) bool {
		named := len(parts) > 2 && (parts[0] == "volumes" && parts[2] == v.Name || parts[0] == "volume-subpaths" && parts[1] == v.Name)
		return named && (isPodLocal(v) || v.HostPath != nil)
	})
}
