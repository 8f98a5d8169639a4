package resources

import "slices"

// A Membership is what a resource says of a user's being in a group.
type Membership struct {
	User, Group string // one is empty for a whole list, which keeps out all but Others
	Member      bool
	Others      []string // not nil for a whole list
	// Doubts marks a list that does not say whether it is whole. It takes nobody out, and fails if there are others.
	Doubts bool
	// List is the property that says so, and Index the entry.
	List  string
	Index int
}

// Excludes reports whether m keeps out the member that other names.
func (m Membership) Excludes(other Membership) bool {
	switch {
	case m.Member:
		return false
	case m.Others == nil:
		return m.User == other.User && m.Group == other.Group
	case m.User == "":
		return m.Group == other.Group && !slices.Contains(m.Others, other.User)
	}
	return m.User == other.User && !slices.Contains(m.Others, other.Group)
}

func userMemberships(r Declared) (all []Membership) {
	user, groups := r.text("username"), r.texts("groups")
	for i, group := range groups {
		all = append(all, Membership{User: user, Group: group, Member: true, List: "groups", Index: i})
	}
	if r.has("groups") && !r.flag("append") {
		all = append(all, Membership{User: user, Others: groups, List: "groups"})
	}
	return all
}

func groupMemberships(r Declared) (all []Membership) {
	group, members := r.text("group_name"), r.texts("members")
	for i, user := range members {
		all = append(all, Membership{User: user, Group: group, Member: true, List: "members", Index: i})
	}
	for i, user := range r.texts("excluded_members") {
		all = append(all, Membership{User: user, Group: group, List: "excluded_members", Index: i})
	}
	if r.has("members") && !r.flag("append") {
		all = append(all, Membership{Group: group, Others: members, List: "members", Doubts: !r.has("append")})
	}
	return all
}

// texts returns the items of a list property. It is never nil.
func (r Declared) texts(prop string) []string {
	texts := []string{}
	for _, item := range r.Props.Get(prop).Items() {
		texts = append(texts, r.Plain(item))
	}
	return texts
}
