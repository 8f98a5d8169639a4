package ruby

import (
	"slices"
	"strings"
	"sync"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A Translation is that of one function.
type Translation func(t *Translator, n *rubyast.Node) code.Expr

// AsForm translates a function by a form, as the table of methods has them.
func AsForm(least, most int, form string, gives code.Kinds) Translation {
	return func(t *Translator, n *rubyast.Node) code.Expr {
		if len(n.Args) < least || len(n.Args) > most || n.Block != nil {
			panic(Refuse("%s is not translated with these arguments", n.Name))
		}
		return t.Fill(form, gives, t.Expressions(n.Args)...)
	}
}

// AsCall translates a function to one of simmer's that takes the same arguments.
func AsCall(name string, gives code.Kinds) Translation {
	return func(t *Translator, n *rubyast.Node) code.Expr {
		module, _, _ := strings.Cut(name, ".")
		t.Global(module)
		return t.Call(code.Atom(name, code.Any), t.Arguments(&rubyast.Node{}, n.Args), false).Giving(gives)
	}
}

// ignored translates what has no effect on the plan.
func ignored(t *Translator, _ *rubyast.Node) code.Expr { return t.None() }

// rubyFunctions returns the functions that need no receiver, and those of modules and classes.
func rubyFunctions() map[string]Translation {
	return map[string]Translation{
		"require": ignored, "require_relative": ignored, "include": ignored, "extend": ignored,
		"Array":                         AsForm(1, 1, "rb_array", code.List),
		"Hash":                          AsForm(1, 1, "rb_to_h", code.Dict),
		"String":                        AsForm(1, 1, "ruby.str($0)", code.Str),
		"Integer":                       AsForm(1, 1, "rb_integer", code.Int),
		"format":                        AsForm(1, many, "rb_format", code.Str),
		"sprintf":                       AsForm(1, many, "rb_format", code.Str),
		"puts":                          AsCall("print", code.Nil),
		"raise":                         raise,
		"fail":                          raise,
		"proc":                          procedure,
		"lambda":                        procedure,
		"File.join":                     joinPath,
		"File.dirname":                  AsForm(1, 1, "path.dirname($0)", code.Str),
		"File.basename":                 AsForm(1, 2, "rb_basename", code.Str),
		"File.extname":                  AsForm(1, 1, "path.splitext($0)[1]", code.Str),
		"Regexp.escape":                 AsForm(1, 1, "rb_regexp_escape", code.Str),
		"Regexp.last_match":             regexpLastMatch,
		"JSON.generate":                 AsForm(1, 1, "json.encode($0)", code.Str),
		"JSON.dump":                     AsForm(1, 1, "json.encode($0)", code.Str),
		"JSON.pretty_generate":          AsForm(1, 1, "rb_pretty_json", code.Str),
		"JSON.parse":                    AsForm(1, 1, "json.decode($0)", code.Any),
		"Hash.[]":                       hashOf,
		"Hash.new":                      empty("{}", code.Dict),
		"Array.new":                     newArray,
		"String.new":                    empty(`""`, code.Str),
		"Digest::SHA256.new":            empty("[]", digest),
		"Digest::SHA256.hexdigest":      AsForm(1, 1, "sha256($0)", code.Str),
		"Float":                         AsForm(1, 1, "rb_float", code.Float),
		"Proc.new":                      procedure,
		"Regexp.new":                    newPattern,
		"Regexp.compile":                newPattern,
		"Regexp.quote":                  AsForm(1, 1, "rb_regexp_escape", code.Str),
		"Regexp.union":                  AsForm(1, many, "rb_regexp_union", code.Pattern),
		"Marshal.load":                  unmarshal,
		"JSON.load":                     AsForm(1, 1, "json.decode($0)", code.Any),
		"YAML.load":                     AsForm(1, 1, "yaml.decode($0)", code.Any),
		"YAML.safe_load":                AsForm(1, 1, "yaml.decode($0)", code.Any),
		"Shellwords.shellescape":        AsForm(1, 1, "rb_shellescape", code.Str),
		"Shellwords.join":               AsForm(1, 1, "rb_shelljoin", code.Str),
		"Shellwords.shelljoin":          AsForm(1, 1, "rb_shelljoin", code.Str),
		"CGI.escape":                    AsForm(1, 1, "rb_cgi_escape", code.Str),
		"CGI.escapeHTML":                AsForm(1, 1, "rb_html_escape", code.Str),
		"ERB::Util.html_escape":         AsForm(1, 1, "rb_html_escape", code.Str),
		"ERB::Util.url_encode":          AsForm(1, 1, "rb_url_escape", code.Str),
		"URI::DEFAULT_PARSER.escape":    AsForm(1, 1, "rb_uri_escape", code.Str),
		"URI.escape":                    AsForm(1, 1, "rb_uri_escape", code.Str),
		"Digest::MD5.hexdigest":         AsForm(1, 1, "md5($0)", code.Str),
		"Digest::SHA1.hexdigest":        AsForm(1, 1, "sha1($0)", code.Str),
		"Digest::MD5.digest":            AsForm(1, 1, "rb_md5_digest", code.Str),
		"Digest::SHA1.digest":           AsForm(1, 1, "rb_sha1_digest", code.Str),
		"Digest::SHA256.digest":         AsForm(1, 1, "rb_sha256_digest", code.Str),
		"Base64.strict_encode64":        AsForm(1, 1, "base64.encode($0)", code.Str),
		"Base64.encode64":               AsForm(1, 1, "rb_encode64", code.Str),
		"Base64.decode64":               AsForm(1, 1, "base64.decode($0)", code.Str),
		"Base64.strict_decode64":        AsForm(1, 1, "base64.decode($0)", code.Str),
		"Base64.urlsafe_encode64":       AsForm(1, 1, "rb_urlsafe_encode64", code.Str),
		"Base64.urlsafe_decode64":       AsForm(1, 1, "rb_urlsafe_decode64", code.Str),
		"Array.[]":                      func(t *Translator, n *rubyast.Node) code.Expr { return t.Array(n.Args) },
		"URI":                           AsForm(1, 1, "rb_uri", code.Dict),
		"URI.parse":                     AsForm(1, 1, "rb_uri", code.Dict),
		"IPAddr.new":                    AsForm(1, 1, "rb_address", address),
		"Gem::Version.new":              AsForm(1, 1, "ruby.str($0)", release),
		"Gem::Requirement.new":          AsForm(1, 1, "$0", code.Str),
		"Shellwords.escape":             AsForm(1, 1, "rb_shellescape", code.Str),
		"URI.encode_www_form_component": AsForm(1, 1, "rb_form_escape", code.Str),
	}
}

// HasFunction reports whether Function translates one of that name.
func HasFunction(name string) bool { return functionNames()[name] }

var functionNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range rubyFunctions() {
		names[name] = true
	}
	return names
})

