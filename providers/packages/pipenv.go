package packages

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

const pythonModule host.Need = "Python module"

// openEnvironment sees whether the virtual environment must be made, or made again.
func (p *pip) openEnvironment(ctx context.Context, base, folder string) error {
	usable, err := p.isUsable(ctx, folder)
	if err != nil {
		return err
	}
	if usable {
		return p.checkPython(ctx, base, folder)
	}
	p.creation = []string{base, "-m", "venv", folder}
	if p.Action == "remove" || p.Action == "purge" {
		return nil
	}
	able, err := p.Host.Test(ctx, p.command([]string{base, "-B", "-c", "import ensurepip, venv"}))
	if err == nil && !able {
		return &host.MissingError{Need: pythonModule, Name: "ensurepip", Hint: "install the package python3-venv in an earlier step"}
	}
	return providers.Brings(err, "python3-venv")
}

// isUsable is false for an environment that is half made, since pip comes last, and for one
// whose Python has been replaced by a newer, which looks for its packages in another folder.
func (p pip) isUsable(ctx context.Context, folder string) (bool, error) {
	for _, program := range []string{p.python, folder + "/bin/pip"} {
		if exists, err := p.Host.Exists(program); err != nil || !exists {
			return false, err
		}
	}
	_, err := p.list(ctx)
	if missing, ok := errors.AsType[*host.MissingError](err); ok && missing.Need == pythonModule {
		return false, nil
	}
	return true, err
}

// checkPython fails if the recipe names a Python of another version than made the environment.
func (p pip) checkPython(ctx context.Context, base, folder string) error {
	if base == "python3" { // the default, which stands for any
		return nil
	}
	program, err := p.Host.LookPath(base)
	if err != nil {
		return err
	}
	declared, _, _ := p.Host.Follow(program) // if in doubt, it is asked
	used, _, _ := p.Host.Follow(p.python)
	if declared == used {
		return nil
	}
	config, err := etc.Read(p.Host, folder+"/pyvenv.cfg")
	if err != nil {
		return err
	}
	have := field(config, "version =") + field(config, "version_info =")
	out, err := p.askOnce(ctx, []string{base, "-B", "-c", `import sys; print("%d.%d." % sys.version_info[:2])`})
	if want := strings.TrimSpace(out.Stdout); err == nil && have != "" && !strings.HasPrefix(have+".", want) {
		return fmt.Errorf("cannot change the Python of %s in place: it has %s, and %s is %s; remove that folder, or name another",
			folder, have, base, strings.TrimSuffix(want, "."))
	}
	return err
}

// proposeCreation first clears the links to a Python that is gone, which venv would keep.
func (p pip) proposeCreation() error {
	folder := p.Props.Get("virtualenv").Str()
	programs, err := listIfThere(p.Host, folder+"/bin")
	if err != nil {
		return err
	}
	for _, name := range programs {
		link := folder + "/bin/" + name
		if leads, err := p.Host.Exists(link); err == nil && !leads && strings.HasPrefix(name, "python") {
			p.Propose(providers.Change{Summary: "delete " + link, Op: host.Remove{Path: link, Backups: host.DefaultBackups}, Incidental: true})
		}
	}
	p.Propose(providers.Change{Summary: "create the virtual environment " + folder, Op: host.Run{Command: p.command(p.creation)}})
	return nil
}

// findPlaces returns the folders to which --target or --prefix sends packages, or none if neither is set.
func (r request) findPlaces() ([]string, error) {
	setting := func(variable string, flags ...string) string {
		given := keepOptions(r.options, flags...)
		if len(given) == 0 {
			return r.Props.Get("environment").Map().Get(variable).Str()
		}
		last := given[len(given)-1]
		if strings.HasPrefix(last, "-") {
			_, last, _ = strings.Cut(last, "=")
		}
		return last
	}
	if target := setting("PIP_TARGET", "--target=", "-t="); target != "" {
		return []string{path.Join("/", target)}, nil
	}
	prefix := setting("PIP_PREFIX", "--prefix=")
	if prefix == "" {
		return nil, nil
	}
	places := []string{path.Join("/", prefix)} // so that there is one, before anything is installed
	for _, lib := range []string{"lib", "lib64", "local/lib"} {
		pythons, err := listIfThere(r.Host, path.Join(places[0], lib))
		if err != nil {
			return nil, err
		}
		for _, python := range pythons {
			if strings.HasPrefix(python, "python") {
				folder := path.Join(places[0], lib, python)
				places = append(places, folder+"/site-packages", folder+"/dist-packages")
			}
		}
	}
	return places, nil
}

// notInPlace is the error for a package that pip could only uninstall from its own environment.
func (p pip) notInPlace(verb, name string) error {
	return fmt.Errorf("cannot %s %s in place: pip uninstalls nothing from %s; remove that folder first", verb, name, p.places[0])
}
