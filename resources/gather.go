package resources

import "simmer/internal/value"

// A Gathering says that a resource carries out all those of another type in its plan, wherever they are declared.
type Gathering struct {
	Type string // the type that it gathers
	Into string // the property that the compiler fills with a list of Gathered
}

// Gathered is one resource that another carries out.
type Gathered struct {
	Name    string
	Props   *value.Map
	Removed bool // it is declared only to be taken away
}

// Value returns g as an item of Gathering.Into.
func (g Gathered) Value() value.Value {
	m := &value.Map{}
	m.Set("name", value.String(g.Name))
	if g.Removed {
		m.Set("removed", value.Bool(true))
	} else {
		m.Set("properties", g.Props.Value())
	}
	return m.Value()
}

// GatheredFrom is the reverse of Gathered.Value.
func GatheredFrom(item value.Value) Gathered {
	m := item.Map()
	return Gathered{Name: m.Get("name").Str(), Props: m.Get("properties").Map(), Removed: m.Get("removed").Bool()}
}
