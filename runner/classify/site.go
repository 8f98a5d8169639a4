package classify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/node"
)

// A site holds what the node file, the ENC and site.star have said.
type site struct {
	star  *interp.Interpreter
	errs  *interp.Reporter
	given *Parameters

	constants    *value.Map
	tags         map[string]Tag
	implications map[string][]Tag    // by the tag that implies them
	answeredNo   map[string]diag.Pos // where site.star was told that a tag is not set
	checked      map[string]bool     // the unset tags that have been checked for typos
	runs         []node.Item
}

func (st *site) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "const.NAME",
		Doc: "The node's constants, which every file and template can read. Each is set once, in `site.star` or by the ENC's `parameters`, and nothing overrides it. " +
			"Read one that may be absent with `getattr(const, \"NAME\", default)`.",
		Example: `const.fileserver = "eu.example.com" if node.name.endswith(".eu") else "na.example.com"`, In: interp.SiteFile,
		Where: interp.Anywhere, Value: func() starlark.Value { return constants{interp.NewStandIn("const", "Read one of its fields."), st} },
	}, {
		Usage: "tag(name, ...)",
		Doc: "Gives the node tags, and all that they imply. A tag cannot be unset, and setting one after `tagged` has answered no for it is an error. " +
			"So an answer never depends on the order of lines.",
		Example: "if node.name.startswith(\"web\"):\n    tag(\"webserver\")", In: interp.SiteFile,
		Where: interp.InSite, Call: st.tag,
	}, {
		Usage:   "implies(name, implied, ...)",
		Doc:     "Says that a node with the first tag has the others too, whether it gets that tag before or after this line. Tags may imply each other.",
		Example: `implies("webserver", "monitored", "backed_up")`, In: interp.SiteFile,
		Where: interp.InSite, Call: st.implies,
	}, {
		Usage:   "tagged(name)",
		Doc:     "Whether the node has a tag. A name that neither `site.star` nor a node file sets anywhere draws a warning.",
		Example: "if tagged(\"webserver\"):\n    package(\"nginx\")",
		Where:   interp.Anywhere, Call: st.tagged,
	}, {
		Usage: "run(recipe_or_role, ..., parameter = value, ...)",
		Doc: "Adds recipes and roles to the run list, after the node file's and before the ENC's. Parameters are for one recipe. " +
			"They are bound before any recipe runs, and hold however it is reached, under `--run-list` too.",
		Example: `run("base")`, In: interp.SiteFile,
		Where: interp.InSite, Call: st.run,
	}}
}

// A Tag is one that the node has.
type Tag struct {
	Name      string
	Pos       diag.Pos // the line that set or implied it
	ImpliedBy string
}

// constants is what "const" stands for.
type constants struct {
	interp.StandIn
	site *site
}

// AttrNames implements starlark.HasAttrs.
func (k constants) AttrNames() []string { return k.site.constants.Keys() }

// Attr implements starlark.HasAttrs.
func (k constants) Attr(name string) (starlark.Value, error) {
	if v, ok := k.site.constants.Lookup(eval.Unescape(name)); ok {
		return eval.Frozen(v), nil
	}
	return nil, diag.New(diag.Pos{}, "unknown constant", "There is no constant %q.", name).
		WithHint(diag.Suggest(name, k.AttrNames())).WithHint("Set it in site.star, or in the ENC's parameters.")
}

// SetField implements starlark.HasSetField.
func (k constants) SetField(name string, given starlark.Value) error {
	pos := k.site.star.Caller()
	if k.site.star.Place != interp.InSite {
		return diag.New(diag.Pos{}, "not allowed here", "Constants cannot be set in %s.", k.site.star.Place).WithHint("Set it in site.star.")
	}
	name = eval.Unescape(name)
	v, err := eval.ToValue(given, pos)
	if earlier, set := k.site.constants.Lookup(name); set {
		err = diag.New(pos, "constant is already set", "const.%s is set once, and it is %s.", name, earlier.Brief()).
			WithHint("Choose its value with if and else.").WithNote(earlier.Origin, "it was set here")
	}
	k.site.errs.Report(err)
	if err == nil {
		k.site.constants.Set(name, v.At(pos))
	}
	return nil
}

