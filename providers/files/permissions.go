package files

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// permissions is one turn of that resource.
type permissions struct {
	*providers.Turn
	root          string
	device        uint64
	owners        host.Meta
	acl, defaults *wantedACL // nil where it is left alone
}

func setPermissions(ctx context.Context, t *providers.Turn) error {
	root, err := PathProp(t, "path")
	if err != nil {
		return err
	}
	root, have, err := t.Host.FollowSafely(root)
	if err != nil {
		return err
	}
	if !have.Exists() {
		return &host.MissingError{Need: host.NeedFile, Name: root, Hint: "check the path, or make it in an earlier step"}
	}
	if t.Props.Get("recursive").Bool() && have.Kind == host.Folder {
		if system, err := t.Host.IsSystemFolder(root); system || root == "/" || err != nil {
			return errors.Join(fmt.Errorf("cannot change all of %s: it is a system folder; check its path", root), err)
		}
	}
	p := permissions{Turn: t, root: root, device: have.Dev}
	var errs [3]error
	p.owners, errs[0] = WantedMeta(ctx, t, "owner", "group", "")
	p.acl, errs[1] = readACL(ctx, t, "acl")
	p.defaults, errs[2] = readACL(ctx, t, "default_acl")
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return p.walk(ctx, ".", have)
}

func (p permissions) walk(ctx context.Context, name string, have host.Info) error {
	full := path.Join(p.root, name)
	if err := errors.Join(p.align(full, have), ctx.Err()); err != nil || have.Kind != host.Folder || !p.Props.Get("recursive").Bool() {
		return err
	}
	names, err := p.Host.List(full)
	if err != nil {
		return err
	}
	for _, inner := range names {
		inner = path.Join(name, inner)
		info, err := p.Host.Stat(path.Join(p.root, inner))
		if err != nil {
			return err
		}
		isMount := info.Kind == host.Folder && info.Dev != p.device && info.Dev != 0 && p.device != 0 // what a dry run has only foreseen has none
		if !info.Exists() || isMount || Matches(p.Props.Get("keep"), inner) {
			continue
		}
		if err := p.walk(ctx, inner, info); err != nil {
			return err
		}
	}
	return nil
}

// align proposes what one path needs.
func (p permissions) align(full string, have host.Info) error {
	isFolder := have.Kind == host.Folder
	mode := p.Props.Get("mode")
	if !isFolder && !p.Props.Get("files_mode").IsNull() {
		mode = p.Props.Get("files_mode")
	}
	op := host.SetMeta{Path: full, Kind: have.Kind, Meta: p.owners}
	if !mode.IsNull() && have.Kind != host.Symlink {
		op.Meta.Mode = new(resources.ApplyMode(mode, keptBits(have, p.owners), isFolder))
	}
	var was, now []string
	if (p.acl != nil || p.defaults != nil && isFolder) && (isFolder || have.Kind == host.Regular) {
		xattrs, err := p.Host.Xattrs(full, have.Kind)
		if err != nil {
			return err
		}
		lists := aclsOf(xattrs, have)
		lists.special &= keptBits(have, p.owners)
		wanted := lists.with(mode, p.acl, p.defaults)
		op.Meta.Mode = new(wanted.mode())
		if before, after := lists.describe(p.Host), wanted.describe(p.Host); before != after {
			was, now, op.Xattrs = []string{before}, []string{after}, wanted.over(xattrs)
		}
	}
	if from, to := drift(p.Host, have, op.Meta); to != "" {
		was, now = append([]string{from}, was...), append([]string{to}, now...)
	}
	if now != nil {
		p.Propose(providers.Change{Summary: "change " + full, From: strings.Join(was, ", "), To: strings.Join(now, ", "), Op: op})
	}
	return nil
}

// keptBits returns the mode that a symbolic one starts from. As with chown, a file's set-id bits do not pass to a new owner or group.
func keptBits(have host.Info, want host.Meta) uint32 {
	bits := have.Mode
	if have.Kind == host.Regular && want.UID != nil && *want.UID != have.UID {
		bits &^= 0o4000
	}
	if have.Kind == host.Regular && want.GID != nil && *want.GID != have.GID {
		bits &^= 0o2000
	}
	return bits
}
