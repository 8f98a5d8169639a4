package load

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/node"
)

// A readKind is how much of an attribute a read has seen.
type readKind uint8

const (
	readValue    readKind = iota
	readKeys              // as a loop over a dict does
	readPresence          // as "in" does
)

// An earlyRead is a read by an attribute file, which a later write may outdate.
type earlyRead struct {
	path  []string
	kind  readKind
	value value.Value
	found bool
	pos   diag.Pos // in the attribute file, even if a library's function made the read
	write int      // how many writes came before it
}

// A statementWrite is a write with the line of the attribute file that led to it.
type statementWrite struct {
	node.Write
	pos     diag.Pos
	extends bool // the value keeps what its level had there, as after append
}

// earlyReads finds the attributes that were built from a value which changed afterwards.
type earlyReads struct {
	star   *interp.Interpreter
	reads  []earlyRead
	writes []statementWrite
}

// caller returns the line at the top level of the attribute file that is running.
func (er *earlyReads) caller() diag.Pos {
	thread := er.star.Machine.Thread
	for depth := range thread.CallStackDepth() {
		frame := thread.CallFrame(depth)
		if frame.Name == "<toplevel>" {
			return diag.At(frame.Pos.Filename(), int(frame.Pos.Line), int(frame.Pos.Col))
		}
	}
	return er.star.Caller()
}

func (er *earlyReads) noteRead(path []string, kind readKind, v value.Value, found bool) {
	er.reads = append(er.reads, earlyRead{path, kind, v, found, er.caller(), len(er.writes)})
}

// noteWrite records that w replaces old.
func (er *earlyReads) noteWrite(w node.Write, old value.Value) {
	if len(er.reads) == 0 {
		return
	}
	kept, items := old.List(), w.Value.List()
	extends := len(kept) > 0 && len(items) >= len(kept) && slices.EqualFunc(kept, items[:len(kept)], value.Value.Equal)
	er.writes = append(er.writes, statementWrite{w, er.caller(), extends})
}

// fileEnded accepts a file's own additions to what it looked through or found
// unset, as in: if "port" not in node["web"]: default["web"]["port"] = 80.
func (er *earlyReads) fileEnded(file string, merged *node.Attributes) {
	for i := range er.reads {
		r := &er.reads[i]
		if r.pos.File != file || !r.value.IsNull() && r.value.Kind() != value.MapKind {
			continue
		}
		if !er.feedsOthers(*r) {
			r.value, r.found = merged.Get(r.path, true)
		}
	}
}

// feedsOthers reports whether a read was put straight into another attribute.
func (er *earlyReads) feedsOthers(r earlyRead) bool {
	if r.write == len(er.writes) {
		return false
	}
	next := er.writes[r.write]
	overlaps := hasPrefix(next.Path, r.path) || hasPrefix(r.path, next.Path)
	return !overlaps && next.pos.File == r.pos.File && next.pos.Line == r.pos.Line
}

// stale returns an error for each read that has left its mark on the attributes, and would now get another answer.
func (er *earlyReads) stale(merged *node.Attributes) (faults diag.List) {
	for _, r := range er.reads {
		final, found := merged.Get(r.path, true)
		if faults.Full() || r.holds(final, found) || er.harmless(r, merged) {
			continue
		}
		d := diag.New(r.pos, "stale attribute read", "%s was %s when this line read it, but ends up %s.",
			eval.Spell("node", r.path), r.show(r.value, r.found), r.show(final, found)).
			WithHint("Use derived(lambda: ...), which is computed after all attribute files.")
		if found {
			d.WithNote(final.Origin, "it gets its final value here")
		}
		faults.Add(d)
	}
	return faults
}

// holds reports whether the read would get the same answer from the final value.
func (r earlyRead) holds(final value.Value, found bool) bool {
	switch r.kind {
	case readPresence:
		return found == r.found
	case readKeys:
		return slices.Equal(slices.Sorted(slices.Values(final.Map().Keys())), slices.Sorted(slices.Values(r.value.Map().Keys())))
	}
	return found == r.found && final.Equal(r.value)
}

func (r earlyRead) show(v value.Value, found bool) string {
	switch {
	case !found:
		return "absent"
	case r.kind == readKeys && v.Map().Len() > 0:
		return "a dict of " + strings.Join(v.Map().Keys(), ", ")
	}
	return v.Brief()
}

// harmless reports whether all that a read could affect is the attribute that it read,
// and attributes that have been overridden in their turn.
func (er *earlyReads) harmless(r earlyRead, merged *node.Attributes) bool {
	flow := traceRead(er.star.Files.Syntax(r.pos.File).Statements(), r.pos.Line)
	if flow.escapes {
		return false
	}
	targets := flow.targets
	made := func(w statementWrite) bool { return w.pos.File == r.pos.File && flow.covers(w.pos.Line) }
	wrote := false
	for _, w := range er.writes[r.write:] {
		if made(w) {
			targets, wrote = append(targets, w.Write), true
		}
	}
	if len(targets) == 0 || flow.computedKeys && !wrote {
		return false
	}
	for _, target := range targets {
		if slices.Equal(target.Path, r.path) || merged.Hidden(target.Level, target.Path) {
			continue
		}
		if !er.replaced(target, r.write, made) {
			return false
		}
	}
	return true
}

// replaced reports whether target has been set afresh, since the given write and since
// the last of those that made picks out.
func (er *earlyReads) replaced(target node.Write, since int, made func(statementWrite) bool) bool {
	for _, w := range slices.Backward(er.writes[since:]) {
		if w.Level != target.Level || !hasPrefix(target.Path, w.Path) {
			continue
		}
		if made(w) {
			return false
		}
		if !w.extends {
			return true
		}
	}
	return false
}