// names reads the arguments of a call that takes at least some names, and nothing else.
func names(callee string, least int, args starlark.Tuple) (list []string, err error) {
	for _, arg := range args {
		var name string
		if err := eval.Unpack(callee, starlark.Tuple{arg}, nil, "name", &name); err != nil {
			return nil, err
		}
		list = append(list, name)
	}
	if len(list) < least || slices.Contains(list, "") {
		return nil, interp.InvalidCall("Give each as a string of its own.", "%s takes at least %d names that are not empty.", callee, least)
	}
	return list, nil
}

func (st *site) tag(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := eval.Unpack("tag", nil, kwargs); err != nil {
		return nil, err
	}
	list, err := names("tag", 1, args)
	for _, name := range list {
		st.setTag(Tag{Name: name, Pos: st.star.Caller()})
	}
	return starlark.None, err
}

func (st *site) implies(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := eval.Unpack("implies", nil, kwargs); err != nil {
		return nil, err
	}
	list, err := names("implies", 2, args)
	for i := 1; i < len(list); i++ {
		implied := Tag{Name: list[i], Pos: st.star.Caller(), ImpliedBy: list[0]}
		st.implications[list[0]] = append(st.implications[list[0]], implied)
		if _, set := st.tags[list[0]]; set {
			st.setTag(implied)
		}
	}
	return starlark.None, err
}

func (st *site) setTag(first Tag) {
	for queue := []Tag{first}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if _, set := st.tags[t.Name]; set {
			continue
		}
		st.tags[t.Name] = t
		queue = append(queue, st.implications[t.Name]...)
		asked, denied := st.answeredNo[t.Name]
		if !denied {
			continue
		}
		d := diag.New(first.Pos, "tag is set too late", "This sets %q, after tagged answered no for it.", t.Name).
			WithHint("Set the tag before anything asks about it.").WithNote(asked, "it was asked here")
		for ; t.Name != first.Name; t = st.tags[t.ImpliedBy] {
			d.WithNote(t.Pos, "%q implies %q", t.ImpliedBy, t.Name)
		}
		st.errs.ReportAt(first.Pos, "", d)
	}
}

func (st *site) tagged(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("tagged", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	if _, set := st.tags[name]; set {
		return starlark.True, nil
	}
	if _, asked := st.answeredNo[name]; !asked && st.star.Place == interp.InSite {
		st.answeredNo[name] = st.star.Caller()
	}
	if !st.checked[name] {
		st.checked[name] = true
		st.warnOfUnknownTag(name)
	}
	return starlark.False, nil
}

// warnOfUnknownTag warns if no node could ever have a tag, as far as the repo's text tells.
func (st *site) warnOfUnknownTag(name string) {
	mentioned := slices.Collect(maps.Keys(st.tags))
	st.star.Files.Syntax(interp.SiteFile).Strings(func(text, callee string) {
		if callee != "tagged" && callee != "run" {
			mentioned = append(mentioned, text)
		}
	})
	if slices.Contains(mentioned, name) || len(st.implications[name]) > 0 {
		return
	}
	for _, other := range node.Names(st.star.Files.Repo) {
		if file, _ := node.Find(st.star.Files.Repo, other); file != nil && slices.ContainsFunc(file.Tags, value.String(name).Equal) {
			return // that node's own compile reports what is wrong with its file
		}
	}
	st.errs.Report(diag.New(diag.Pos{}, "unknown tag", "Neither site.star nor a node file ever sets the tag %q.", name).
		WithHint(diag.Suggest(name, mentioned)).WithHint(fmt.Sprintf("Set it with tag(%q).", name)).AsWarning())
}

func (st *site) run(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	list, err := names("run", 1, args)
	pos := st.star.Caller()
	for _, name := range list {
		it, err := node.ParseItem(name, pos)
		if err == nil && len(kwargs) > 0 && (len(list) > 1 || it.Role != "") {
			err = interp.InvalidCall("Give that recipe a run(...) of its own.",
				"Parameters are for one recipe, not for %s.", strings.Join(list, " and "))
		}
		st.errs.ReportAt(pos, "", err)
		if err == nil {
			st.runs = append(st.runs, it)
			for key, v := range st.star.Keywords(pos, kwargs).All() {
				st.given.Supply(it.String(), key, v)
			}
		}
	}
	return starlark.None, err
}
