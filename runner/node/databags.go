package node

import (
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

const bagRoot = "data_bags"

// DataBags reads a repo's data bags, each item once.
type DataBags struct {
	repo  *repo.Repo
	items map[string]value.Value // by the file's path without its suffix
	bags  map[string]*bagIndex
}

// A bagIndex lists a bag's files, and the ids of the first of them.
type bagIndex struct {
	stems   []string // in byte order
	scanned int      // how many of those are in byID
	byID    map[string]value.Value
}

// NewDataBags returns the data bags of r.
func NewDataBags(r *repo.Repo) *DataBags {
	return &DataBags{repo: r, items: map[string]value.Value{}, bags: map[string]*bagIndex{}}
}

// IDs returns the ids of a bag's items, in byte order.
func (b *DataBags) IDs(bag string) ([]string, error) {
	index, err := b.index(bag)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(index.stems))
	for i := 0; i < len(ids) && err == nil; i++ {
		ids[i], _, err = b.read(bag, index.stems[i])
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// Item returns one item. It is found by its "id", which is usually its file's name.
func (b *DataBags) Item(bag, id string) (value.Value, error) {
	index, err := b.index(bag)
	if err != nil {
		return value.Value{}, err
	}
	if _, named := slices.BinarySearch(index.stems, id); named {
		if found, item, err := b.read(bag, id); err != nil || found == id {
			return item, err
		}
	}
	item, known := index.byID[id]
	for ; !known && index.scanned < len(index.stems); index.scanned++ {
		var found string
		if found, item, err = b.read(bag, index.stems[index.scanned]); err != nil {
			return item, err
		}
		if _, taken := index.byID[found]; !taken {
			index.byID[found] = item
		}
		known = found == id
	}
	if known {
		return item, nil
	}
	ids, _ := b.IDs(bag) // all have been read
	return value.Value{}, diag.New(diag.Pos{}, "missing data bag item", "Data bag %q has no item %q.", bag, id).
		WithHint(diag.Suggest(id, ids)).WithHint("Add " + bagRoot + "/" + bag + "/" + id + ".json.")
}

// Has reports whether there is a bag of that name. One that cannot be read counts, so that reading it says why.
func (b *DataBags) Has(bag string) bool {
	_, found, err := b.repo.Find(bagRoot + "/" + bag)
	return found || err != nil
}

func (b *DataBags) index(bag string) (*bagIndex, error) {
	if index := b.bags[bag]; index != nil {
		return index, nil
	}
	e, _, err := b.repo.Find(bagRoot + "/" + bag)
	if err == nil && (!e.IsDir || !cookbook.ValidName(bag)) {
		var bags []string
		entries, _ := b.repo.Entries(bagRoot)
		for _, e := range entries {
			bags = append(bags, e.Name)
		}
		err = diag.New(diag.Pos{}, "missing data bag", "There is no data bag %q in %s/.", bag, bagRoot).
			WithHint(diag.Suggest(bag, bags)).WithHint("Add a folder of that name, with a JSON file for each item.")
	}
	if err != nil {
		return nil, err
	}
	b.bags[bag] = &bagIndex{stems: b.repo.Stems(bagRoot+"/"+bag, dataSuffixes...), byID: map[string]value.Value{}}
	return b.bags[bag], nil
}

func (b *DataBags) read(bag, stem string) (id string, item value.Value, err error) {
	key := bagRoot + "/" + bag + "/" + stem
	item, ok := b.items[key]
	if !ok {
		file, err := b.repo.Only(key, dataSuffixes...)
		if err == nil {
			item, err = b.repo.Map(file)
		}
		if err != nil {
			return "", item, err
		}
		if raw := item.Map().Get("raw_data"); raw.Kind() == value.MapKind && item.Map().Get("json_class").Str() == "Chef::DataBagItem" {
			item = raw
		}
		b.items[key] = item
	}
	if given := item.Map().Get("id"); !given.IsNull() {
		return given.String(), item, nil
	}
	return stem, item, nil
}
