package system

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

// A parameter is a setting of the kernel.
type parameter struct {
	key, value, folder string
	comments           []string
	optional           bool
}

func applySysctl(ctx context.Context, t *providers.Turn) error {
	return parameter{
		key: t.Props.Get("key").Str(), value: strings.Join(t.Props.Get("value").Strings(), " "), folder: t.Props.Get("conf_dir").Str(),
		comments: t.Props.Get("comment").Strings(), optional: t.Props.Get("ignore_error").Bool(),
	}.apply(ctx, t)
}

func removeSysctl(ctx context.Context, t *providers.Turn) error {
	p := parameter{key: t.Props.Get("key").Str(), folder: t.Props.Get("conf_dir").Str()}
	if _, err := p.retireOld(ctx, t); err != nil {
		return err
	}
	return etc.Own(t, resources.SysctlFile(p.folder, p.key), "")
}

// squeezed lets values compare, though the kernel parts numbers with tabs.
func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

// holds reports whether shown is p's value, in any spelling that the kernel takes for it.
func (p parameter) holds(shown string) bool {
	have, want := squeezed(shown), squeezed(p.value)
	switch {
	case have == want:
		return true
	case strings.HasSuffix(p.key, "_cpu_bitmap") || strings.HasSuffix(p.key, "rps_default_mask"):
		return sameMask(have, want)
	case strings.ContainsAny(have+want, ",-") && spans(have) != nil:
		return slices.Equal(spans(have), spans(want))
	}
	return startsWithNumbers(strings.Fields(have), strings.Fields(want))
}

func (p parameter) apply(ctx context.Context, t *providers.Turn) error {
	view, path := t.Host, resources.SysctlPath(p.key)
	have, err := view.ReadFile(path)
	absent := errors.Is(err, fs.ErrNotExist)
	switch {
	case !t.Live("set " + p.key + " to " + p.value):
	case absent && p.optional:
	case absent:
		return &host.MissingError{Need: "kernel parameter", Name: p.key, Hint: "load its module in an earlier step, or set ignore_error = True"}
	case err != nil:
		return err
	case !p.holds(string(have)):
		change := providers.Change{Summary: "set " + p.key, From: squeezed(string(have)), To: p.value}
		if err := (etc.Tool{Name: "sysctl", Package: "procps"}).Propose(t, change, "-w", p.key+"="+p.value); err != nil {
			return err
		}
		// Some versions of sysctl succeed when the kernel refuses, and the kernel may
		// take only part of a value. Neither may reach the file.
		t.Propose(providers.Change{Summary: "read it back", Incidental: true, Op: host.Contact{Do: func(context.Context) error {
			now, err := view.ReadFile(path)
			if err == nil && !p.holds(string(now)) {
				err = fmt.Errorf("cannot set %s to %q: the kernel has %q; give a value that it takes", p.key, p.value, squeezed(string(now)))
			}
			return err
		}}})
	}
	text := etc.Managed
	for _, comment := range p.comments {
		text += "# " + comment + "\n"
	}
	if p.optional {
		text += "-"
	}
	if err := etc.Own(t, resources.SysctlFile(p.folder, p.key), text+p.key+" = "+p.value+"\n"); err != nil {
		return err
	}
	return p.takeOver(ctx, t)
}
