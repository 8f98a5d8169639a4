package packages

import (
	"slices"

	"simmer/internal/value"
)

// joinInstalls makes one list of two installs from a repository that differ only in
// their names and versions.
func joinInstalls(action string, first, second *value.Map) *value.Map {
	var names, versions []value.Value
	var rests []value.Value
	for _, props := range []*value.Map{first, second} {
		for i, name := range props.Get("package_name").Items() {
			if slices.ContainsFunc(names, name.Equal) {
				return nil
			}
			names, versions = append(names, name), append(versions, value.String(""))
			if !props.Get("version").IsNull() {
				versions[len(versions)-1] = props.Get("version").Items()[i]
			}
		}
		rest := props.Clone()
		rest.Delete("package_name")
		rest.Delete("version")
		rests = append(rests, rest.Value())
	}
	if action != "install" || !rests[0].Equal(rests[1]) || !first.Get("source").IsNull() || !first.Get("responses").IsNull() {
		return nil
	}
	joined := rests[0].Map().Clone()
	joined.Set("package_name", value.List(names...))
	joined.Set("version", value.List(versions...))
	return joined
}
