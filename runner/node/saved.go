package node

import (
	"cmp"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/facts"
	"simmer/runner/peers"
	"simmer/runner/repo"
)

// Saved answers searches from the files that one repo has of its nodes. It reads each
// once, and the facts only of the nodes that are found. The zero Saved is ready for use.
type Saved struct {
	nodes []savedNode // nil until read
}

type savedNode struct {
	peers.Peer
	factsFile string // unless it has none, or that has been read
}

// Search returns the nodes that q picks, in name order. It tells reading the size of
// each file that it is about to parse.
func (s *Saved) Search(r *repo.Repo, q peers.Query, reading func(size int)) (found []peers.Peer, err error) {
	files := savedFiles{r, reading}
	if s.nodes == nil {
		if s.nodes, err = files.nodes(); err != nil {
			return nil, err
		}
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		if !q.Matches(n.Card) {
			continue
		}
		if n.factsFile != "" {
			all, err := files.read(n.factsFile)
			if err != nil {
				return nil, err
			}
			n.Facts.Value, n.factsFile = facts.Steady(all), ""
		}
		found = append(found, n.Peer)
	}
	return found, nil
}

type savedFiles struct {
	repo    *repo.Repo
	reading func(size int)
}

func (f savedFiles) read(path string) (value.Value, error) {
	data, err := f.repo.Bytes(path)
	if err != nil {
		return value.Value{}, err
	}
	f.reading(len(data))
	return f.repo.Map(path)
}

func (f savedFiles) nodes() ([]savedNode, error) {
	// A folder that cannot be listed must not pass for one without nodes.
	for _, dir := range []string{peers.ExportsDir, peers.FactsDir, "nodes"} {
		if _, err := f.repo.Entries(dir); err != nil {
			return nil, err
		}
	}
	names := slices.Concat(f.repo.Stems(peers.ExportsDir, ".json"), f.repo.Stems(peers.FactsDir, ".json"))
	// nodes/web1.json is the file of web1.example.com, and then not a node of its own.
	labels := map[string]bool{}
	for _, name := range names {
		short, _, _ := strings.Cut(name, ".")
		labels[strings.ToLower(short)] = true
	}
	names = append(names, slices.DeleteFunc(Names(f.repo), func(name string) bool { return labels[strings.ToLower(name)] })...)
	slices.Sort(names)
	nodes := []savedNode{}
	for _, name := range slices.Compact(names) {
		if name == "default" {
			continue
		}
		n, err := f.node(name)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func (f savedFiles) node(name string) (n savedNode, err error) {
	n.Name, n.Environment = name, DefaultEnvironment
	n.factsFile, _ = f.repo.First(peers.FactsDir+"/"+name, ".json") // the folders have been listed
	if path, _ := f.repo.First(peers.ExportsDir+"/"+name, ".json"); path != "" {
		doc, err := f.read(path)
		if err == nil {
			n.Card, err = ReadCard(doc)
		}
		return n, err
	}
	short, _, _ := strings.Cut(name, ".")
	for _, stem := range []string{name, short} {
		if path, err := fileOf(f.repo, stem); err != nil {
			return n, err
		} else if path != "" && stem != "default" {
			return n, f.classify(&n, path)
		}
	}
	return n, nil
}

// classify fills in what a node file tells of a node without a compile.
func (f savedFiles) classify(n *savedNode, path string) error {
	doc, err := f.read(path)
	if err != nil {
		return err
	}
	file, err := read(doc, true)
	if err != nil {
		return err
	}
	n.Environment = EnvironmentName(file.Environment).Str()
	n.Tags = slices.Compact(slices.Sorted(slices.Values(value.List(file.Tags...).Strings())))
	n.Facts.Value = facts.Steady(doc.Map().Get("automatic"))
	expansion, faults := Expand(f.repo, file.RunList, n.Environment)
	for _, role := range expansion.Roles {
		n.Roles = append(n.Roles, role.Entry.Role)
	}
	for _, it := range expansion.Recipes {
		n.Recipes = append(n.Recipes, it.String())
	}
	return faults.Err()
}

// ReadCard reads the document of a file in exports/, in which any key may be left out.
func ReadCard(doc value.Value) (peers.Card, error) {
	m := doc.Map()
	switch format := m.Get("format"); {
	case format.Int() > peers.Format:
		return peers.Card{}, diag.New(format.Origin, "unknown format",
			"The file has format %s, and this simmer reads up to %d.", format, peers.Format).WithHint("Upgrade simmer.")
	case !format.IsNull() && format.Int() < 1:
		return peers.Card{}, diag.New(format.Origin, "unknown format", "There is no format %s.", format.Brief()).WithHint(`Write "format": 1.`)
	}
	var faults diag.List
	known := []string{"format", "environment", "tags", "roles", "recipes", "exports"}
	for key, v := range m.All() {
		if !slices.Contains(known, key) {
			faults.Add(diag.New(v.Origin, "unknown key", "What is saved of a node has no key %q.", key).
				WithHint(diag.Suggest(key, known)).WithHint(`Put its own data under "exports".`))
		}
	}
	words := func(key string) []string {
		faults.Add(repo.Want(m.Get(key), key, value.ListKind))
		for _, v := range m.Get(key).List() {
			if v.Kind() != value.StringKind {
				faults.Add(diag.New(v.Origin, "wrong shape", "Each of %s must be a string, not the %s %s.",
					key, v.Kind(), v.Brief()).WithHint("Put it in quotes."))
			}
		}
		return m.Get(key).Strings()
	}
	faults.Add(repo.Want(m.Get("environment"), "environment", value.StringKind))
	faults.Add(repo.Want(m.Get("exports"), "exports", value.MapKind))
	card := peers.Card{
		Environment: cmp.Or(m.Get("environment").Str(), DefaultEnvironment),
		Tags:        words("tags"), Roles: words("roles"), Recipes: words("recipes"), Exports: peers.Data{Value: m.Get("exports")},
	}
	for i, recipe := range card.Recipes {
		card.Recipes[i] = peers.FullRecipe(recipe)
	}
	return card, faults.Err()
}
