package value

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"simmer/internal/diag"
)

// What JSON has no form for is written as an object with one of these keys.
// They are part of the plan format.
const (
	tagBytes    = "$bytes"    // base64 of a string that is not UTF-8
	tagFloat    = "$float"    // "nan", "inf" or "-inf"
	tagDeferred = "$deferred" // a list of pieces
	tagBlob     = "$content"  // {"hash": ..., "size": ...}
	tagPairs    = "$pairs"    // [[key, value], ...] of a map that an object would misstate
)

// AppendJSON appends v as compact JSON, for people and other programs. Int keys
// become strings, and a key's bytes that are not UTF-8 become U+FFFD.
func (v Value) AppendJSON(b []byte) []byte { return v.appendJSON(b, false) }

// AppendExact appends v as JSON from which UnmarshalJSON recovers all of v but
// its origins.
func (v Value) AppendExact(b []byte) []byte { return v.appendJSON(b, true) }

// MarshalJSON is AppendExact.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendExact(nil), nil }

// Plain returns v with int keys made strings, so that it marshals as AppendJSON
// writes it.
func (v Value) Plain() Value {
	switch v.kind {
	case ListKind:
		items := make([]Value, len(v.List()))
		for i, item := range v.List() {
			items[i] = item.Plain()
		}
		return List(items...).At(v.Origin)
	case MapKind:
		m := NewMap(v.Map().Len())
		for key, item := range v.Map().All() {
			m.Set(key, item.Plain())
		}
		return m.Value().At(v.Origin)
	}
	return v
}

func (v Value) appendJSON(b []byte, exact bool) []byte {
	switch v.kind {
	case NullKind:
		return append(b, "null"...)
	case BoolKind:
		return strconv.AppendBool(b, v.Bool())
	case IntKind:
		if v.s != "" {
			return append(b, v.s...)
		}
		return strconv.AppendInt(b, v.Int(), 10)
	case FloatKind:
		f := v.Float()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return appendTagged(b, tagFloat, String(FormatFloat(f)))
		}
		return append(b, FormatFloat(f)...)
	case StringKind:
		if !utf8.ValidString(v.s) {
			return appendTagged(b, tagBytes, String(base64.StdEncoding.EncodeToString([]byte(v.s))))
		}
		return AppendQuoted(b, v.s)
	case ListKind:
		b = append(b, '[')
		for i, item := range v.List() {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.appendJSON(b, exact)
		}
		return append(b, ']')
	case DeferredKind:
		return appendTagged(b, tagDeferred, piecesValue(v.Pieces()))
	case OpaqueKind:
		return AppendQuoted(b, v.Opaque().String())
	case BlobKind:
		return appendTagged(b, tagBlob, object("hash", String(v.s), "size", Int(int64(v.n))))
	}
	entries := v.Map().Entries()
	if exact && needsPairs(entries) {
		pairs := make([]Value, len(entries))
		for i, e := range entries {
			pairs[i] = List(e.KeyValue(), e.Value)
		}
		return appendTagged(b, tagPairs, List(pairs...))
	}
	b = append(b, '{')
	for i, e := range entries {
		if i > 0 {
			b = append(b, ',')
		}
		b = e.Value.appendJSON(append(AppendQuoted(b, strings.ToValidUTF8(e.Key, "\ufffd")), ':'), exact)
	}
	return append(b, '}')
}

// KeyValue returns the entry's key as it was written: an int or a string.
func (e Entry) KeyValue() Value {
	if e.KeyKind == IntKind {
		if n, err := strconv.ParseInt(e.Key, 10, 64); err == nil {
			return Int(n)
		} else if n, ok := new(big.Int).SetString(e.Key, 10); ok {
			return BigInt(n)
		}
	}
	return String(e.Key)
}

// bodyKind returns the kind of what stands under key, if that is a tag.
func bodyKind(key string) (kind Kind, isTag bool) {
	switch key {
	case tagBytes, tagFloat:
		return StringKind, true
	case tagDeferred, tagPairs:
		return ListKind, true
	}
	return MapKind, key == tagBlob
}

func needsPairs(entries []Entry) bool {
	for i := range entries {
		if entries[i].KeyKind == IntKind || !utf8.ValidString(entries[i].Key) {
			return true
		}
	}
	if len(entries) != 1 {
		return false
	}
	_, isTag := bodyKind(entries[0].Key)
	return isTag
}

