package files

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"strings"

	"simmer/internal/glob"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
)

// permissions is one turn of that resource.
type permissions struct {
	*providers.Turn
	root          string
	keep          glob.Set
	owners        host.Meta
	acl, defaults *wantedACL // nil where it is left alone

	differing []difference
	names     map[inode]uint64 // how many names the walk has met of each file that has several
}

type inode struct{ device, number uint64 }

// A difference is the change that one path needs.
type difference struct {
	path   string
	have   host.Info
	change providers.Change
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
	p := &permissions{Turn: t, root: root, keep: Patterns(t, "keep"), names: map[inode]uint64{}}
	var errs [3]error
	p.owners, errs[0] = WantedMeta(ctx, t, "owner", "group", "")
	p.acl, errs[1] = readACL(ctx, t, "acl")
	p.defaults, errs[2] = readACL(ctx, t, "default_acl")
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if err := p.walk(ctx, ".", have); err != nil {
		return err
	}
	p.propose()
	return nil
}

// walk takes a folder after what it holds, since a hard link is trusted or not by who has owned its folder so far.
func (p *permissions) walk(ctx context.Context, name string, have host.Info) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	full := path.Join(p.root, name)
	names, err := p.entries(full, have)
	if err != nil {
		return err
	}
	for _, inner := range names {
		inner = path.Join(name, inner)
		at := path.Join(p.root, inner)
		info, err := p.Host.Stat(at)
		if err != nil {
			return err
		}
		if !info.Exists() || p.keep.Matches(inner) || p.Host.IsMountPoint(at, info) || p.Host.IsStateDir(info) {
			continue
		}
		if err := p.walk(ctx, inner, info); err != nil {
			return err
		}
	}
	if p.OnlyPath != "" && p.OnlyPath != full {
		return nil
	}
	if have.Kind != host.Folder && have.Links > 1 {
		id := inode{have.Dev, have.Ino}
		p.names[id]++
		if p.names[id] > 1 {
			return nil
		}
	}
	return p.compare(ctx, full, have)
}

// entries returns the names within full that the walk must take.
func (p *permissions) entries(full string, have host.Info) ([]string, error) {
	if have.Kind != host.Folder || !p.Props.Get("recursive").Bool() {
		return nil, nil
	}
	if p.OnlyPath == "" {
		return p.Host.List(full)
	}
	below, isBelow := strings.CutPrefix(p.OnlyPath, full+"/")
	if !isBelow {
		return nil, nil
	}
	next, _, _ := strings.Cut(below, "/")
	return []string{next}, nil
}

// propose asks for the changes, but for those that would reach out of the tree through a hard link.
func (p *permissions) propose() {
	var shared []string
	for _, d := range p.differing {
		met := p.names[inode{d.have.Dev, d.have.Ino}]
		if met > 0 && met < d.have.Links && d.path != p.root && p.OnlyPath == "" {
			shared = append(shared, d.path)
			continue
		}
		p.Propose(d.change)
	}
	if len(shared) > 1 {
		shared[0] += fmt.Sprintf(" and %d more", len(shared)-1)
	}
	if len(shared) > 0 {
		p.Log(slog.LevelWarn, "left alone, for having a hard link outside the tree: "+shared[0]+"; put a copy in its place, or name it in keep")
	}
}

// compare notes what one path needs.
func (p *permissions) compare(ctx context.Context, full string, have host.Info) error {
	isFolder := have.Kind == host.Folder
	mode := p.Props.Get("mode")
	if !isFolder && !p.Props.Get("files_mode").IsNull() {
		mode = p.Props.Get("files_mode")
	}
	var withheld uint32
	newMode := func(old uint32) uint32 { return resources.ApplyMode(mode, old, isFolder) &^ withheld }
	if opens := have.Mode&0o007 == 0 && newMode(have.Mode)&0o007 != 0; opens && full != p.root {
		managed, err := p.managedPaths(ctx)
		if err != nil {
			return err
		}
		if managed[full] {
			withheld = 0o007
		}
	}
	op := host.SetMeta{Path: full, Kind: have.Kind, Meta: p.owners}
	if !mode.IsNull() && have.Kind != host.Symlink {
		op.Meta.Mode = new(newMode(keptBits(have, p.owners)))
	}
	var was, now []string
	if (p.acl != nil || p.defaults != nil && isFolder) && (isFolder || have.Kind == host.Regular) {
		xattrs, err := p.Host.Xattrs(full, have.Kind)
		if err != nil {
			return err
		}
		lists := aclsOf(xattrs, have)
		lists.special &= keptBits(have, p.owners)
		wanted := lists.with(newMode, p.acl, p.defaults)
		op.Meta.Mode = new(wanted.mode())
		if before, after := lists.describe(p.Host), wanted.describe(p.Host); before != after {
			was, now, op.Xattrs = []string{before}, []string{after}, wanted.over(xattrs)
		}
	}
	if from, to := drift(p.Host, have, op.Meta); to != "" {
		was, now = append([]string{from}, was...), append([]string{to}, now...)
	}
	if now != nil {
		change := providers.Change{Summary: "change " + full, From: strings.Join(was, ", "), To: strings.Join(now, ", "), Op: op}
		p.differing = append(p.differing, difference{full, have, change})
	}
	return nil
}

// managedPaths returns the files and folders that other resources decide. One of them that is
// closed to other users may hold a secret, so a mode that is meant for a whole tree does not open it.
func (p *permissions) managedPaths(ctx context.Context) (map[string]bool, error) {
	return providers.Cached(p.Turn, "permissions managed", func() (map[string]bool, error) {
		claims, err := p.Claims(ctx, func(c claim.Claim) bool { return c.Thing.HasPath() && c.Decides() })
		paths := map[string]bool{}
		for _, c := range claims {
			name := c.Name
			if c.Home != "" {
				account, _ := p.Host.User(ctx, c.Home) // one that is missing has no files yet
				name = path.Join("/", account.Home, name)
			}
			found, _, _ := p.Host.Follow(name) // its own turn reports a failure
			paths[found] = true
		}
		return paths, err
	})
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
