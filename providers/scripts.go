package providers

// Scripts is what a plan carries of the providers that cookbooks declare. It is
// enough to run them without the repo.
type Scripts struct {
	Providers []Script `json:"providers"` // each after the one it extends
	// Files are those that declare actions, and all that they load.
	Files []File `json:"files,omitempty"`
	// Types gives the names of each type's properties, since a step holds only
	// those that are set.
	Types map[string][]string `json:"types,omitempty"`
}

// A Script is one provider that a cookbook declares.
type Script struct {
	Name    string   `json:"name"`
	Extends string   `json:"extends,omitempty"`
	File    string   `json:"file,omitempty"`    // where its actions are declared, if it has any
	Expands []string `json:"expands,omitempty"` // the actions that it makes of other resources
}

// A File is Starlark source.
type File struct {
	Name  string            `json:"name"`
	Text  string            `json:"text"`
	Loads map[string]string `json:"loads,omitempty"` // the file behind each label
}
