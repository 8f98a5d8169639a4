package system

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

// kernelName spells a module or one of its parameters as the kernel does, which takes "-" for "_".
func kernelName(name string) string { return strings.ReplaceAll(name, "-", "_") }

// alignParameters gives a loaded module the declared options. It sets those that the module lets
// change, and returns the others that differ. A parameter that the module does not show cannot be compared.
func alignParameters(t *providers.Turn) (fixed []string, err error) {
	module := t.Props.Get("modname").Str()
	for _, option := range t.Props.Get("options").Strings() {
		name, want, _ := strings.Cut(option, "=")
		want = strings.Trim(want, `"`)
		file := "/sys/module/" + kernelName(module) + "/parameters/" + kernelName(name)
		info, err := t.Host.Stat(file)
		if err != nil {
			return nil, err
		}
		if info.Mode&0o400 == 0 {
			continue
		}
		shown, err := etc.Read(t.Host, file)
		have := strings.TrimSpace(shown)
		switch {
		case err != nil:
			return nil, err
		case sameModuleValue(have, want):
		case info.Mode&0o200 == 0 || want == "":
			fixed = append(fixed, name+"="+have)
		default:
			set := host.Command{Argv: append(host.Shell(`printf %s "$1" >"$2"`), "sh", want, file)}
			t.Propose(providers.Change{Summary: "set " + name + " of module " + module, From: have, To: want, Op: host.Run{Command: set}})
		}
	}
	return fixed, nil
}

// refuseFixed fails the step if a loaded module has parameters that cannot change. What has been
// proposed is done first, so that the next load has the new ones.
func refuseFixed(t *providers.Turn, fixed []string) {
	if len(fixed) == 0 {
		return
	}
	t.Next(func(context.Context, *providers.Turn) error {
		return fmt.Errorf("cannot apply the options of module %s in place: it is loaded with %s; unload it, or reboot",
			t.Props.Get("modname").Str(), strings.Join(fixed, " "))
	})
}

// otherModuleFiles returns the files in a folder that modprobe or the boot reads, but for the resource's own.
func otherModuleFiles(t *providers.Turn, folder string) (files []string, err error) {
	load, options, block := resources.ModuleFiles(t.Props)
	names, err := etc.List(t.Host, folder)
	for _, name := range names {
		if file := host.Join(folder, name); path.Ext(name) == ".conf" && file != load && file != options && file != block {
			files = append(files, file)
		}
	}
	return files, err
}

func takeOverModule(ctx context.Context, t *providers.Turn, files []string, edit func(string) string) error {
	var edited []string
	for _, file := range files {
		found, _, err := t.Host.Follow(file)
		if err != nil {
			return err
		}
		if slices.Contains(edited, found) { // Debian links /etc/modules into the folder
			continue
		}
		edited = append(edited, found)
		if err := etc.TakeOver(ctx, t, file, edit); err != nil {
			return fmt.Errorf("cannot %s module %s: %w", t.Action, t.Props.Get("modname").Str(), err)
		}
	}
	return nil
}

// unlistElsewhere takes the module out of the other lists of what to load at boot, such as Puppet's.
func unlistElsewhere(ctx context.Context, t *providers.Turn) error {
	folder := t.Props.Get("load_dir").Str()
	files, err := otherModuleFiles(t, folder)
	if err != nil {
		return err
	}
	if folder == resources.ModuleLoadFolder {
		files = append(files, "/etc/modules")
	}
	module := kernelName(t.Props.Get("modname").Str())
	return takeOverModule(ctx, t, files, func(line string) string {
		if words := strings.Fields(line); len(words) > 0 && kernelName(words[0]) == module {
			return etc.Superseded(line)
		}
		return line
	})
}

// unblockElsewhere takes over the lines of modprobe's other files that keep the module from loading,
// or that give one of options another value.
func unblockElsewhere(ctx context.Context, t *providers.Turn, options []string) error {
	files, err := otherModuleFiles(t, t.Props.Get("unload_dir").Str())
	if err != nil {
		return err
	}
	module := kernelName(t.Props.Get("modname").Str())
	return takeOverModule(ctx, t, files, func(line string) string { return withoutRivals(line, module, options) })
}

func withoutRivals(line, module string, options []string) string {
	words := strings.Fields(line)
	if len(words) < 2 || kernelName(words[1]) != module {
		return line
	}
	contradicts := func(word string) bool {
		name, value, _ := strings.Cut(word, "=")
		return slices.ContainsFunc(options, func(option string) bool {
			declared, want, _ := strings.Cut(option, "=")
			return kernelName(declared) == kernelName(name) && value != want
		})
	}
	refuses := words[0] == "install" && len(words) == 3 && slices.Contains([]string{"true", "false"}, path.Base(words[2]))
	switch {
	case words[0] == "blacklist" || refuses:
		return etc.Superseded(line)
	case words[0] != "options" || !slices.ContainsFunc(words[2:], contradicts):
		return line
	}
	kept := slices.DeleteFunc(slices.Clone(words[2:]), contradicts)
	if len(kept) == 0 {
		return etc.Superseded(line)
	}
	return etc.Superseded(line) + "\n" + strings.Join(slices.Concat(words[:2], kept), " ")
}
