package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// Puppet's values are frozen here, so Ruby that changes one in place is given a copy.

// changingMethods lists those that change their receiver, besides the ones whose names end in "!".
const changingMethods = "<< push append concat unshift prepend insert pop shift " +
	"delete delete_at delete_if keep_if clear store update replace"

// copyingMethods lists those that give a new list, hash or string. Its items may still be the receiver's.
const copyingMethods = "dup clone + - & | map collect flat_map select reject find_all sort sort_by uniq compact flatten reverse " +
	"keys values merge split scan lines join new each_with_object"

// changed returns what n changes in place, or nil.
func changed(n *rubyast.Node) *rubyast.Node {
	switch {
	case n.Is(rubyast.Assign, rubyast.Update) && n.Receiver.Is(rubyast.Call):
		return n.Receiver.Receiver
	case n.Name == "<<" && len(n.Args) == 1 && n.Args[0].Is(rubyast.Integer) && n.Receiver.Is(rubyast.Integer):
	case !n.Is(rubyast.Call), n.Name == "!":
	case strings.HasSuffix(n.Name, "!"), slices.Contains(strings.Fields(changingMethods), n.Name):
		return n.Receiver
	}
	return nil
}

// A tracer follows values back through variables, whose order and scopes it ignores.
type tracer struct {
	plugin *plugin
	// values holds what each variable is assigned, and holders what it may be a part of.
	values, holders map[string][]*rubyast.Node
	parameters      map[string]bool
	seen            map[*rubyast.Node]bool
}

// findFrozen finds the values of Puppet's that the body may change.
func (p *plugin) findFrozen(body []*rubyast.Node) {
	p.frozen = map[*rubyast.Node]bool{}
	tr := tracer{p, map[string][]*rubyast.Node{}, map[string][]*rubyast.Node{}, map[string]bool{}, map[*rubyast.Node]bool{}}
	calls := map[string][]*rubyast.Node{}
	for n := range rubyast.Walk(body...) {
		if n.Is(rubyast.Call) {
			calls[n.Name] = append(calls[n.Name], n.Args...)
		}
	}
	for n := range rubyast.Walk(body...) {
		tr.note(n, calls)
	}
	for n := range rubyast.Walk(body...) {
		tr.whole(changed(n))
	}
}

// note learns where the variables that n sets get their values. calls holds all arguments, by method.
func (tr *tracer) note(n *rubyast.Node, calls map[string][]*rubyast.Node) {
	hold := func(targets []*rubyast.Node, holders ...*rubyast.Node) {
		for target := range rubyast.Walk(targets...) {
			tr.holders[target.Name] = append(tr.holders[target.Name], holders...)
		}
	}
	root, _ := ruby.KeysOf(changed(n))
	switch {
	case n.Is(rubyast.Assign, rubyast.Update) && n.Receiver.Is(rubyast.Local, rubyast.Field):
		tr.values[n.Receiver.Name] = append(tr.values[n.Receiver.Name], n.Args[0])
	case n.Is(rubyast.Assign) && n.Receiver.Is(rubyast.Targets):
		hold(n.Receiver.Args, n.Args[0])
	case root.Is(rubyast.Local): // what is put into it is not the variable's own value
		stored := rubyast.Node{Kind: rubyast.Array, Args: n.Args}
		tr.values[root.Name] = append(tr.values[root.Name], &stored)
	case n.Is(rubyast.Def):
		hold(n.Params, calls[n.Name]...)
		for _, p := range n.Params {
			tr.parameters[p.Name] = true
		}
	}
	if !n.Is(rubyast.Call) || n.Block == nil {
		return
	}
	params := n.Block.Params
	switch {
	case n.Name == "each_with_object" && len(params) == 2:
		tr.values[params[1].Name] = append(tr.values[params[1].Name], n.Args...)
		hold(params[:1], n.Receiver)
	case n.Receiver == nil:
		hold(params, calls["call"]...)
	default:
		hold(params, append([]*rubyast.Node{n.Receiver}, n.Args...)...)
	}
}

// whole follows a value that is itself changed.
func (tr *tracer) whole(n *rubyast.Node) {
	isNew := n.Is(rubyast.Array, rubyast.Hash, rubyast.String, rubyast.Interpolation) ||
		n.Is(rubyast.Call) && slices.Contains(strings.Fields(copyingMethods), n.Name)
	switch {
	case n == nil, isNew:
	case n.Is(rubyast.Local):
		values, holders := tr.values[n.Name], tr.holders[n.Name]
		tr.plugin.changesArguments = tr.plugin.changesArguments || tr.parameters[n.Name]
		for _, value := range values {
			if value.Is(rubyast.Local) { // two variables may be assigned to each other
				tr.parts(value)
			} else {
				tr.whole(value)
			}
		}
		tr.parts(holders...)
	default:
		tr.parts(n)
	}
}

// parts follows values of which any part may be changed.
func (tr *tracer) parts(nodes ...*rubyast.Node) {
	for n := range rubyast.Walk(nodes...) {
		if tr.seen[n] {
			continue
		}
		tr.seen[n] = true
		if n.Is(rubyast.Field) || n.Is(rubyast.Call) && givesPuppetValue(n) {
			tr.plugin.frozen[n] = true
		}
		if n.Is(rubyast.Local, rubyast.Field) {
			tr.plugin.changesArguments = tr.plugin.changesArguments || tr.parameters[n.Name]
			tr.parts(slices.Concat(tr.values[n.Name], tr.holders[n.Name])...)
		}
	}
}

func givesPuppetValue(n *rubyast.Node) bool {
	root, _ := ruby.KeysOf(n)
	return isScope(root) && root != n || isScope(n.Receiver) || calledName(n) == "Facter.value" ||
		strings.HasPrefix(n.Name, "function_") || n.Name == "call_function" || n.Name == "lookupvar"
}
