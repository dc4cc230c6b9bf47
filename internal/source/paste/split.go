package paste

import (
	"regexp"
	"slices"
	"strings"
)

// passage is a run of lines between commands and fences.
type passage struct {
	// first is the number of the first line.
	first int
	lines []string
	// command printed the lines. It is empty when none is shown.
	command command
	// closed is set when a prompt follows, so that the output is whole.
	closed bool
}

var (
	// fenceMark covers Markdown, Jira and HTML.
	fenceMark  = regexp.MustCompile("^\\s*(?:(?:```+|~~~) ?[\\w+-]{0,20}\\s*$|```+|\\{(?:code(?::[^}]*)?|noformat)\\}|</?pre>(?:</?code>)?|</code></pre>)")
	fenceAfter = regexp.MustCompile("(?:```|\\{code\\}|\\{noformat\\}|(?:</code>)?</pre>)\\s*$")
	inlineCode = regexp.MustCompile("`([^`]+)`[^`]{0,40}$")
)

type splitter struct {
	passages []passage
	current  passage
	fenced   bool
	// announced is a command whose output may be in the next fence.
	announced command
}

// split cuts a text at its fences and commands.
func split(text string) []passage {
	lines := strings.Split(oddSpaces.Replace(text), "\n")
	s := splitter{current: passage{first: 1}}
	// depth is the number of quotation marks on the run of lines that this one is in.
	depth := 0
	for i, line := range lines {
		marks := quoteMarks(line)
		// A lone mark is a prompt, and marks inside a log are the log's own, as npm's are.
		if depth == 0 && i+1 < len(lines) && (s.current.command.verb != "logs" || isCommand(unquote(line, marks))) {
			depth = min(marks, quoteMarks(lines[i+1]))
		}
		depth = min(depth, marks)
		s.add(unquote(line, depth), i+1)
	}
	return append(s.passages, s.current)
}

func isCommand(line string) bool {
	_, ok := parseCommandLine(line, false)
	return ok
}

func (s *splitter) add(line string, number int) {
	if mark := fenceMark.FindString(line); mark != "" {
		// Chat tools let the text start on the line of the fence.
		line = line[len(mark):]
		s.fence(number)
		if isBlank(line) {
			s.current.first++
			return
		}
	}
	if s.fenced && strings.ContainsAny(line, "`}>") {
		if at := fenceAfter.FindStringIndex(line); at != nil {
			line = line[:at[0]]
			defer s.fence(number + 1)
		}
	}
	if c, ok := parseCommandLine(line, s.fenced); ok && (c.prompted || !s.current.command.prompted || s.current.command.verb != "logs") {
		s.current.closed = c.prompted
		s.start(number+1, c)
		s.announced = command{}
		return
	}
	s.current.lines = append(s.current.lines, line)
	if !s.fenced && !isBlank(line) {
		s.announce(line)
	}
}

// announce keeps a command from prose such as "Output of `kubectl logs web`:".
func (s *splitter) announce(line string) {
	if strings.Contains(line, "`") {
		if m := inlineCode.FindStringSubmatch(line); m != nil {
			s.announced, _ = parseCommandLine(m[1], true)
			return
		}
	}
	if !strings.HasSuffix(strings.TrimRight(line, " *"), ":") || len(line) > len("This is what it prints:") {
		s.announced = command{}
	}
}

func (s *splitter) fence(number int) {
	if s.current.command.verb != "" && !slices.ContainsFunc(s.current.lines, func(line string) bool { return !isBlank(line) }) {
		s.announced = s.current.command
	}
	if s.fenced = !s.fenced; s.fenced {
		s.start(number, s.announced)
		s.current.command.prompted, s.announced = false, command{}
	} else {
		s.start(number, command{})
	}
}

func (s *splitter) start(first int, c command) {
	if len(s.current.lines) > 0 || s.current.command.verb != "" {
		s.passages = append(s.passages, s.current)
	}
	s.current = passage{first: first, command: c}
}
