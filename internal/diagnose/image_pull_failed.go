package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/report"
)

// pullFailures are tried in order, since one message can hold the words of several.
var pullFailures = []struct {
	pattern  *regexp.Regexp
	why, fix string
	// login marks a failure that a pull Secret may cure.
	login bool
}{
	{regexp.MustCompile(`invalid reference format|couldn't parse image|failed to apply default image tag|short-name`), "its name is not valid", "Correct the image name.", false},
	{regexp.MustCompile(`pull policy of never`), "it is not on the node, and the policy is Never", "Load the image on the node, or change imagePullPolicy.", false},
	{regexp.MustCompile(`toomanyrequests|too many requests|rate limit|qps exceeded`), "a rate limit was hit", "Pull with an account or through a mirror, or wait.", false},
	{regexp.MustCompile(`no match for platform|no matching manifest|no image found in (manifest list|image index)`), "it has no build for the node's platform", "Publish it for that platform, or pin the pod to nodes that fit.", false},
	{regexp.MustCompile(`x509|tls: |server gave http response`), "TLS to the registry fails", "Make the nodes trust the registry's certificate, or correct it.", false},
	{regexp.MustCompile(`no such host|server misbehaving|name resolution|lookup \S+( on \S+)?: `), "the registry's name fails in DNS", "Correct the registry's name, or the node's DNS.", false},
	{regexp.MustCompile(`no space left`), "the node's disk is full", "Free disk space on the node.", false},
	{regexp.MustCompile(`connection refused`), "the registry refuses connections", "Start the registry, or correct its address.", false},
	{regexp.MustCompile(`i/o timeout|no route to host|network is unreachable|connection reset|deadline exceeded|timeout exceeded|bad gateway|service unavailable`), "the connection to the registry fails", "Restore the node's way to the registry: route, firewall or proxy.", false},
	{regexp.MustCompile(`repository does not exist or may require`), "the repository is private or does not exist", "Check the name. If it is private, add an imagePullSecret.", true},
	{regexp.MustCompile(`unauthorized|forbidden|authentication required|denied|no basic auth|failed to authorize|authorization failed`), "the registry refuses its credentials", "Give the pod an imagePullSecret that is valid for this registry.", true},
	{regexp.MustCompile(`unexpected commit (digest|size)|digest (mismatch|did not match)|verification failed|failed to extract layer|failed to register layer|invalid (tar header|checksum)|wrong diff id|unexpected eof`), "a layer is corrupt", "Push the image again, or remove the node's copy.", false},
	{regexp.MustCompile(`name unknown|repository (name )?not (found|known)`), "the repository does not exist", "Correct the image name.", false},
	{regexp.MustCompile(`not ?found|manifest unknown`), "no such tag or name", "Correct the tag, or push the image.", false},
}

var imagePullFailed = &Cause{
	ID: "image-pull-failed",
	Doc: Doc{
		Title: "The image cannot be pulled",
		Meaning: `The container has never started. The reason is the name, the tag, credentials, a rate limit,
			TLS, DNS, the connection, the platform or a corrupt layer.`,
		Confirm: `The container waits with a pull error. The reason is read from its status, or else from its Events.`,
		Fix:     `It depends on the reason, which the report gives. The kubelet retries by itself, at most five minutes apart.`,
	},
	On: unstartable,
	Check: func(p *Pass) {
		reason, message := p.container.Waiting()
		if !slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"}, reason) {
			return
		}
		image := p.container.Image
		f := Finding{Confidence: report.Confirmed, FromStatus: true, Summary: "cannot pull " + image}
		proof := p.here("status", "%s", strings.TrimSuffix(reason+": "+message, ": "))
		i := classifyPull(message, image)
		if i < 0 {
			if e := p.containerEvent(p.container.Name, "Failed", "Failed to pull image"); e != nil {
				i, proof = classifyPull(e.Message, image), p.quoteEvent(e)
			}
		}
		f.prove(proof)
		if image == "" {
			f.Summary = "cannot pull its image"
		}
		if i < 0 && (image == "" || p.pod.Spec.NodeName == "") {
			f.advise(p.kubectl("Its Events say why:", p.pod.Namespace, "describe", "pod", p.pod.Name))
			p.Report(f)
			return
		}
		if i < 0 {
			f.advise(onNode("Pull it by hand to see why.", p.pod.Spec.NodeName, shellescape.QuoteCommand([]string{"crictl", "pull", image})))
			p.Report(f)
			return
		}
		f.Summary += ": " + pullFailures[i].why
		f.advise(step("%s", pullFailures[i].fix))
		if pullFailures[i].login {
			p.checkPullSecrets(&f)
		}
		p.Report(f)
	},
}

func classifyPull(message, image string) int {
	// The image's own name may hold any word.
	message = strings.ToLower(strings.ReplaceAll(message, image, ""))
	for i, failure := range pullFailures {
		if failure.pattern.MatchString(message) {
			return i
		}
	}
	return -1
}

func (p *Pass) checkPullSecrets(f *Finding) {
	if len(p.pod.Spec.ImagePullSecrets) == 0 {
		f.prove(p.here("spec", "the pod has no imagePullSecrets"))
	}
	for _, ref := range p.pod.Spec.ImagePullSecrets {
		if evidence.Secrets.Get(p.Reader, p.pod.Namespace, ref.Name).Absent() {
			f.prove(p.here("spec", "its imagePullSecret %s does not exist", ref.Name))
		}
	}
}
