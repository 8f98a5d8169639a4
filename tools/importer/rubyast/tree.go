// Package rubyast parses Ruby and ERB into a tree, with the parser of an installed Ruby.
// Nothing that it is given is run.
package rubyast

import (
	"iter"
	"strings"

	"simmer/internal/diag"
)

// A Kind is a sort of Node.
type Kind string

// The kinds, with the fields that each uses.
const (
	Nil           Kind = "nil"
	True          Kind = "true"
	False         Kind = "false"
	Self          Kind = "self"
	String        Kind = "string"        // Text
	Symbol        Kind = "symbol"        // Text
	Integer       Kind = "integer"       // Text, in decimal
	Float         Kind = "float"         // Text
	Interpolation Kind = "interpolation" // Args
	Command       Kind = "command"       // Args, as for Interpolation
	Regexp        Kind = "regexp"        // Args, as for Interpolation; Text holds the flags
	Array         Kind = "array"         // Args
	Hash          Kind = "hash"          // Args, each a Pair or a Splat; Braces
	Pair          Kind = "pair"          // Args
	Splat         Kind = "splat"         // Args; or as a parameter, Name
	Range         Kind = "range"         // Args; Name is ".." or "..."
	Local         Kind = "local"         // Name
	Field         Kind = "field"         // Name, without its @
	Global        Kind = "global"        // Name, with its $
	Constant      Kind = "constant"      // Name, such as "Chef::Log"
	Targets       Kind = "targets"       // Args: the left side of a, b = ...
	Assign        Kind = "assign"        // Receiver = Args[0]
	Update        Kind = "update"        // Receiver Name= Args[0]
	Call          Kind = "call"          // Receiver, Name, Args, Block, Safe
	Block         Kind = "block"         // Params, Body; or as a parameter, Name
	And           Kind = "and"           // Args
	Or            Kind = "or"            // Args
	If            Kind = "if"            // Receiver is the condition; Body, Else
	While         Kind = "while"         // Receiver is the condition; Body
	Case          Kind = "case"          // Receiver, Args, Else
	When          Kind = "when"          // Args, Body
	Begin         Kind = "begin"         // Body
	Rescue        Kind = "rescue"        // Body; the first handler is Else, for the classes in Name
	Return        Kind = "return"        // Args
	Next          Kind = "next"          // Args
	Break         Kind = "break"         // Args
	Defined       Kind = "defined"       // Args
	Yield         Kind = "yield"         // Args
	Super         Kind = "super"
	Def           Kind = "def"       // Receiver, Name, Params, Body
	Optional      Kind = "optional"  // a parameter: Name, and its default in Args
	Keyword       Kind = "keyword"   // a parameter: Name, and any default in Args
	Keywords      Kind = "keywords"  // the parameter **Name
	Module        Kind = "module"    // Name, Body
	Class         Kind = "class"     // Name, any superclass in Args, Body
	Singleton     Kind = "singleton" // class << Receiver; Body
	Other         Kind = "other"     // Ruby that has no kind here
)

// A Node is one expression. Lines count from 1, and columns count bytes from 0.
type Node struct {
	Kind     Kind
	Name     string
	Text     string
	Receiver *Node
	Args     []*Node
	Block    *Node
	Params   []*Node
	Body     []*Node
	Else     []*Node
	Safe     bool // the call is written with &.
	Braces   bool

	Line, Column, EndLine, EndColumn int
}

// Is reports whether n, which may be nil, is of one of the kinds.
func (n *Node) Is(kinds ...Kind) bool {
	for _, kind := range kinds {
		if n != nil && n.Kind == kind {
			return true
		}
	}
	return false
}

// Word returns the text of a string or symbol without interpolation, or else "".
func (n *Node) Word() string {
	if n.Is(String, Symbol) {
		return n.Text
	}
	return ""
}

// Calls reports whether n calls the named method without a receiver.
func (n *Node) Calls(name string) bool { return n.Is(Call) && n.Receiver == nil && n.Name == name }

// Walk yields the nodes and all that they hold, each before its parts.
func Walk(nodes ...*Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(yield, nodes...) }
}

func walk(yield func(*Node) bool, nodes ...*Node) bool {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if !yield(n) {
			return false
		}
		for _, parts := range [][]*Node{{n.Receiver}, n.Args, n.Params, {n.Block}, n.Body, n.Else} {
			if !walk(yield, parts...) {
				return false
			}
		}
	}
	return true
}

// A Remark is a comment, or a syntax error.
type Remark struct {
	Line int
	Text string
}

// A File is one parsed source.
type File struct {
	Body     []*Node
	Comments []Remark
	Fault    *Remark // if it is set, there is no Body
	// Refusal is set, with no position, in place of all else if the source has met a limit.
	Refusal *diag.Diagnostic `json:"-"`

	lines []string
}

// Line returns one line of the source, or "" if there is no such line.
func (f *File) Line(number int) string {
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return f.lines[number-1]
}

// Source returns the Ruby that n was parsed from.
func (f *File) Source(n *Node) string {
	if n.Line < 1 || n.EndLine < n.Line || n.EndLine > len(f.lines) {
		return n.Name
	}
	text := strings.Join(f.lines[n.Line-1:n.EndLine], "\n")
	end := len(text) - max(len(f.Line(n.EndLine))-n.EndColumn, 0)
	return text[min(n.Column, end):end]
}
