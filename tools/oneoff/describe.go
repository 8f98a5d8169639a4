package oneoff

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/runner/facts"
)

// A describer fills in a resource with what the machine has.
type describer struct {
	*Resource
	view  *host.View
	facts *facts.Set
}

func describers() map[string]func(describer, context.Context) error {
	return map[string]func(describer, context.Context) error{
		"file": describer.path, "directory": describer.path, "link": describer.path,
		"package": describer.pkg, "service": describer.service, "user": describer.user, "group": describer.group, "sysctl": describer.sysctl,
	}
}

func describable() []string { return slices.Sorted(maps.Keys(describers())) }

// Describe returns the resource that would keep a thing as it now is. For a path, its type is that of what is there.
func Describe(ctx context.Context, r Resource) (Resource, error) {
	describe := describers()[r.Type]
	if describe == nil {
		return r, cannotDescribe(r.Type)
	}
	return r, describe(describer{&r, host.NewView(host.OS()), facts.New(ctx, facts.Options{})}, ctx)
}

func (d describer) set(name, text string) { d.Props.Set(name, value.String(text)) }

func (d describer) path(context.Context) (err error) {
	if d.Name, err = filepath.Abs(d.Name); err != nil {
		return err
	}
	have, err := d.view.Stat(d.Name)
	if err != nil || !have.Exists() {
		d.set("action", "delete")
		return err
	}
	d.Type = map[host.Kind]string{host.Regular: "file", host.Folder: "directory", host.Symlink: "link"}[have.Kind]
	if d.Type == "" {
		return fmt.Errorf("cannot describe %s: it is a %s", d.Name, have.Kind)
	}
	if have.Kind == host.Symlink {
		target, err := d.view.Readlink(d.Name)
		d.set("to", target)
		return err
	}
	d.set("owner", d.view.UserName(have.UID))
	d.set("group", d.view.GroupName(have.GID))
	d.set("mode", fmt.Sprintf("%04o", have.Mode))
	if have.Kind == host.Regular {
		return d.content(have)
	}
	return nil
}

// content gives a short text that everyone may read, and of a longer one its checksum. What is private stays so.
func (d describer) content(have host.Info) error {
	const longest = 1024
	if d.view.Private(d.Name) {
		return nil
	}
	if have.Size <= longest {
		data, err := d.view.ReadFile(d.Name)
		if err != nil || utf8.Valid(data) && !slices.Contains(data, 0) {
			d.set("content", string(data))
			return err
		}
	}
	digest, err := d.view.Digest(d.view.Content(d.Name, have.Size))
	d.set("checksum", strings.TrimPrefix(digest, "sha256:"))
	return err
}

// entry returns what a fact has for the resource's name. If it has nothing, the resource is one that removes it.
func (d describer) entry(fact string) (*value.Map, error) {
	all, _, err := d.facts.Get(fact)
	found := all.Map().Get(d.Name)
	if found.IsNull() {
		d.set("action", "remove")
	}
	return found.Map(), err
}

func (d describer) copy(from *value.Map, names ...string) {
	for _, name := range names {
		if v := from.Get(name); !v.IsNull() {
			d.Props.Set(name, v)
		}
	}
}

func (d describer) pkg(context.Context) error {
	found, err := d.entry("packages")
	d.copy(found, "version")
	return err
}

func (d describer) user(context.Context) error {
	found, err := d.entry("users")
	d.copy(found, "uid", "gid", "comment", "home", "shell")
	return err
}

func (d describer) group(context.Context) error {
	found, err := d.entry("groups")
	d.copy(found, "gid")
	if len(found.Get("members").List()) > 0 {
		d.copy(found, "members")
		d.Props.Set("append", value.Bool(false))
	}
	return err
}

func (d describer) sysctl(context.Context) error {
	data, err := d.view.ReadFile(resources.SysctlPath(d.Name))
	d.set("value", strings.Join(strings.Fields(string(data)), " "))
	return err
}

func (d describer) service(ctx context.Context) error {
	out, err := d.view.Query(ctx, host.Command{
		Argv: []string{"systemctl", "show", "--property=LoadState,ActiveState,UnitFileState", "--", d.Name}, Env: []string{"LC_ALL=C"}, StandardPath: true,
	})
	has := func(line string) bool { return slices.Contains(strings.Fields(out.Stdout), line) }
	switch {
	case err != nil || !strings.Contains(out.Stdout, "LoadState="):
		return fmt.Errorf("cannot describe the service %s: that needs a running systemd", d.Name)
	case has("LoadState=not-found"):
		return fmt.Errorf("cannot describe the service %s: there is no such unit", d.Name)
	}
	var actions []string
	for _, state := range [][2]string{{"enabled", "enable"}, {"disabled", "disable"}, {"masked", "mask"}} {
		if has("UnitFileState=" + state[0]) {
			actions = append(actions, state[1])
		}
	}
	if has("ActiveState=inactive") || has("ActiveState=failed") {
		actions = append(actions, "stop")
	} else {
		actions = append(actions, "start")
	}
	d.Props.Set("action", value.Strings(actions...))
	return nil
}
