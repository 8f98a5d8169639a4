package datafile

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// named reads a variable, the getter of what an earlier call has set, or one of the ways
// to name and read a file. To the Ruby, the root of the repo is "/".
func (p *rubyParser) named(word string) value.Value {
	start := p.at
	p.at += len(word)
	if v, ok := p.variables[word]; ok {
		p.spendOn(v)
		return v
	}
	switch {
	case word == "__FILE__":
		return value.String(path.Join("/", p.file))
	case word == "__dir__":
		return value.String(p.folder())
	case (word == "File" || word == "IO") && p.accept("."):
		return p.fileMethod(start)
	case word == "name" || word == "version":
		for _, call := range slices.Backward(p.calls) {
			p.spend(1, 0)
			if call.Name == word && len(call.Args) == 1 {
				p.spendOn(call.Args[0])
				return call.Args[0]
			}
		}
	}
	return p.unsupported(start, "a use of the variable, constant or method "+word)
}

// spendOn counts a copy of v, since whatever walks the result pays for each use of a variable.
func (p *rubyParser) spendOn(v value.Value) {
	if p.depth > value.MaxDepth {
		p.fail(value.TooDeep(p.pos()))
	}
	if !p.spend(1, len(v.Str())) {
		return
	}
	p.depth++
	for _, item := range v.List() {
		p.spendOn(item)
	}
	for _, e := range v.Map().Entries() {
		p.spendOn(e.Value)
	}
	p.depth--
}

func (p *rubyParser) folder() string { return path.Join("/", path.Dir(p.file)) }

func (p *rubyParser) fileMethod(start int) value.Value {
	method := p.word()
	p.at += len(method)
	if !p.accept("(") {
		return p.unsupported(start, "a use of File or IO without parentheses")
	}
	args := p.arguments(")")
	words := value.List(args...).Strings()
	absolute := func(name, dir string) string {
		if path.IsAbs(name) {
			return path.Clean(name)
		}
		return path.Join(dir, name)
	}
	switch {
	case p.err != nil:
		return value.Value{}
	case len(args) == 0:
	case method == "join":
		return value.String(strings.Join(words, "/"))
	case method == "dirname" && len(args) == 1:
		return value.String(path.Dir(words[0]))
	case method == "basename" && len(args) <= 2:
		return value.String(strings.TrimSuffix(path.Base(words[0]), strings.Join(words[1:], "")))
	case method == "expand_path" && len(args) <= 2:
		return value.String(absolute(words[0], absolute(strings.Join(words[1:], ""), p.folder())))
	case method == "read" && (len(args) == 1 || args[1].Kind() == value.MapKind):
		return p.readFile(start, absolute(words[0], p.folder()))
	}
	return p.unsupported(start, "a use of the method "+method)
}

func (p *rubyParser) readFile(at int, name string) value.Value {
	if p.unused {
		return value.String("")
	}
	if !strings.HasPrefix(name, p.folder()+"/") {
		return p.unsupported(at, "a read of a file outside its own folder")
	}
	data, err := p.read(name[1:])
	if err != nil {
		return p.fail(diag.From(err)[0].WithNote(p.pos(), "it is read here"))
	}
	p.spend(0, len(data))
	return value.String(diag.Decode(data))
}

// methods applies the plain methods of strings that follow v.
func (p *rubyParser) methods(v value.Value) value.Value {
	for p.accept(".") {
		method, isString := p.word(), v.Kind() == value.StringKind
		switch {
		case method == "freeze", method == "to_s" && isString:
		case method == "strip" && isString:
			v = value.String(strings.Trim(v.Str(), "\x00\t\n\v\f\r "))
		case method == "chomp" && isString:
			v = value.String(strings.TrimSuffix(strings.TrimSuffix(v.Str(), "\n"), "\r"))
		default:
			p.at--
			return v
		}
		p.at += len(method)
	}
	return v
}

// interpolation reads the rest of "#{...}", and returns its text.
func (p *rubyParser) interpolation(start int) string {
	line, counted := p.line, p.counted // a heredoc's body is read ahead of the line that opens it
	p.skipSpace()
	v := p.expression(0)
	if !p.accept("}") {
		p.unexpected("'}'")
	}
	p.line, p.counted = line, counted
	switch v.Kind() {
	case value.NullKind:
		return ""
	case value.StringKind, value.IntKind, value.BoolKind:
		return v.String()
	}
	p.unsupported(start, "string interpolation of a "+v.Kind().String())
	return ""
}
