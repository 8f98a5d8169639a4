package files

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// The tags of an ACL's entries, in the order that Linux keeps them.
const (
	tagOwner      = 0x01
	tagUser       = 0x02
	tagGroupOwner = 0x04
	tagGroup      = 0x08
	tagMask       = 0x10
	tagOther      = 0x20
)

// An aclEntry has the layout of Linux's.
type aclEntry struct {
	Tag, Rights uint16
	ID          uint32
}

// An acl is in order, and always has the owner, the owning group and the others.
type acl []aclEntry

const noID = 1<<32 - 1

func aclOfMode(mode uint32) acl {
	return acl{{tagOwner, uint16(mode >> 6 & 7), noID}, {tagGroupOwner, uint16(mode >> 3 & 7), noID}, {tagOther, uint16(mode & 7), noID}}
}

func (a acl) rights(tag uint16) (rights uint32, found bool) {
	i := slices.IndexFunc(a, func(e aclEntry) bool { return e.Tag == tag })
	if i < 0 {
		return 0, false
	}
	return uint32(a[i].Rights), true
}

// mode returns the bits of the owner, the group and the others. With masked, the mask stands for the group, as it does for stat.
func (a acl) mode(masked bool) uint32 {
	owner, _ := a.rights(tagOwner)
	group, _ := a.rights(tagGroupOwner)
	other, _ := a.rights(tagOther)
	if mask, has := a.rights(tagMask); has && masked {
		group = mask
	}
	return owner<<6 | group<<3 | other
}

func (a acl) named() acl {
	return slices.DeleteFunc(slices.Clone(a), func(e aclEntry) bool { return e.Tag != tagUser && e.Tag != tagGroup })
}

// effective returns the list with the rights that its mask lets through, under the narrowest mask that allows those.
func (a acl) effective() acl {
	mask, has := a.rights(tagMask)
	if !has {
		return a
	}
	named := a.named()
	for i := range named {
		named[i].Rights &= uint16(mask)
	}
	return newACL(a.mode(false)&(0o707|mask<<3), named)
}

// withMode returns the list as chmod leaves it.
func (a acl) withMode(mode uint32) acl {
	if _, has := a.rights(tagMask); !has {
		return aclOfMode(mode)
	}
	a = slices.Clone(a)
	for i, e := range a {
		if shift, isInMode := map[uint16]int{tagOwner: 6, tagMask: 3, tagOther: 0}[e.Tag]; isInMode {
			a[i].Rights = uint16(mode >> shift & 7)
		}
	}
	return a
}

// newACL returns one whose mask takes nothing from its named entries.
func newACL(mode uint32, named acl) acl {
	all := append(aclOfMode(mode), named...)
	mask := aclEntry{tagMask, uint16(mode >> 3 & 7), noID}
	for _, e := range named {
		mask.Rights |= e.Rights
	}
	if len(named) > 0 {
		all = append(all, mask)
	}
	slices.SortStableFunc(all, func(a, b aclEntry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	return all
}

// A wantedACL is the named entries that a recipe gives, for what can be searched or run and for what cannot.
type wantedACL struct{ searchable, plain acl }

func readACL(ctx context.Context, t *providers.Turn, property string) (*wantedACL, error) {
	if t.Props.Get(property).IsNull() {
		return nil, nil
	}
	w := &wantedACL{}
	for _, text := range slices.Backward(t.Props.Get(property).Strings()) { // of two for one account, the later counts
		kind, rest, _ := strings.Cut(text, ":")
		name, letters, _ := strings.Cut(rest, ":")
		e, find := aclEntry{Tag: tagUser}, t.Host.UserID
		if strings.HasPrefix(kind, "g") {
			e.Tag, find = tagGroup, t.Host.GroupID
		}
		var err error
		if e.ID, err = find(ctx, name); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(w.plain, func(other aclEntry) bool { return other.Tag == e.Tag && other.ID == e.ID }) {
			continue
		}
		mode := value.String("o=" + strings.ReplaceAll(letters, "-", ""))
		w.plain = append(w.plain, aclEntry{e.Tag, uint16(resources.ApplyMode(mode, 0, false)), e.ID})
		w.searchable = append(w.searchable, aclEntry{e.Tag, uint16(resources.ApplyMode(mode, 0, true)), e.ID})
	}
	return w, nil
}

// acls is all that decides who may use a file or folder, but for its owners.
type acls struct {
	access, defaults acl
	special          uint32 // the set-id and sticky bits
	isFolder         bool
}

const aclVersion = 2

func aclsOf(xattrs []host.Xattr, have host.Info) acls {
	lists := acls{access: aclOfMode(have.Mode), special: have.Mode &^ 0o777, isFolder: have.Kind == host.Folder}
	for _, x := range xattrs {
		into := map[string]*acl{host.AccessACL: &lists.access, host.DefaultACL: &lists.defaults}[x.Name]
		if into != nil && len(x.Value) > 4 {
			*into = make(acl, (len(x.Value)-4)/binary.Size(aclEntry{}))
			_, _ = binary.Decode(x.Value[4:], binary.LittleEndian, *into) // it has been sized to fit
		}
	}
	return lists
}

// with returns the lists that a recipe's entries make of these, and its mode, which newMode applies.
// A right that the old mask withheld does not come into force with the new one.
func (lists acls) with(newMode func(uint32) uint32, access, defaults *wantedACL) acls {
	bits := newMode(lists.special | lists.access.effective().mode(false))
	switch {
	case access == nil:
		lists.access = lists.access.withMode(newMode(lists.mode()))
	case lists.isFolder || bits&0o111 != 0:
		lists.access = newACL(bits, access.searchable)
	default:
		lists.access = newACL(bits, access.plain)
	}
	lists.special = bits &^ 0o777
	if defaults != nil && lists.isFolder {
		lists.defaults = nil
		if len(defaults.searchable) > 0 {
			lists.defaults = newACL(bits, defaults.searchable)
		}
	}
	return lists
}

func (lists acls) mode() uint32 { return lists.special | lists.access.mode(true) }

// over returns a file's extended attributes with these lists in the place of its own.
func (lists acls) over(xattrs []host.Xattr) []host.Xattr {
	all := slices.DeleteFunc(append([]host.Xattr{}, xattrs...), func(x host.Xattr) bool { return x.Name == host.AccessACL || x.Name == host.DefaultACL })
	for i, list := range []acl{lists.access, lists.defaults} {
		if len(list.named()) > 0 || i > 0 && list != nil {
			data, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, aclVersion), binary.LittleEndian, list) // its size is fixed
			all = append(all, host.Xattr{Name: []string{host.AccessACL, host.DefaultACL}[i], Value: data})
		}
	}
	return all
}

// describe returns the rights in force that the mode does not show, as getfacl spells them.
func (lists acls) describe(view *host.View) string {
	var words []string
	for i, list := range []acl{lists.access.effective(), lists.defaults} {
		for _, e := range list {
			isInMode := i == 0 && e.Tag != tagUser && e.Tag != tagGroup && (e.Tag != tagGroupOwner || len(list.named()) == 0)
			if isInMode {
				continue
			}
			who := map[uint16]string{tagOwner: "user:", tagGroupOwner: "group:", tagMask: "mask:", tagOther: "other:"}[e.Tag]
			switch e.Tag {
			case tagUser:
				who = "user:" + view.UserName(e.ID)
			case tagGroup:
				who = "group:" + view.GroupName(e.ID)
			}
			rights := []string{"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"}[e.Rights&7]
			words = append(words, []string{"", "default:"}[i]+who+":"+rights)
		}
	}
	return cmp.Or(strings.Join(words, " "), "no ACL")
}
