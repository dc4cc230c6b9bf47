package kube

import "github.com/podcause/podcause/internal/evidence"

// LogLines is empty for a log that was not read, so silence proves nothing unless the log is Present.
func LogLines(log evidence.Fact[evidence.Log]) []evidence.LogLine {
	return log.Or(evidence.Log{}).Lines
}

// LogText is LogLines without the times.
func LogText(log evidence.Fact[evidence.Log]) []string {
	lines := make([]string, len(LogLines(log)))
	for i, line := range LogLines(log) {
		lines[i] = line.Text
	}
	return lines
}
