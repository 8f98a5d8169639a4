package system

import (
	"context"
	"errors"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

func modprobe() etc.Tool { return etc.Tool{Name: "modprobe", Package: "kmod"} }

func isLoaded(t *providers.Turn) (bool, error) {
	table, err := etc.Read(t.Host, "/proc/modules")
	return strings.Contains("\n"+table, "\n"+kernelName(t.Props.Get("modname").Str())+" "), err
}

func loadModule(ctx context.Context, t *providers.Turn) error {
	if !t.Live("load module " + t.Props.Get("modname").Str()) {
		return nil
	}
	loaded, err := isLoaded(t)
	if err != nil {
		return err
	}
	if !loaded {
		return proposeLoad(ctx, t)
	}
	fixed, err := alignParameters(t)
	refuseFixed(t, fixed)
	return err
}

func proposeLoad(ctx context.Context, t *providers.Turn) error {
	// It prints what it would do, which is nothing for a module that is built in, or
	// loaded under another name.
	name := t.Props.Get("modname").Str()
	out, err := modprobe().Query(ctx, t, "--dry-run", "--verbose", name)
	switch {
	case err != nil:
		return err
	case out.Exit != 0 && strings.Contains(out.Stderr, "not found"):
		return &host.MissingError{Need: "kernel module", Name: name, Hint: "check the name, or install the package that has it for the running kernel"}
	case out.Exit != 0 || strings.TrimSpace(out.Stdout) == "":
		return out.Err()
	}
	args := []string{name}
	if t.Action == "load" { // install has put them in a file
		args = append(args, t.Props.Get("options").Strings()...)
	}
	return modprobe().Propose(t, providers.Change{Summary: "load module " + name}, args...)
}

func unloadModule(_ context.Context, t *providers.Turn) error {
	name := t.Props.Get("modname").Str()
	if !t.Live("unload module " + name) {
		return nil
	}
	if loaded, err := isLoaded(t); !loaded {
		return err
	}
	return modprobe().Propose(t, providers.Change{Summary: "unload module " + name}, "--remove", name)
}

func installModule(ctx context.Context, t *providers.Turn) error {
	name := t.Props.Get("modname").Str()
	load, options, block := resources.ModuleFiles(t.Props)
	err := etc.Own(t, block, "")
	if given := t.Props.Get("options"); !given.IsNull() {
		text := ""
		if len(given.List()) > 0 {
			text = etc.Managed + strings.Join(slices.Concat([]string{"options", name}, given.Strings()), " ") + "\n"
		}
		err = errors.Join(err, etc.Own(t, options, text))
	}
	if err != nil {
		return err
	}
	if err := unblockElsewhere(ctx, t, t.Props.Get("options").Strings()); err != nil {
		return err
	}
	// Only what has loaded is listed for the next boot.
	if err := loadModule(ctx, t); err != nil {
		return err
	}
	return etc.Own(t, load, etc.Managed+name+"\n")
}

func uninstallModule(ctx context.Context, t *providers.Turn) error {
	load, options, block := resources.ModuleFiles(t.Props)
	return errors.Join(etc.Own(t, load, ""), etc.Own(t, options, ""), etc.Own(t, block, ""),
		unlistElsewhere(ctx, t), unloadModule(ctx, t))
}

func blockModule(ctx context.Context, t *providers.Turn) error {
	name := t.Props.Get("modname").Str()
	load, _, block := resources.ModuleFiles(t.Props)
	text := etc.Managed + "blacklist " + name + "\n"
	refusal := "install " + name + " /bin/false\n"
	old, err := etc.Read(t.Host, block)
	if t.Action == "disable" || old == text+refusal { // a recipe may ask for both
		text += refusal
	}
	return errors.Join(err, etc.Own(t, load, ""), etc.Own(t, block, text), unlistElsewhere(ctx, t), unloadModule(ctx, t))
}

func unblockModule(ctx context.Context, t *providers.Turn) error {
	_, _, block := resources.ModuleFiles(t.Props)
	if err := etc.Own(t, block, ""); err != nil {
		return err
	}
	return unblockElsewhere(ctx, t, nil)
}
