// Package puppetast has Puppet's own parser read manifests and EPP templates, and gives their trees.
package puppetast

import (
	"iter"
	"slices"
	"sort"

	"simmer/internal/diag"
)

// A Kind is a sort of Node.
type Kind string

// The kinds, with the fields that each uses.
const (
	Undef         Kind = "undef"
	Default       Kind = "default"
	Bool          Kind = "bool"          // Text
	Int           Kind = "int"           // Text is in decimal, and Name the radix that it was written in
	Float         Kind = "float"         // Text
	String        Kind = "string"        // Text; a bare word too
	Regexp        Kind = "regexp"        // Text
	Type          Kind = "type"          // Name, of a data type or a resource type
	Interpolation Kind = "interpolation" // Args
	List          Kind = "list"          // Args
	Hash          Kind = "hash"          // Args are Pairs
	Pair          Kind = "pair"          // Left => Right

	Variable Kind = "variable" // Name
	Assign   Kind = "assign"   // Left = Right
	Binary   Kind = "binary"   // Left Name Right
	Not      Kind = "not"      // Value
	Minus    Kind = "minus"    // Value
	Unfold   Kind = "unfold"   // Value
	Access   Kind = "access"   // Left[Args]
	Call     Kind = "call"     // Name(Args) Block. A method's receiver is the first of Args, and calling a type is "new"

	If        Kind = "if"        // Value, Body, Else; unless too
	Case      Kind = "case"      // Value; Args are Options
	Selector  Kind = "selector"  // likewise
	Option    Kind = "option"    // Args: Body
	Lambda    Kind = "lambda"    // Params, Body
	Parameter Kind = "parameter" // Type Name = Value
	Rest      Kind = "rest"      // a Parameter that takes all the other arguments

	Resources    Kind = "resources"    // Type; Name is regular, virtual or exported; Args are Resources
	Resource     Kind = "resource"     // Value is the title; Args are Attributes
	Attribute    Kind = "attribute"    // Name Text Value, as in mode => '0644'; Name may be "*"
	Defaults     Kind = "defaults"     // Type, Args
	Override     Kind = "override"     // Value, Args
	Collector    Kind = "collector"    // Type; Name is virtual or exported; Value is the query; Args
	Relationship Kind = "relationship" // Left Name Right

	Class    Kind = "class"    // Name, Params, Body; Text is the parent
	Define   Kind = "define"   // Name, Params, Body
	Function Kind = "function" // Name, Params, Body; Type is that of the result
	Alias    Kind = "alias"    // Name = Type
	NodeDef  Kind = "node"     // Args are the names; Body; Value is the parent

	Template Kind = "template" // Body. It is the body of a Lambda, which has the parameters
	Text     Kind = "text"     // Text, of a template
	Print    Kind = "print"    // Value, in a template

	Other Kind = "other"
)

// A Node is a statement or an expression.
type Node struct {
	Kind           Kind
	Offset, Length int // in bytes
	Line           int

	Name, Text               string
	Left, Right, Value, Type *Node
	Block                    *Node
	Args, Params, Body, Else []*Node
	// Inline is the template whose text a call of inline_epp is given.
	Inline *File
}

// Is reports whether n, which may be nil, is of one of the kinds.
func (n *Node) Is(kinds ...Kind) bool { return n != nil && slices.Contains(kinds, n.Kind) }

// Calls reports whether n is a call of one of the functions.
func (n *Node) Calls(names ...string) bool { return n.Is(Call) && slices.Contains(names, n.Name) }

// Parts returns the nodes right inside n.
func (n *Node) Parts() []*Node {
	all := slices.Concat([]*Node{n.Type, n.Left, n.Value, n.Right}, n.Params, n.Args, []*Node{n.Block}, n.Body, n.Else)
	return slices.DeleteFunc(all, func(part *Node) bool { return part == nil })
}

// JoinStrings makes one of the neighbouring strings in an Interpolation. If it holds nothing else, it becomes that String.
func (n *Node) JoinStrings() {
	var parts []*Node
	for _, part := range n.Args {
		if last := len(parts) - 1; last >= 0 && parts[last].Is(String) && part.Is(String) {
			parts[last].Text += part.Text
		} else {
			parts = append(parts, part)
		}
	}
	n.Args = parts
	if len(parts) == 1 && parts[0].Is(String) {
		n.Kind, n.Text, n.Args = String, parts[0].Text, nil
	}
}

// Walk yields the nodes and all that they hold, but does not go inside those of the closed kinds.
func Walk(nodes []*Node, closed ...Kind) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(nodes, closed, yield) }
}

func walk(nodes []*Node, closed []Kind, yield func(*Node) bool) bool {
	for _, n := range nodes {
		if n != nil && (!yield(n) || !n.Is(closed...) && !walk(n.Parts(), closed, yield)) {
			return false
		}
	}
	return true
}

// A Comment has its marks.
type Comment struct {
	Offset int
	Text   string
}

// A Fault is why a source cannot be parsed.
type Fault struct {
	Line int
	Text string
}

// A File is one source. It has either a Body or a Fault.
type File struct {
	Body     []*Node
	Comments []Comment
	Fault    *Fault
	// Refusal is set, with no position, in place of all else if the source has met a limit.
	Refusal *diag.Diagnostic `json:"-"`

	text  string
	lines []int // the offset at which each but the first begins
}

func (f *File) setText(text string) {
	f.text = text
	for i := range len(text) {
		if text[i] == '\n' {
			f.lines = append(f.lines, i+1)
		}
	}
	slices.SortFunc(f.Comments, func(a, b Comment) int { return a.Offset - b.Offset })
	for n := range Walk(f.Body) {
		if n.Inline != nil {
			n.Inline.setText(n.Args[0].Text)
		}
	}
}

// Between returns the source from one offset up to another.
func (f *File) Between(start, end int) string {
	end = max(min(end, len(f.text)), 0)
	return f.text[max(min(start, end), 0):end]
}

// Source returns the text of n.
func (f *File) Source(n *Node) string { return f.Between(n.Offset, n.Offset+n.Length) }

// LineAt returns the line that holds an offset.
func (f *File) LineAt(offset int) int { return sort.SearchInts(f.lines, offset+1) + 1 }
