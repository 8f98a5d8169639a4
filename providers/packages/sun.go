package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

const (
	sunRecords = "/var/sadm/pkg"
	sunSpool   = "/var/spool/pkg"
	sunAdmin   = "/var/sadm/install/admin/simmer"
)

// sunAnswers settles all that the stock admin file would ask, since with -n a
// question is a failure. What could harm another package still stops the run.
const sunAnswers = `mail=
instance=overwrite
partial=nocheck
runlevel=nocheck
idepend=quit
rdepend=quit
space=quit
setuid=nocheck
conflict=quit
action=nocheck
basedir=default
`

func sunProvider() *providers.Provider {
	return onFamily("Solaris", &providers.Provider{
		Name: "sun",
		Doc: "Manages SVR4 packages with pkgadd and pkgrm. They come from `source`, a datastream or a folder, or else from `" + sunSpool + "`. " +
			"`upgrade` goes to the version that is there. Another version, or a partial installation, is removed first. " +
			"`options` go to pkgadd, and `purge` is `remove`. A package that asks for a reboot counts as installed, and no reboot is made.\n\n" +
			"It is tested against stand-ins for these programs, not on Solaris.",
		Extra: resources.Schema{
			{Name: "adminfile", Kind: resources.String, Doc: "The file that settles what pkgadd and pkgrm would otherwise ask. A bare name is found in `/var/sadm/install/admin`. If unset, simmer writes `" + sunAdmin + "`, which lets scripts run and stops at a conflict or an unmet dependency."},
			{Name: "responsefile", Kind: resources.Path, Doc: "The answers to the package's own questions, as pkgask writes them."},
		},
		Actions: map[string]providers.Action{"install": sunInstall, "upgrade": sunInstall, "remove": sunRemove, "purge": sunRemove},
	})
}

func checkSunName(name string) error {
	if !isWord(name, "+-.") || name == "all" {
		return errors.New(`an SVR4 name has only letters, digits, "+", "-" and ".", and is not "all"`)
	}
	return nil
}

// A sunRecord is what the machine has of an SVR4 package.
type sunRecord struct {
	version        string
	present, whole bool
}

func readSunRecord(view *host.View, name string) (sunRecord, error) {
	folder := host.Join(sunRecords, name)
	files, err := listIfThere(view, folder)
	if err != nil || !slices.Contains(files, "pkginfo") {
		return sunRecord{}, err
	}
	info, err := etc.Read(view, host.Join(folder, "pkginfo"))
	// pkgadd and pkgrm leave these behind when they do not finish.
	partial := slices.Contains(files, "!I-Lock!") || slices.Contains(files, "!R-Lock!")
	return sunRecord{version: strings.Trim(field(info, "VERSION="), `"'`), present: true, whole: !partial}, err
}

func sunInstall(ctx context.Context, t *providers.Turn) error {
	r, err := newRequest(t, checkSunName)
	if err != nil {
		return err
	}
	r.source = cmp.Or(r.source, sunSpool)
	for _, w := range r.wants {
		have, err := readSunRecord(t.Host, w.name)
		if err != nil {
			return err
		}
		if have.whole && (w.version == have.version || w.version == "" && t.Action == "install") {
			continue
		}
		// The source is checked before the old version goes.
		listing, err := r.askOfSource(ctx, "pkginfo", "-l", "-d", r.source, w.name)
		if err != nil {
			return err
		}
		version := field(listing, "VERSION:")
		if w.version != "" && w.version != version {
			return fmt.Errorf("cannot install %s %s from %s: the version there is %q", w.name, w.version, r.source, version)
		}
		if have.whole && have.version == version {
			continue
		}
		if err := provideAdmin(r); err != nil {
			return err
		}
		if have.present {
			t.Propose(sunRemoval(r, w.name, have))
		}
		add := sunRun(r, "pkgadd", flagFor(r, "-r", "responsefile"), []string{"-d", r.source}, r.options, []string{w.name})
		t.Propose(describe("install", []move{{name: w.name, to: version}}, add))
	}
	return nil
}

func sunRemove(_ context.Context, t *providers.Turn) error {
	r, err := newRequest(t, checkSunName)
	if err != nil {
		return err
	}
	for _, w := range r.wants {
		have, err := readSunRecord(t.Host, w.name)
		if err != nil {
			return err
		}
		if have.present && (w.version == "" || w.version == have.version) {
			if err := provideAdmin(r); err != nil {
				return err
			}
			t.Propose(sunRemoval(r, w.name, have))
		}
	}
	return nil
}

// provideAdmin proposes simmer's own admin file, ahead of the first command that needs it.
func provideAdmin(r request) error {
	if r.Proposed() || r.Extra.Get("adminfile").Str() != "" {
		return nil
	}
	have, err := etc.Read(r.Host, sunAdmin)
	if err == nil && have != sunAnswers {
		write := host.Write{Path: sunAdmin, Content: host.Content{Text: sunAnswers}, Meta: host.Meta{Mode: new(uint32(0o644))}}
		r.Propose(providers.Change{Summary: "write " + sunAdmin, Op: write, Incidental: true})
	}
	return err
}

func sunRemoval(r request, name string, have sunRecord) providers.Change {
	return describe("remove", []move{{name: name, from: have.version}}, sunRun(r, "pkgrm", []string{name}))
}

func sunRun(r request, program string, args ...[]string) host.Run {
	r.dir = "/" // a bare admin file is looked for in the working folder first
	return host.Run{
		Command: r.command([]string{program, "-n", "-a", cmp.Or(r.Extra.Get("adminfile").Str(), sunAdmin)}, slices.Concat(args...)),
		Returns: []int{0, 10, 20}, // 10 and 20 are added to the status to ask for a reboot
	}
}

// flagFor returns flag with the named extra, if that is set.
func flagFor(r request, flag, extra string) []string {
	if setting := r.Extra.Get(extra).Str(); setting != "" {
		return []string{flag, setting}
	}
	return nil
}
