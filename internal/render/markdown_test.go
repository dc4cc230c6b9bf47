package render

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"pgregory.net/rapid"

	"github.com/podcause/podcause/report"
)

// parsed is a Markdown document as a forge sees it.
type parsed struct {
	// shape lists every element but text and inline code, in order.
	shape []string
	// prose is the text in which a forge looks for mentions, and all adds the inline code.
	prose, all string
	blocks     []string
}

func parse(document string) (p parsed) {
	source := []byte(document)
	root := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := node.(type) {
		case *ast.CodeSpan:
		case *ast.Text:
			value := n.Value(source)
			if entering && n.Parent().Kind() != ast.KindCodeSpan {
				value = util.ResolveEntityNames(util.UnescapePunctuations(value))
				p.prose += string(value)
			}
			if entering {
				p.all += string(value)
			}
		default:
			p.shape, p.prose = append(p.shape, n.Kind().String()), p.prose+" "
			if entering && n.Kind() == ast.KindFencedCodeBlock {
				p.blocks = append(p.blocks, string(n.Lines().Value(source)))
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

var linkedByForge = regexp.MustCompile(`[@#$]|://|www\.|GH-1|deadbeef|:smile:`)

func TestMarkdownKeepsClusterTextAsText(t *testing.T) {
	benign := parse(written(t, Markdown, everywhere("word"), Options{}))
	checkSeeded(t, func(t *rapid.T) {
		said := hostileText.Draw(t, "text")
		document := written(t, Markdown, everywhere(said), Options{})
		got := parse(document)
		if diff := cmp.Diff(benign.shape, withoutNotes(got, said, t)); diff != "" {
			t.Fatalf("the document's shape changed:\n%s\n%s", diff, document)
		}
		if found := linkedByForge.FindString(got.prose); found != "" {
			t.Fatalf("%q is outside code in:\n%s", found, document)
		}
		if !slices.Contains(got.blocks, "echo "+Plain(said)+"\n") {
			t.Fatalf("the command is not whole in %q", got.blocks)
		}
		if !strings.Contains(got.all, Plain(said)) {
			t.Fatalf("the evidence is not whole in:\n%s", document)
		}
		requireNoControls(t, document)
	})
}

// withoutNotes is the shape of a document, less the notes on commands that cannot be pasted.
func withoutNotes(p parsed, said string, t *rapid.T) []string {
	if pastable(said) {
		return p.shape
	}
	const block, note = "FencedCodeBlock FencedCodeBlock", " Paragraph Paragraph"
	if !strings.Contains(p.all, "contains control characters") {
		t.Fatal("a command was changed without a word")
	}
	// The first block is the log, and the two others are commands.
	before, after, _ := strings.Cut(strings.Join(p.shape, " "), block)
	return strings.Fields(before + block + strings.ReplaceAll(after, block+note, block))
}

func TestProseKeepsEveryWord(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		said := hostileText.Draw(t, "text")
		if got := parse(prose(said)); !slices.Equal(strings.Fields(got.all), strings.Fields(Plain(said))) {
			t.Fatalf("%q reads as %q", prose(said), got.all)
		}
	})
}

func TestMarkdownTellsEverything(t *testing.T) {
	got := parse(written(t, Markdown, everywhere("word"), Options{}))
	for _, want := range []string{"Incomplete.", "Force: Not safe. word", "next problem: finalizer-orphaned", "Run on word:", "Warning: word", "Could not check", "To check the rest"} {
		if !strings.Contains(got.all, want) {
			t.Errorf("%q is missing from %q", want, got.all)
		}
	}
	if want := "    before\n  > word\n"; got.blocks[0] != want {
		t.Errorf("the log is %q, want %q", got.blocks[0], want)
	}
}

func TestMarkdownFitsATicket(t *testing.T) {
	wordy := everywhere(strings.Repeat("@ ", 5000))
	wordy.Incidents = slices.Repeat(wordy.Incidents, mostIncidents)
	for name, r := range map[string]*report.Report{"many incidents": crowd(5000, 1), "many pods": crowd(1, 20000), "long texts": wordy} {
		document := written(t, Markdown, r, Options{})
		shown := strings.Count(document, "\n### ✗")
		if len(document) > ticketSize || shown == 0 {
			t.Errorf("%s: %d incidents in %d bytes", name, shown, len(document))
		}
		if rest := len(r.Incidents) - shown; rest > 0 && !strings.Contains(parse(document).all, omittedHeading(rest)) {
			t.Errorf("%s: the other %d incidents are not counted", name, rest)
		}
	}
	var all bytes.Buffer
	if err := Markdown(&all, crowd(1000, 1), Options{All: true}); err != nil || strings.Count(all.String(), "\n### ✗") != 1000 {
		t.Errorf("All leaves incidents out: %v", err)
	}
}
