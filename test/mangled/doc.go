// Package mangled holds the readers of files to three properties. Hiding, cutting or
// garbling a part of a text that shows a fault never gives an all-clear, never raises a
// confidence, and never confirms another cause.
//
// The mutations leave a trace, as people and programs do: dots in place of lines, a
// line that is missing from its place, an end in mid-text, a mark in a word. One that
// leaves a whole and healthy text, such as a table without its broken row or a cut between
// two pods, is not among them, since no reader can tell it from the real thing.
//
// The texts are the lab's pods as kubectl printed them, rows of tables, and the
// transcripts in testdata. Those are shaped, not recorded, and cite their sources in its README.
package mangled
