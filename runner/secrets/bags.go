package secrets

import (
	"slices"
	"strconv"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// BagPrefix starts the name of a secret that is a string in a data bag.
const BagPrefix = "data_bag:"

// Describe returns the plan's entry for ciphertext that is kept in a file of the repo.
func Describe(r *repo.Repo, name, file, ciphertext string) (plan.Secret, error) {
	s := plan.Secret{Name: name, Ciphertext: ciphertext}
	recipients, _, err := Recipients(r, file)
	for _, recipient := range recipients {
		s.Recipients = append(s.Recipients, recipient.String())
	}
	return s, err
}

// Read returns the named secret of a repo, and whether it has one.
func Read(r *repo.Repo, name string) (s plan.Secret, found bool, err error) {
	file, err := File(name)
	if err == nil {
		file, err = r.First(file, "")
	}
	if file == "" {
		return s, false, err
	}
	data, err := r.Bytes(file)
	if err != nil {
		return s, true, err
	}
	ciphertext, err := Armored(file, data)
	if err != nil {
		return s, true, err
	}
	s, err = Describe(r, name, file, ciphertext)
	return s, true, err
}

// Missing returns the error for a secret that a repo lacks.
func Missing(r *repo.Repo, name string) *diag.Diagnostic {
	names, _ := Names(r) // they are only for the suggestion
	return diag.New(diag.Pos{}, "missing secret", "There is no %s/%s%s.", Root, name, Suffix).
		WithHint(diag.Suggest(name, names)).WithHint(`Store it with "simmer secret set ` + name + `".`)
}

// RewriteItem returns an item of a secret data bag in which change has replaced each
// string but the id and what Chef has encrypted. change also gets the string's dotted path.
func RewriteItem(item value.Value, change func(path string, text value.Value) (value.Value, error)) (value.Value, error) {
	var rewrite func(path string, v value.Value) (value.Value, error)
	rewrite = func(path string, v value.Value) (_ value.Value, err error) {
		switch v.Kind() {
		case value.StringKind:
			if path != ".id" {
				return change(path[1:], v)
			}
		case value.ListKind:
			items := slices.Clone(v.List())
			for i := 0; i < len(items) && err == nil; i++ {
				items[i], err = rewrite(path+"."+strconv.Itoa(i), items[i])
			}
			return value.List(items...).At(v.Origin), err
		case value.MapKind:
			if IsChefEncrypted(v) {
				break
			}
			m := value.NewMap(v.Map().Len())
			for _, e := range v.Map().Entries() {
				if e.Value, err = rewrite(path+"."+e.Key, e.Value); err != nil {
					break
				}
				m.Put(e)
			}
			return m.Value().At(v.Origin), err
		}
		return v, nil
	}
	return rewrite("", item)
}