// Function translates n as a call of one of Ruby's functions, such as "format" or "File.join".
func (t *Translator) Function(name string, n *rubyast.Node) code.Expr {
	if n.Name == "===" && isDataClass(n.Receiver) && len(n.Args) == 1 {
		return t.PlainExpression(Send(n, n.Args[0], "is_a?", n.Receiver))
	}
	translate := t.functions[strings.TrimPrefix(name, "Kernel.")]
	if translate == nil {
		panic(Refuse("%s has no translation", name))
	}
	return translate(t, n)
}

func empty(text string, kinds code.Kinds) Translation {
	return func(_ *Translator, n *rubyast.Node) code.Expr {
		if len(n.Args) > 0 || n.Block != nil {
			panic(Refuse("%s.new is translated only without arguments", n.Receiver.Name))
		}
		return code.Atom(text, kinds)
	}
}

// joinPath translates File.join. An empty part at either end leaves a slash there, which path.join would not.
func joinPath(t *Translator, n *rubyast.Node) code.Expr {
	hasText := func(part *rubyast.Node) bool {
		return part.Word() != "" || part.Is(rubyast.Interpolation) && slices.ContainsFunc(part.Args, func(piece *rubyast.Node) bool { return piece.Word() != "" })
	}
	switch {
	case len(n.Args) == 0 || hasText(n.Args[0]) && hasText(n.Args[len(n.Args)-1]):
		return AsCall("path.join", code.Str)(t, n)
	case slices.ContainsFunc(n.Args, func(part *rubyast.Node) bool { return part.Is(rubyast.Splat) }):
		return t.Helper("rb_file_join", t.Array(n.Args)).Giving(code.Str)
	}
	return t.Helper("rb_file_join", t.Expressions(n.Args)...).Giving(code.Str)
}

