package providers

import "slices"

// A Registry holds providers in the order that decides between them: built-in
// ones first, and the last that fits a node wins.
type Registry struct {
	ordered []*Provider
	byName  map[string]*Provider
}

// NewRegistry returns a Registry of the given providers.
func NewRegistry(providers ...*Provider) *Registry {
	r := &Registry{byName: make(map[string]*Provider, len(providers))}
	for _, p := range providers {
		r.Add(p)
	}
	return r
}

// Add puts p after all the others, and takes away one of the same name.
func (r *Registry) Add(p *Provider) {
	if old := r.byName[p.Name]; old != nil {
		r.ordered = slices.DeleteFunc(r.ordered, func(other *Provider) bool { return other == old })
	}
	r.ordered = append(r.ordered, p)
	r.byName[p.Name] = p
}

// Find returns the named provider, or nil.
func (r *Registry) Find(name string) *Provider { return r.byName[name] }

// All returns the providers in order.
func (r *Registry) All() []*Provider { return slices.Clone(r.ordered) }

// Names returns the providers' names in order.
func (r *Registry) Names() []string {
	names := make([]string, len(r.ordered))
	for i, p := range r.ordered {
		names[i] = p.Name
	}
	return names
}
