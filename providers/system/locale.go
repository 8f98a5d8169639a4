package system

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
)

// canonicalLocale spells a locale as "locale -a" does: en_GB.UTF-8 is en_GB.utf8.
func canonicalLocale(name string) string {
	language, charset, _ := strings.Cut(name, ".")
	return language + "." + strings.ToLower(strings.ReplaceAll(charset, "-", ""))
}

func setLocale(ctx context.Context, t *providers.Turn) error {
	settings := &value.Map{}
	if lang := t.Props.Get("lang"); !lang.IsNull() {
		settings.Set("LANG", lang)
	}
	for name, locale := range t.Props.Get("lc_env").Map().All() {
		settings.Set(name, locale)
	}
	if err := generateLocales(ctx, t, settings); err != nil {
		return err
	}
	path := "/etc/locale.conf"
	if debian, err := t.Host.Exists("/etc/debian_version"); err != nil {
		return err
	} else if debian {
		path = "/etc/default/locale"
	}
	return etc.Edit(t, path, func(lines []string) []string {
		for name, locale := range settings.All() {
			want := ""
			if !locale.IsNull() {
				want = name + "=" + locale.Str()
				if slices.Contains(lines, name+`="`+locale.Str()+`"`) {
					want = name + `="` + locale.Str() + `"`
				}
			}
			lines = etc.Keep(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), name+"=") }, want)
		}
		return lines
	})
}

// generates reports whether a line of /etc/locale.gen makes the named locale. One that is listed
// without its charset, as "en_IN UTF-8" is, may be named with it too.
func generates(line, name string) bool {
	listed, charset, _ := strings.Cut(line, " ")
	language, modifier, _ := strings.Cut(listed, "@")
	spelled := strings.TrimSuffix(language+"."+charset+"@"+modifier, "@")
	return canonicalLocale(listed) == canonicalLocale(name) || canonicalLocale(spelled) == canonicalLocale(name)
}

// generateLocales lists the missing locales in /etc/locale.gen, without which the
// next upgrade of the C library would drop them, and has them compiled.
func generateLocales(ctx context.Context, t *providers.Turn, settings *value.Map) error {
	out, err := etc.Tool{Name: "locale", Package: "libc-bin"}.Query(ctx, t, "-a")
	if err != nil || out.Exit != 0 {
		return cmp.Or(err, out.Err())
	}
	var missing []string
	for _, locale := range settings.All() {
		same := func(name string) bool { return canonicalLocale(name) == canonicalLocale(locale.Str()) }
		if !locale.IsNull() && !slices.ContainsFunc(append(strings.Fields(out.Stdout), missing...), same) {
			missing = append(missing, locale.Str())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	generator := etc.Tool{Name: "locale-gen", Package: "locales (where there is none, the language's glibc-langpack)"}
	if _, err := generator.Command(t); err != nil {
		return err
	}
	supported, err := etc.Read(t.Host, "/usr/share/i18n/SUPPORTED")
	if err != nil {
		return err
	}
	known, entries := strings.Split(supported, "\n"), make([]string, len(missing))
	for i, name := range missing {
		found := slices.IndexFunc(known, func(line string) bool { return generates(line, name) })
		if found < 0 {
			return fmt.Errorf("cannot generate the locale %s: /usr/share/i18n/SUPPORTED does not list it", name)
		}
		entries[i] = known[found]
	}
	err = etc.Edit(t, "/etc/locale.gen", func(lines []string) []string {
		for _, entry := range entries {
			lines = etc.Keep(lines, func(line string) bool { return squeezed(strings.TrimPrefix(line, "#")) == squeezed(entry) }, entry)
		}
		return lines
	})
	if err != nil {
		return err
	}
	return generator.Propose(t, providers.Change{Summary: "generate " + strings.Join(missing, ", ")})
}
