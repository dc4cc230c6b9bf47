// Package recording stores a snapshot of the lab as text that can be read in a diff.
//
//	podcause recording 1
//	now: "2026-12-31T13:00:18Z"
//	...
//	--- {"verb":"log","namespace":"crash","name":"c02",...}
//	log: {}
//	state: present
//	| 2026-12-31T12:58:17.1Z sh: API_TOKEN: is required
//
// The first line gives the version of this format. The snapshot's header follows as YAML.
// Each answer starts with "---" and its query, and has its fields as YAML. A log or a node
// capture comes last, with one line of text on each line. Such a line starts with "|", or
// with "!" if it has to be written as a quoted Go string.
package recording

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
)

// Ext ends the name of every recording.
const Ext = ".txt"

const firstLine = "podcause recording 1\n"

type (
	fields  = map[string]json.RawMessage
	logLine struct {
		At   string `json:"at,omitempty"`
		Text string `json:"text"`
	}
)

// Load reads the recording at path.
func Load(path string) (*evidence.Snapshot, error) {
	data, err := JSON(path)
	if err != nil {
		return nil, err
	}
	return evidence.Load(bytes.NewReader(data))
}

// JSON returns the recording at path as a snapshot file, which `podcause -f` reads.
func JSON(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err := decode(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// Encode returns the text of a recording. The same snapshot always gives the same bytes.
func Encode(s *evidence.Snapshot) ([]byte, error) {
	var saved bytes.Buffer
	if err := s.Save(&saved); err != nil {
		return nil, err
	}
	var c codec
	var header fields
	var answers []fields
	c.unmarshal(saved.Bytes(), &header)
	c.take(header, "answers", &answers)
	out := bytes.NewBufferString(firstLine + c.toYAML(header))
	for _, answer := range answers {
		var query json.RawMessage
		c.take(answer, "query", &query)
		lines := c.takeText(answer)
		fmt.Fprintf(out, "--- %s\n%s", query, c.toYAML(answer))
		for _, line := range lines {
			if strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }) || strings.TrimSpace(line) != line {
				fmt.Fprintf(out, "! %q\n", line)
			} else {
				fmt.Fprintln(out, strings.TrimSpace("| "+line))
			}
		}
	}
	return out.Bytes(), c.err
}

func decode(text string) ([]byte, error) {
	// Git on Windows may have changed the line ends. A carriage return in the data is always escaped.
	text, ok := strings.CutPrefix(strings.ReplaceAll(text, "\r\n", "\n"), firstLine)
	if !ok {
		return nil, fmt.Errorf("the first line must be %q", strings.TrimSpace(firstLine))
	}
	var c codec
	sections := strings.Split(text, "\n--- ")
	answers := []fields{}
	for _, section := range sections[1:] {
		query, body, _ := strings.Cut(strings.TrimSuffix(section, "\n")+"\n", "\n")
		var document strings.Builder
		var lines []string
		for line := range strings.Lines(body) {
			switch rest := strings.TrimSpace(line[1:]); line[0] {
			case '|':
				lines = append(lines, rest)
			case '!':
				unquoted, err := strconv.Unquote(rest)
				c.note(err)
				lines = append(lines, unquoted)
			default:
				document.WriteString(line)
			}
		}
		answer := c.fromYAML(document.String())
		answer["query"] = json.RawMessage(query)
		if c.putText(answer, lines); c.err != nil {
			return nil, fmt.Errorf("the answer to %s: %w", query, c.err)
		}
		answers = append(answers, answer)
	}
	header := c.fromYAML(sections[0])
	header["answers"] = c.marshal(answers)
	return c.marshal(header), c.err
}

// takeText removes an answer's log lines or capture, and returns them. A log line starts with its time, or with "-".
func (c *codec) takeText(answer fields) (lines []string) {
	if answer["capture"] != nil {
		var capture string
		c.take(answer, "capture", &capture)
		return strings.Split(capture, "\n")
	}
	if answer["log"] == nil {
		return nil
	}
	var log fields
	var logged []logLine
	c.take(answer, "log", &log)
	if c.unmarshal(log["lines"], &logged); len(logged) > 0 {
		delete(log, "lines")
	}
	answer["log"] = c.marshal(log)
	for _, line := range logged {
		if line.At == "" {
			line.At = "-"
		}
		lines = append(lines, line.At+" "+line.Text)
	}
	return lines
}

// putText undoes takeText.
func (c *codec) putText(answer fields, lines []string) {
	switch {
	case lines == nil:
	case answer["log"] == nil:
		answer["capture"] = c.marshal(strings.Join(lines, "\n"))
	default:
		logged := make([]logLine, len(lines))
		for i, line := range lines {
			logged[i].At, logged[i].Text, _ = strings.Cut(line, " ")
			logged[i].At = strings.TrimPrefix(logged[i].At, "-")
		}
		log := fields{}
		c.take(answer, "log", &log)
		log["lines"] = c.marshal(logged)
		answer["log"] = c.marshal(log)
	}
}

// codec converts between JSON and YAML, and keeps the first error.
type codec struct{ err error }

func (c *codec) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *codec) unmarshal(data []byte, into any) { c.note(json.Unmarshal(data, into)) }

func (c *codec) marshal(value any) []byte {
	data, err := json.Marshal(value)
	c.note(err)
	return data
}

// take decodes a field and removes it.
func (c *codec) take(from fields, name string, into any) {
	c.unmarshal(from[name], into)
	delete(from, name)
}

func (c *codec) toYAML(f fields) string {
	text, err := yaml.Marshal(f)
	c.note(err)
	return string(text)
}

func (c *codec) fromYAML(text string) fields {
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	c.note(err)
	var f fields
	if c.unmarshal(data, &f); f == nil {
		return fields{}
	}
	return f
}