func appendTagged(b []byte, tag string, v Value) []byte {
	b = append(AppendQuoted(append(b, '{'), tag), ':')
	return append(v.AppendExact(b), '}')
}

func object(key1 string, v1 Value, key2 string, v2 Value) Value {
	return (&Map{entries: []Entry{{Key: key1, Value: v1}, {Key: key2, Value: v2}}}).Value()
}

func piecesValue(pieces []Piece) Value {
	items := make([]Value, len(pieces))
	for i, p := range pieces {
		switch {
		case p.Command != nil:
			items[i] = (&Map{entries: []Entry{{Key: "command", Value: Strings(p.Command...)}}}).Value()
		case p.Secret != "":
			items[i] = (&Map{entries: []Entry{{Key: "secret", Value: String(p.Secret)}}}).Value()
		case p.Filter != "":
			items[i] = object("filter", String(p.Filter), "of", piecesValue(p.Of))
		default:
			items[i] = String(p.Literal)
		}
	}
	return List(items...)
}

// AppendQuoted appends s as a JSON string, escaping only what JSON demands.
func AppendQuoted(b []byte, s string) []byte {
	const short, letters = "\"\\\n\r\t\b\f", `"\nrtbf`
	b = append(b, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b, start = append(b, s[start:i]...), i+1
		if at := strings.IndexByte(short, c); at >= 0 {
			b = append(b, '\\', letters[at])
		} else {
			b = fmt.Appendf(b, `\u%04x`, c)
		}
	}
	return append(append(b, s[start:]...), '"')
}

// UnmarshalJSON reads what AppendExact wrote.
func (v *Value) UnmarshalJSON(data []byte) error {
	// A tagged form takes up to three levels of JSON for one level of data, and
	// the filters of deferred text nest further.
	p := jsonParser{text: string(data), line: 1, maxDepth: 4 * MaxDepth, maxItems: math.MaxInt}
	parsed, err := p.document()
	if err == nil {
		*v, err = untag(parsed)
	}
	return err
}

var errBadTag = errors.New("cannot read a tagged value: it has the wrong shape")

// untag turns tagged objects back into what they stand for, in place.
func untag(v Value) (Value, error) {
	v.Origin = diag.Pos{}
	var err error
	for i, items := 0, v.List(); i < len(items) && err == nil; i++ {
		items[i], err = untag(items[i])
	}
	entries := v.Map().Entries()
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].Value, err = untag(entries[i].Value)
	}
	if err != nil || len(entries) != 1 {
		return v, err
	}
	body := entries[0].Value
	if want, tagged := bodyKind(entries[0].Key); tagged && body.kind != want {
		return v, errBadTag
	}
	switch entries[0].Key {
	case tagBytes:
		raw, err := base64.StdEncoding.DecodeString(body.Str())
		return String(string(raw)), err
	case tagFloat:
		f, err := strconv.ParseFloat(body.Str(), 64)
		return Float(f), err
	case tagBlob:
		hash, size := body.Map().Get("hash"), body.Map().Get("size")
		if hash.kind != StringKind || size.kind != IntKind {
			return v, errBadTag
		}
		return Blob(hash.s, size.Int()), nil
	case tagDeferred:
		pieces, err := piecesFrom(body)
		return Text(pieces...), err
	case tagPairs:
		m := NewMap(len(body.List()))
		for _, pair := range body.List() {
			if len(pair.List()) != 2 || pair.List()[0].kind != StringKind && pair.List()[0].kind != IntKind {
				return v, errBadTag
			}
			key := pair.List()[0]
			entry := Entry{Key: key.String(), Value: pair.List()[1]}
			if key.kind == IntKind {
				entry.KeyKind = IntKind
			}
			m.Put(entry)
		}
		return m.Value(), nil
	}
	return v, nil
}

func piecesFrom(list Value) ([]Piece, error) {
	var pieces []Piece
	for _, item := range list.List() {
		of, err := piecesFrom(item.Map().Get("of"))
		p := Piece{Literal: item.Str(), Command: item.Map().Get("command").Strings(), Filter: item.Map().Get("filter").Str(), Of: of}
		p.Secret = item.Map().Get("secret").Str()
		if err != nil || p.isLiteral() && item.kind != StringKind || p.Filter != "" && item.Map().Get("of").kind != ListKind {
			return nil, errBadTag
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}
