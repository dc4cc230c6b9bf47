package describe

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var mountText = regexp.MustCompile(`^(.+) from (\S+) \((ro|rw)(?:,path="(.*)")?\)$`)

func readMounts(section field) []corev1.VolumeMount {
	var out []corev1.VolumeMount
	for _, item := range section.items() {
		if m := mountText.FindStringSubmatch(item); m != nil {
			out = append(out, corev1.VolumeMount{MountPath: m[1], Name: m[2], ReadOnly: m[3] == "ro", SubPath: m[4]})
		}
	}
	return out
}

func readVolumes(section field) []corev1.Volume {
	var out []corev1.Volume
	for _, f := range section.children() {
		if containerName.MatchString(f.key) && f.value == "" {
			out = append(out, corev1.Volume{Name: f.key, VolumeSource: readVolumeSource(f.children())})
		}
	}
	return out
}

// readVolumeSource gives an empty source for a type that no rule looks into.
func readVolumeSource(fs fields) (v corev1.VolumeSource) {
	readOnly := fs.text("ReadOnly") == "true"
	switch kind, _, _ := strings.Cut(fs.text("Type"), " "); kind {
	case "EmptyDir":
		v.EmptyDir = &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMedium(fs.text("Medium"))}
		if size, ok := quantity(fs.text("SizeLimit")); ok {
			v.EmptyDir.SizeLimit = &size
		}
	case "HostPath":
		v.HostPath = &corev1.HostPathVolumeSource{Path: fs.text("Path"), Type: new(corev1.HostPathType(fs.text("HostPathType")))}
	case "Secret":
		v.Secret = &corev1.SecretVolumeSource{SecretName: fs.text("SecretName"), Optional: optional(fs.text("Optional"))}
	case "ConfigMap":
		v.ConfigMap = &corev1.ConfigMapVolumeSource{Optional: optional(fs.text("Optional"))}
		v.ConfigMap.Name = fs.text("Name")
	case "PersistentVolumeClaim":
		v.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: fs.text("ClaimName"), ReadOnly: readOnly}
	case "NFS":
		v.NFS = &corev1.NFSVolumeSource{Server: fs.text("Server"), Path: fs.text("Path"), ReadOnly: readOnly}
	case "CSI":
		v.CSI = &corev1.CSIVolumeSource{Driver: fs.text("Driver"), ReadOnly: optional(fs.text("ReadOnly")), VolumeAttributes: fs.get("VolumeAttributes").pairs()}
	case "DownwardAPI":
		v.DownwardAPI = &corev1.DownwardAPIVolumeSource{}
	case "EphemeralVolume":
		v.Ephemeral = &corev1.EphemeralVolumeSource{}
	case "Image":
		v.Image = &corev1.ImageVolumeSource{Reference: fs.text("Reference")}
	case "Projected":
		v.Projected = &corev1.ProjectedVolumeSource{Sources: readProjections(fs)}
	}
	return v
}

func readProjections(fs fields) []corev1.VolumeProjection {
	var out []corev1.VolumeProjection
	for i, f := range fs {
		var p corev1.VolumeProjection
		name := corev1.LocalObjectReference{Name: f.value}
		// Older kubectl prints the address of the flag, which says only that it was set.
		flag := optional(fs[i+1 : min(i+2, len(fs))].text("Optional"))
		switch f.key {
		case "TokenExpirationSeconds":
			p.ServiceAccountToken = &corev1.ServiceAccountTokenProjection{ExpirationSeconds: new(int64(Int32(f.value)))}
		case "ConfigMapName":
			p.ConfigMap = &corev1.ConfigMapProjection{LocalObjectReference: name, Optional: flag}
		case "SecretName":
			p.Secret = &corev1.SecretProjection{LocalObjectReference: name, Optional: flag}
		case "DownwardAPI":
			p.DownwardAPI = &corev1.DownwardAPIProjection{}
		default:
			continue
		}
		out = append(out, p)
	}
	return out
}
