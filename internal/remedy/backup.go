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
	"time"

	"github.com/podcause/podcause/internal/atomicfile"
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

// DefaultDir is where backups go when no folder is named.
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
	// This makes the file's name last too, on the systems that can sync a folder.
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
