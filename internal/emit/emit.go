// Package emit lays out JSON and YAML. How a scalar is spelt is the caller's choice, since
// each caller must match the bytes that another program writes.
package emit

import "strings"

// Kind tells collections from scalars.
type Kind uint8

// The kinds of node.
const (
	Scalar Kind = iota
	List
	Map
)

// A Node is a value of type T, with its members if it is a collection.
type Node[T any] struct {
	Kind  Kind
	Value T
	Keys  []T // of a Map, one for each item
	Items []T
}

// A Place says where a scalar stands.
type Place struct {
	Key    bool
	Flow   bool // between brackets
	Column int  // in block style, where its later lines start
}

// A Writer writes values of type T.
type Writer[T any] struct {
	Open   func(v T, depth int) Node[T]
	Scalar func(v T, at Place)
	Write  func(text string)
	// OneLine, if set, chooses the collections that go on one line with all that they hold.
	OneLine func(Node[T]) bool
}

// A Flow is a layout in brackets, which JSON and YAML's flow style share.
type Flow struct {
	Comma, Colon string
	Newline      string // what comes before each item's indentation; "" for one line
	Step         string // one level of indentation
}

// Spaced is the usual layout on one line.
var Spaced = Flow{Comma: ", ", Colon: ": "}

// Flow writes v in brackets.
func (w *Writer[T]) Flow(v T, style Flow) { w.flow(w.Open(v, 0), style, 0) }

func (w *Writer[T]) flow(n Node[T], style Flow, depth int) {
	if n.Kind == Scalar {
		w.Scalar(n.Value, Place{Flow: true})
		return
	}
	if w.OneLine != nil && w.OneLine(n) {
		style = Spaced
	}
	opening, closing := "[", "]"
	if n.Kind == Map {
		opening, closing = "{", "}"
	}
	w.Write(opening)
	for i, item := range n.Items {
		if i > 0 {
			w.Write(style.Comma)
		}
		w.breakFlow(style, depth+1)
		if n.Kind == Map {
			w.Scalar(n.Keys[i], Place{Key: true, Flow: true})
			w.Write(style.Colon)
		}
		w.flow(w.Open(item, depth+1), style, depth+1)
	}
	if len(n.Items) > 0 {
		w.breakFlow(style, depth)
	}
	w.Write(closing)
}

func (w *Writer[T]) breakFlow(style Flow, depth int) {
	if style.Newline != "" {
		w.Write(style.Newline)
		for range depth {
			w.Write(style.Step)
		}
	}
}

// A Block is a layout in YAML's block style.
type Block struct {
	Indent int // the spaces for each level of a map
	Dash   int // the width of a list item's dash, with the spaces after it
}

// Block writes v with no final newline. The output stands at column.
func (w *Writer[T]) Block(v T, style Block, column int) { w.block(w.Open(v, 0), style, column, 0) }

func (w *Writer[T]) inBlock(n Node[T]) bool {
	return len(n.Items) > 0 && (w.OneLine == nil || !w.OneLine(n))
}

func (w *Writer[T]) block(n Node[T], style Block, column, depth int) {
	if n.Kind == Scalar {
		w.Scalar(n.Value, Place{Column: column})
		return
	}
	if !w.inBlock(n) {
		w.flow(n, Spaced, depth)
		return
	}
	for i, item := range n.Items {
		if i > 0 {
			w.Write(Newline(column))
		}
		member := w.Open(item, depth+1)
		inner := column + style.Dash
		if n.Kind == List {
			w.Write("-")
		} else {
			w.Scalar(n.Keys[i], Place{Key: true, Column: column})
			w.Write(":")
			inner = column + style.Indent
		}
		switch {
		case !w.inBlock(member):
			w.Write(" ")
		case n.Kind == List:
			w.Write(strings.Repeat(" ", style.Dash-1))
		default:
			w.Write(Newline(inner))
		}
		w.block(member, style, inner, depth+1)
	}
}

// Newline starts a line that is indented by so many spaces.
func Newline(column int) string { return "\n" + strings.Repeat(" ", column) }
