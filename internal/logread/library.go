package logread

import "strings"

func libraryMissing(m message) Clue {
	_, rest, ok := m.cut("error while loading shared libraries: ", "error loading shared library ", "no module named ", "cannot find module ",
		"cannot find package ", "classnotfoundexception: ", "could not find or load main class ", "noclassdeffounderror: ",
		"cannot load such file -- ", "could not load file or assembly ", "unable to load shared library ", "could not find gem ", "unsatisfiedlinkerror: no ")
	name := firstItem(rest.text)
	switch {
	case m.has("could not initialize class"):
		// The class is there, and its static initialiser threw.
		return Clue{}
	case ok:
		name, _, _ = strings.Cut(name, ",")
	case m.has("cannot open shared object"):
		before, _, _ := m.cut(": cannot open shared object")
		name = lastItem(before.text)
	case m.has("can't locate ") && m.has("@inc"):
		name = m.after("can't locate ")
	case m.has("version `glibc", "version 'glibc") && m.has("not found"):
		name = m.after("version ")
	case m.has(`class "`, "class '") && m.has(`" not found`, "' not found") && m.has("uncaught", "php"):
		name = m.after("class ")
	default:
		return Clue{}
	}
	return Clue{Kind: LibraryMissing, Name: name}
}