func regexpLastMatch(t *Translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 1 {
		return matchGroup(t, t.Expression(n.Args[0]))
	}
	return t.Read(lastMatch)
}

func raise(t *Translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 0 {
		panic(Refuse("Starlark cannot catch errors"))
	}
	message := n.Args[len(n.Args)-1]
	if message.Is(rubyast.Call) && message.Name == "new" && len(message.Args) == 1 {
		message = message.Args[0]
	}
	if message.Is(rubyast.Constant) {
		message = t.Known(n, t.String(message.Name))
	}
	if t.Language == code.Jinja {
		return t.Helper("rb_raise", t.Expression(message))
	}
	return t.CallGlobal("fail", t.Expression(message)).Giving(code.Nil)
}

// procedure translates proc and lambda.
func procedure(t *Translator, n *rubyast.Node) code.Expr {
	if !n.Block.Is(rubyast.Block) || n.Name != "lambda" && ReturnsEarly(n.Block.Body) {
		panic(Refuse("this block cannot become a function"))
	}
	return t.Lambda(n.Block, "procedure")
}

// Lambda translates a block into a function of its parameters.
func (t *Translator) Lambda(block *rubyast.Node, name string) code.Expr {
	return t.Closure(block, name, func() (written []string) {
		for _, p := range block.Params {
			switch p.Kind {
			case rubyast.Local, rubyast.Optional:
				written = append(written, namedParameter(t, p))
			case rubyast.Targets:
				whole := code.Atom(t.Temporary("item"), code.Any)
				for part := range rubyast.Walk(p.Args...) {
					t.declare(part.Name)
				}
				unpack(t, p, whole)
				written = append(written, whole.Text)
			default:
				panic(Refuse("only plain parameters of a block are translated"))
			}
		}
		return written
	})
}

// newPattern translates Regexp.new.
func newPattern(t *Translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 1 && n.Args[0].Is(rubyast.String) {
		return t.Expression(Located(n, rubyast.Node{Kind: rubyast.Regexp, Args: n.Args}))
	}
	return AsForm(1, 1, "rb_regexp", code.Pattern)(t, n)
}

// unmarshal translates Marshal.load(Marshal.dump(x)), which is Ruby's way to make a deep copy.
func unmarshal(t *Translator, n *rubyast.Node) code.Expr {
	if len(n.Args) != 1 || n.Args[0].Name != "dump" || !n.Args[0].Receiver.Is(rubyast.Constant) {
		panic(Refuse("Marshal.load has no translation"))
	}
	return AsForm(1, 1, "rb_deep_copy", code.Any)(t, n.Args[0])
}

// hashOf translates Hash[pairs], and Hash[key, value, ...].
func hashOf(t *Translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 1 && !n.Args[0].Is(rubyast.Splat) {
		return AsForm(1, 1, "rb_to_h", code.Dict)(t, n)
	}
	return t.Helper("rb_to_h", t.Helper("rb_slices", t.Array(n.Args), Integer(2))).Giving(code.Dict)
}

// newArray translates Array.new.
func newArray(t *Translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 0 {
		return empty("[]", code.List)(t, n)
	}
	return AsForm(1, 2, "rb_new_array", code.List)(t, n)
}
