package plan

import (
	"iter"
	"slices"
	"strings"
)

// A textSet holds texts that are to be found inside others. It never changes, and a larger one
// shares most of it, so adding texts one at a time costs little more than adding them at once.
// The zero textSet is empty.
type textSet struct {
	groups  []*textGroup // each more than twice the size of the next
	longest int
}

// A textGroup is texts in byte order, with a filter that rules out most places at a glance.
type textGroup struct {
	texts  []string
	short  [256]bool // the first bytes of the texts that are shorter than headSize
	filter []uint64  // a bit for the head of each of the others
}

const headSize = 4

// with returns the set with texts too, none of which may be empty. It may change the slice.
func (s textSet) with(texts []string) textSet {
	texts = slices.DeleteFunc(texts, s.has)
	if len(texts) == 0 {
		return s
	}
	for _, text := range texts {
		s.longest = max(s.longest, len(text))
	}
	kept := len(s.groups)
	for kept > 0 && len(s.groups[kept-1].texts) <= 2*len(texts) {
		kept--
		texts = append(texts, s.groups[kept].texts...)
	}
	s.groups = append(s.groups[:kept:kept], newTextGroup(texts))
	return s
}

func newTextGroup(texts []string) *textGroup {
	slices.Sort(texts)
	g := &textGroup{texts: slices.Compact(texts), filter: make([]uint64, len(texts))}
	for _, text := range g.texts {
		if len(text) < headSize {
			g.short[text[0]] = true
			continue
		}
		word, bit := g.bitOf(text)
		*word |= bit
	}
	return g
}

func (g *textGroup) bitOf(text string) (word *uint64, bit uint64) {
	const spread = 2654435761 // Knuth's multiplicative hash
	hash := (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * spread
	i := uint64(hash) * uint64(64*len(g.filter)) >> 32
	return &g.filter[i/64], 1 << (i % 64)
}

func (s textSet) has(text string) bool { return s.prefixOf(text) == len(text) }

// prefixOf returns the length of the longest text of the set that text starts with, or 0.
func (s textSet) prefixOf(text string) (length int) {
	for _, g := range s.groups {
		if g.mayStart(text) {
			length = max(length, g.prefixOf(text))
		}
	}
	return length
}

func (g *textGroup) mayStart(text string) bool {
	if len(text) < headSize {
		return text != "" && g.short[text[0]]
	}
	word, bit := g.bitOf(text)
	return *word&bit != 0 || g.short[text[0]]
}

func (g *textGroup) prefixOf(text string) int {
	for {
		i, found := slices.BinarySearchFunc(g.texts, text, strings.Compare)
		if found {
			return len(text)
		}
		if i == 0 {
			return 0
		}
		// Whatever text starts with sorts no later than its neighbour, which so starts with that too.
		neighbour, shared := g.texts[i-1], 0
		for shared < len(neighbour) && neighbour[shared] == text[shared] {
			shared++
		}
		if shared == len(neighbour) {
			return shared
		}
		text = text[:shared]
	}
}

// matches yields the start and end of each place where text holds one of the set. They may overlap.
func (s textSet) matches(text string) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(text) && s.longest > 0; from++ {
			for n := s.prefixOf(text[from:]); n > 0; n = s.prefixOf(text[from : from+n-1]) {
				if !yield(from, from+n) {
					return
				}
			}
		}
	}
}

// replace puts mark in place of each text of the set. Of those that start at one place it
// takes the longest, so that one inside another leaves no rest.
func (s textSet) replace(text, mark string) string {
	var out strings.Builder
	done := 0
	for at := 0; at < len(text) && s.longest > 0; {
		n := s.prefixOf(text[at:])
		if n == 0 {
			at++
			continue
		}
		out.WriteString(text[done:at])
		out.WriteString(mark)
		at += n
		done = at
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}
