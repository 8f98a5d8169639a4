package node

import (
	"strings"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/repo"
)

// ENCFile names an external node classifier's output in positions.
const ENCFile = "ENC"

// A Classification is what a Puppet ENC says of a node.
type Classification struct {
	Classes     []Class // in document order
	Parameters  *value.Map
	Environment value.Value // null if it names none
}

// A Class is a recipe that an ENC names, with the parameters that it gives.
type Class struct {
	Item
	Parameters *value.Map
}

// ReadENC reads an ENC's YAML or JSON. Output that says nothing is an error, since
// a node with no classes is what a broken classifier would otherwise look like.
func ReadENC(output []byte) (*Classification, diag.List) {
	var reader datafile.Reader
	doc, err := reader.YAML(ENCFile, output)
	if err != nil {
		return nil, diag.From(err)
	}
	keys := []string{"classes", "parameters", "environment"}
	const shape = `An ENC prints a YAML map of "classes", "parameters" and "environment". For a node with no classes, print "classes: []".`
	switch {
	case doc.IsNull():
		return nil, diag.List{diag.New(diag.Pos{File: ENCFile}, "ENC printed nothing", "It gave no classification.").WithHint(shape)}
	case doc.Kind() != value.MapKind:
		return nil, diag.List{diag.New(doc.Origin, "wrong shape", "The ENC printed a %s, not a map.", doc.Kind()).WithHint(shape)}
	}
	faults := reader.Warnings
	e := &Classification{}
	known := 0
	for key, v := range doc.Map().All() {
		switch key {
		case "classes":
			faults.Add(e.readClasses(v))
		case "parameters":
			e.Parameters = v.Map()
			faults.Add(repo.Want(v, key, value.MapKind))
		case "environment":
			e.Environment = v
			faults.Add(repo.Want(v, key, value.StringKind))
		default:
			if diag.Nearest(key, keys) != "" { // any other is for some other reader
				faults.Add(repo.UnknownKey(v.Origin, "An ENC's output", key, keys))
			}
			continue
		}
		known++
	}
	if known == 0 && !faults.HasErrors() {
		faults.Add(diag.New(doc.Origin, "wrong shape", "The ENC printed none of the keys that classify a node.").WithHint(shape))
	}
	return e, faults
}

func (e *Classification) readClasses(classes value.Value) (faults diag.List) {
	add := func(name string, pos diag.Pos, parameters value.Value) {
		it, err := ParseItem(strings.TrimPrefix(name, "::"), pos)
		if err == nil && (it.Role != "" || it.Version != "") {
			err = diag.New(pos, "invalid class", "%q is not the name of a class.", name).WithHint(`Write "cookbook" or "cookbook::recipe".`)
		}
		if err == nil && !parameters.Equal(value.String("")) { // some classifiers print '' for none
			err = repo.Want(parameters, "The parameters of class "+name, value.MapKind)
		}
		faults.Add(err)
		if err == nil {
			e.Classes = append(e.Classes, Class{it, parameters.Map()})
		}
	}
	switch classes.Kind() {
	case value.NullKind:
	case value.MapKind:
		for name, parameters := range classes.Map().All() {
			add(name, parameters.Origin, parameters)
		}
	case value.ListKind:
		for _, item := range classes.List() {
			if item.Kind() == value.StringKind {
				add(item.Str(), item.Origin, value.Value{})
			} else {
				faults.Add(diag.New(item.Origin, "wrong shape", "A list of classes holds names, not the %s %s.", item.Kind(), item.Brief()).
					WithHint("To give parameters, make classes a map from each name to its parameters."))
			}
		}
	default:
		faults.Add(diag.New(classes.Origin, "wrong shape", "classes is a list or a map, not the %s %s.",
			classes.Kind(), classes.Brief()).WithHint("Write classes: [name]."))
	}
	return faults
}
