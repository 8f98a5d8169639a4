package secrets

import (
	"path"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/repo"
)

// An Audited is one encrypted file of a repo, with who can open it.
type Audited struct {
	Name string // a secret's, or an item's after BagPrefix
	File string
	Readers
}

// Audit returns every secret of a repo, and every item of the secret data bags that holds one.
func Audit(r *repo.Repo, bags []string) ([]Audited, error) {
	names, err := Names(r)
	if err != nil {
		return nil, err
	}
	var all []Audited
	var faults diag.List
	audit := func(name, file string, ciphertexts ...string) {
		readers, err := readersOfFile(r, file, ciphertexts)
		if err == nil && len(ciphertexts) > 0 {
			all = append(all, Audited{name, file, readers})
		}
		faults.Add(err)
	}
	for _, name := range names {
		s, _, err := Read(r, name)
		if err != nil {
			faults.Add(err)
			continue
		}
		audit(name, Root+"/"+name+Suffix, s.Ciphertext)
	}
	for _, bag := range bags {
		for _, item := range r.Stems("data_bags/"+bag, ".json") {
			file := path.Join("data_bags", bag, item+".json")
			ciphertexts, err := itemCiphertexts(r, file)
			faults.Add(err)
			audit(BagPrefix+bag+"/"+item, file, ciphertexts...)
		}
	}
	return all, faults.Err()
}

func itemCiphertexts(r *repo.Repo, file string) (ciphertexts []string, err error) {
	item, err := r.Data(file)
	if err != nil {
		return nil, err
	}
	_, err = item.Rewrite(func(leaf value.Value) (value.Value, error) {
		if IsArmored(leaf.Str()) {
			ciphertexts = append(ciphertexts, leaf.Str())
		}
		return leaf, nil
	})
	return ciphertexts, err
}

// readersOfFile joins the readers of all that one file holds.
func readersOfFile(r *repo.Repo, file string, ciphertexts []string) (all Readers, err error) {
	listed, _, err := Recipients(r, file)
	if err != nil {
		return all, err
	}
	for _, ciphertext := range ciphertexts {
		readers, err := ReadersOf(ciphertext, listed)
		if err != nil {
			return all, diag.New(diag.Pos{File: file}, "damaged secret", "Nobody can open it: %v.", err).
				WithHint(`Put back an earlier version, or store it again with "simmer secret set".`)
		}
		all.Listed, all.Unlisted = union(all.Listed, readers.Listed), union(all.Unlisted, readers.Unlisted)
		all.Missing, all.Unsure = union(all.Missing, readers.Missing), union(all.Unsure, readers.Unsure)
	}
	return all, nil
}

func union(names, more []string) []string {
	return append(names, slices.DeleteFunc(more, func(name string) bool { return slices.Contains(names, name) })...)
}
