package cooktest

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/facts"
	"simmer/runner/node"
	"simmer/runner/peers"
	"simmer/runner/repo"
)

// defaultFacts describe the node of a test that gives none: a small Debian 12.
func defaultFacts() value.Value {
	v, _ := value.ParseJSON("", []byte(`{
		"kernel": "Linux", "kernelrelease": "6.1.0-18-amd64", "virtual": "kvm", "is_virtual": true, "timezone": "UTC",
		"os": {"family": "Debian", "name": "Debian", "architecture": "amd64", "hardware": "x86_64",
			"release": {"full": "12.5", "major": "12", "minor": "5"}, "distro": {"codename": "bookworm", "id": "Debian"}},
		"networking": {"hostname": "test", "domain": "example.com", "fqdn": "test.example.com", "ip": "192.0.2.10"},
		"processors": {"count": 2}, "memory": {"system": {"total_bytes": 4294967296}},
		"identity": {"user": "root", "uid": 0, "group": "root", "gid": 0, "privileged": true}
	}`)) // a test checks that it parses
	return v
}

func (s *suite) compile(thread *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var runList starlark.Value = starlark.String(s.book)
	dicts := make([]*starlark.Dict, 5)
	var tags *starlark.List
	in, site := s.base, false
	in.Node, in.Environment = "test.example.com", ""
	if err := eval.Unpack(name, args, kwargs, "run_list??", &runList, "facts??", &dicts[0], "attributes??", &dicts[1], "params??", &dicts[2],
		"constants??", &dicts[3], "tags??", &tags, "node?", &in.Node, "environment?", &in.Environment, "site?", &site, "nodes??", &dicts[4]); err != nil {
		return nil, err
	}
	all := starlark.Tuple{runList, cmp.Or(tags, starlark.NewList(nil))}
	for _, dict := range dicts {
		all = append(all, cmp.Or(dict, starlark.NewDict(0)))
	}
	converted, err := eval.ToValue(all, eval.Of(thread).Caller())
	if err != nil {
		return nil, err
	}
	given := converted.List()
	entries, tagList, factValues, attributes, params, constants := given[0].Strings(), given[1], given[2], given[3], given[4], given[5]
	if dicts[4] != nil {
		if in.Peers, err = fleet(given[6]); err != nil {
			return nil, err
		}
	}

	// The node file and a classifier are how a real node gets these too.
	file := &value.Map{}
	file.Set("normal", attributes)
	file.Set("tags", tagList)
	classes, enc := &value.Map{}, &value.Map{}
	for key, v := range params.Map().All() {
		recipe, param := cmp.Or(append(entries, "")[0], s.book), key
		if end := strings.LastIndex(key, "::"); end > 0 {
			recipe, param = key[:end], key[end+2:]
		}
		of := classes.Get(recipe).Map().Clone()
		of.Set(param, v)
		classes.Set(recipe, of.Value())
	}
	enc.Set("classes", classes.Value())
	enc.Set("parameters", constants)
	in.NodeFile, in.ENC, in.RunList = file.Value().At(converted.Origin), &compile.ENC{Output: enc.Value().AppendJSON(nil)}, new(strings.Join(entries, ","))
	in.Providers, in.CacheDir, in.OtherSecrets = builtin.Providers(), "/var/lib/simmer/cache", true
	in.Print = func(_ diag.Pos, text string) { thread.Print(thread, text) }
	in.Facts = facts.New(s.ctx, facts.Options{Given: value.Merge(defaultFacts(), factValues, value.Higher).Map(), Cookbooks: s.factFolders})
	if !site {
		in.Repo = withoutSite{in.Repo}
	}
	result, err := compile.Compile(s.ctx, in)
	if err != nil {
		s.compileErrors = diag.From(err)
		return nil, s.compileFailure(converted.Origin)
	}
	return newPlan(result), nil
}

// fleet reads the nodes that a test gives search: by name, what exports/ would hold, and facts.
func fleet(nodes value.Value) (list peers.List, err error) {
	for _, name := range slices.Sorted(slices.Values(nodes.Map().Keys())) {
		given := nodes.Map().Get(name)
		rest, known := given.Map().Clone(), given.Map().Get("facts")
		rest.Delete("facts")
		card, err := node.ReadCard(rest.Value())
		err = errors.Join(repo.Want(given, "Node "+name, value.MapKind), repo.Want(known, "facts", value.MapKind), err)
		if err != nil {
			return nil, diag.From(err)[0]
		}
		list = append(list, peers.Peer{Name: name, Card: card, Facts: peers.Data{Value: facts.Steady(known)}})
	}
	return list, nil
}

func (s *suite) factFolders() (folders []facts.Folder) {
	for _, name := range cookbook.Names(repo.New(s.base.Repo)) {
		folders = append(folders, facts.Folder{FS: s.base.Repo, Dir: cookbook.Root + "/" + name + "/facts.d"})
	}
	return folders
}

// compileFailure returns the compile's first error, which says which test led to it.
func (s *suite) compileFailure(call diag.Pos) error {
	first := *s.compileErrors[slices.IndexFunc(s.compileErrors, func(d *diag.Diagnostic) bool { return !d.Warning })]
	if first.Pos.File == node.ENCFile || first.Pos.File == "--run-list" {
		first.Pos, first.Excerpt = call, ""
		return &first
	}
	first.Notes = append(slices.Clip(first.Notes), diag.Note{Pos: call, Text: "it was compiled from here"})
	return &first
}

// withoutSite hides what classifies the site's real nodes, so that a cookbook's tests
// pass or fail alike in any repo.
type withoutSite struct{ fs.FS }

// ReadDir implements fs.ReadDirFS. A compile finds a file only through its folder.
func (w withoutSite) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return name == "." && (e.Name() == "site.star" || e.Name() == "hiera.yaml") }), err
}

// Stat implements fs.StatFS, which spares opening what may be a pipe.
func (w withoutSite) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.FS, name) }
