// Package files provides the resources that manage files, folders and links.
package files

import (
	"context"
	"fmt"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{
		{
			Name: "file", Provides: []string{"file", "template", "cookbook_file"},
			Doc: "Stages a file beside its target, and renames it into place.",
			Actions: map[string]providers.Action{
				"create": createFile, "create_if_missing": createFile, "touch": createFile, "delete": Delete,
			},
			ReadsOnlyFiles: func(_ string, props *value.Map) bool {
				_, size := props.Get("content").Blob()
				if resources.IsSymbolicMode(props.Get("mode").Str()) { // it may take another round
					return false
				}
				return size <= 1<<20 && props.Get("checksum").IsNull() // a large file is not worth reading twice
			},
		},
		{
			Name: "directory", Provides: []string{"directory"},
			Doc:            "Makes and removes folders. A removal never follows a link or enters a mount point.",
			Actions:        map[string]providers.Action{"create": createDirectory, "delete": deleteDirectory},
			ReadsOnlyFiles: func(action string, props *value.Map) bool { return action == "create" && !props.Get("purge").Bool() },
		},
		{
			Name: "remote_directory", Provides: []string{"remote_directory", "template_directory"},
			Doc: "Copies a tree file by file, each atomically.",
			Actions: map[string]providers.Action{
				"create": createTree, "create_if_missing": createTree, "delete": deleteDirectory,
			},
		},
		{
			Name: "permissions", Provides: []string{"permissions"},
			Doc:     "Changes each path by its own handle, and writes ACLs itself, with no `setfacl`.",
			Actions: map[string]providers.Action{"set": setPermissions},
		},
		{
			Name: "link", Provides: []string{"link"},
			Doc:            "Makes a link beside its place, and renames it into place.",
			Actions:        map[string]providers.Action{"create": createLink, "delete": deleteLink},
			ReadsOnlyFiles: func(string, *value.Map) bool { return true },
		},
	}
}

// WantedMeta reads the named owner, group and mode properties.
func WantedMeta(ctx context.Context, t *providers.Turn, owner, group, mode string) (host.Meta, error) {
	var meta host.Meta
	if name := t.Props.Get(owner); !name.IsNull() {
		id, err := t.Host.UserID(ctx, name.String())
		if err != nil {
			return meta, err
		}
		meta.UID = &id
	}
	if name := t.Props.Get(group); !name.IsNull() {
		id, err := t.Host.GroupID(ctx, name.String())
		if err != nil {
			return meta, err
		}
		meta.GID = &id
	}
	if bits, ok := resources.ModeBits(t.Props.Get(mode)); ok {
		meta.Mode = &bits
	}
	return meta, nil
}

// withSymbolicMode gives meta the mode that a symbolic one makes of what is there, or of a new thing's usual one.
func withSymbolicMode(t *providers.Turn, meta host.Meta, have host.Info, kind host.Kind) (_ host.Meta, symbolic bool) {
	mode := t.Props.Get("mode")
	if meta.Mode != nil || mode.IsNull() {
		return meta, false
	}
	if have.Kind != kind {
		have.Mode = map[host.Kind]uint32{host.Regular: 0o644, host.Folder: 0o755}[kind]
	}
	meta.Mode = new(resources.ApplyMode(mode, keptBits(have, meta), kind == host.Folder))
	return meta, true
}

// drift describes how have differs from want, as "owner a, mode 0644" on each
// side. Both are empty if it does not. Of something new, only to is given.
func drift(view *host.View, have host.Info, want host.Meta) (from, to string) {
	compare := func(label string, have uint32, want *uint32, exists bool, show func(uint32) string) {
		if want == nil || exists && have == *want {
			return
		}
		if to != "" {
			label = ", " + label
		}
		to += label + show(*want)
		if exists {
			from += label + show(have)
		}
	}
	if kept := keptBits(have, want); want.Mode == nil && kept != have.Mode {
		want.Mode = &kept
	}
	compare("owner ", have.UID, want.UID, have.Exists(), view.UserName)
	compare("group ", have.GID, want.GID, have.Exists(), view.GroupName)
	compare("mode ", have.Mode, want.Mode, have.Exists(), func(mode uint32) string { return fmt.Sprintf("%04o", mode) })
	return from, to
}

// alignMeta proposes to give what is at path its wanted owner and mode.
func alignMeta(t *providers.Turn, path string, have host.Info, want host.Meta) {
	if from, to := drift(t.Host, have, want); to != "" {
		t.Propose(providers.Change{
			Summary: "change " + path, From: from, To: to,
			Op: host.SetMeta{Path: path, Kind: have.Kind, Meta: want},
		})
	}
}

// PathProp returns a property that must be an absolute path. The compiler cannot
// check one that was deferred.
func PathProp(t *providers.Turn, name string) (string, error) {
	path, err := (&resources.Prop{Kind: resources.Path}).Accept(t.Props.Get(name))
	if err != nil {
		return "", fmt.Errorf("cannot use %q: it %w", name, err)
	}
	return path.Str(), nil
}

// inspect returns the named path property, and what is there.
func inspect(t *providers.Turn, name string) (string, host.Info, error) {
	path, err := PathProp(t, name)
	if err != nil {
		return "", host.Info{}, err
	}
	info, err := t.Host.Stat(path)
	return path, info, err
}

func inTheWay(path string, have host.Info, want host.Kind, remedy string) error {
	return fmt.Errorf("cannot manage %s as a %s: it is a %s; %s", path, want, have.Kind, remedy)
}
