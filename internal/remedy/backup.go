package remedy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/atomicfile"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// recordVersion rises only when an older reader would misread a record.
const recordVersion = 1

// Who made a release, as far as the client knows without asking the server.
type Who struct {
	LocalUser      string `json:"localUser,omitempty"`
	KubeconfigUser string `json:"kubeconfigUser,omitempty"`
	// As is the user who was impersonated.
	As      string `json:"as,omitempty"`
	Context string `json:"context,omitempty"`
}

// record is the "release" field that turns a snapshot file into a backup.
type record struct {
	Version     int             `json:"version"`
	At          time.Time       `json:"at"`
	Who         Who             `json:"who"`
	Action      report.Action   `json:"action"`
	Finalizer   string          `json:"finalizer,omitempty"`
	Confirmed   []string        `json:"confirmed"`
	Checks      []report.Check  `json:"checks"`
	Pod         json.RawMessage `json:"pod"`
	EarlierLogs []savedLog      `json:"earlierLogs,omitempty"`
}

// DefaultDir is where backups go when no directory is named.
func DefaultDir() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	var err error
	switch {
	// The specification says to ignore a relative path.
	case filepath.IsAbs(state):
	case runtime.GOOS == "darwin":
		state, err = os.UserConfigDir()
	case runtime.GOOS == "windows":
		state, err = os.UserCacheDir()
	default:
		state, err = os.UserHomeDir()
		state = filepath.Join(state, ".local", "state")
	}
	return filepath.Join(state, "podcause"), err
}

func (r *Review) encodeBackup(pod json.RawMessage, who Who, at time.Time) ([]byte, error) {
	release, err := json.MarshalIndent(record{
		Version: recordVersion, At: at, Who: who, Action: r.Result.Action, Finalizer: r.Result.Finalizer,
		Confirmed: r.Result.Confirmed, Checks: r.Result.Checks, Pod: pod, EarlierLogs: r.earlierLogs,
	}, "", "  ")
	var snapshot bytes.Buffer
	if err = cmp.Or(err, r.snapshot.Save(&snapshot)); err != nil {
		return nil, err
	}
	// A snapshot is one JSON object, and its readers pass over unknown fields.
	fields := bytes.TrimSuffix(bytes.TrimSpace(snapshot.Bytes()), []byte("}"))
	return fmt.Appendf(fields, ",\n\"release\": %s}\n", release), nil
}

// backupPattern is for os.CreateTemp. A pod's name alone may fill a file name.
func backupPattern(pod report.Ref, at time.Time) string {
	return fmt.Sprintf("%s_%s_%.100s_*.json", at.Format("20060102T150405Z"), pod.Namespace, pod.Name)
}

// store puts data on disk in a new file of mode 0600, or leaves nothing behind.
func store(dir, pattern string, data []byte) (path string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	made := missingFolders(dir)
	defer func() {
		if err != nil {
			for _, name := range made {
				os.Remove(name)
			}
		}
	}()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if path, err = atomicfile.Create(dir, pattern, atomicfile.Bytes(data)); err != nil {
		return "", err
	}
	// This makes the file's name last too, on the systems that can sync a directory.
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return path, nil
}

// missingFolders lists dir and those above it that do not exist, deepest first.
func missingFolders(dir string) (missing []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// backupContents is what a backup holds, and what could not be had.
type backupContents struct{ saved, lost []string }

func (s *backupContents) note(what string, state evidence.State, why string) {
	switch state {
	case evidence.Present:
		s.saved = append(s.saved, what)
	case evidence.Absent:
		s.lost = append(s.lost, what+" (no longer kept)")
	default:
		s.lost = append(s.lost, fmt.Sprintf("%s (%s)", what, why))
	}
}

// listBackupContents reads the pod's Events and logs, which also asks for those that are missing.
func listBackupContents(r *evidence.Reader, pod *corev1.Pod, earlier []savedLog) backupContents {
	s := backupContents{saved: []string{"the full pod object"}}
	events := r.Events(evidence.Pods.Type, pod.Namespace, pod.Name, pod.UID)
	s.note("its Events", events.State, events.Why)
	if pod.Spec.NodeName == "" {
		return s
	}
	if nodeIsLost(r, pod.Spec.NodeName) {
		s.note("its logs", evidence.Unknown, "the node is unreachable")
		return s
	}
	noteLog := func(what, container string, previous bool) {
		log := r.Log(pod, container, previous)
		if slices.ContainsFunc(earlier, func(l savedLog) bool {
			return l.Query.UID == pod.UID && l.Query.Container == container && l.Query.Previous == previous
		}) {
			log.State = evidence.Present
		}
		s.note(what+container, log.State, log.Why)
	}
	for _, c := range podstate.Containers(pod) {
		if c.Status.State.Running != nil || c.LastRun() != nil {
			noteLog("the log of ", c.Name, false)
		}
		if c.Status.LastTerminationState.Terminated != nil {
			noteLog("the previous log of ", c.Name, true)
		}
	}
	return s
}

func nodeIsLost(r *evidence.Reader, name string) bool {
	node := evidence.Nodes.Get(r, "", name)
	return node.Absent() || podstate.NodeReady(node.Or(nil)).Status == corev1.ConditionUnknown
}

// backupCheck passes whatever was lost: only a failure to store the rest stops a release.
func (r *Review) backupCheck() report.Check {
	pod := r.decision.Pod
	s := listBackupContents(evidence.NewReader(r.snapshot), pod, r.earlierLogs)
	// The only other logs that the rules read for a deleted pod are its controllers'.
	others := 0
	for _, q := range r.snapshot.Queries() {
		if q.Verb == evidence.ReadLog && q.UID != pod.UID {
			a, _ := r.snapshot.Lookup(q)
			s.note(fmt.Sprintf("the log of %s/%s", q.Namespace, q.Name), a.State, a.Why)
			others++
		}
	}
	if others == 0 && r.Result.Action == report.RemoveFinalizer {
		s.note("the log of the finalizer's controller", evidence.Unknown, "no running pod of that controller was found")
	}
	check := report.Check{Name: "backup", Result: report.CheckPassed, Evidence: []string{"saved before any change: " + strings.Join(s.saved, ", ")}}
	if len(s.lost) > 0 {
		check.Evidence = append(check.Evidence, "could not be saved: "+strings.Join(s.lost, ", "))
	}
	return check
}

// savedLog is a masked log from a snapshot.
type savedLog struct {
	Query evidence.Query `json:"query"`
	Log   *evidence.Log  `json:"log"`
}

// logsLostSince finds the logs that the kubelet removed while a prompt was open.
func logsLostSince(before, now *evidence.Snapshot) (lost []savedLog) {
	for _, q := range before.Queries() {
		then, _ := before.Lookup(q)
		if current, _ := now.Lookup(q); q.Verb == evidence.ReadLog && then.State == evidence.Present && current.State != evidence.Present {
			lost = append(lost, savedLog{q, then.Log})
		}
	}
	return lost
}
