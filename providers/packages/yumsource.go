package packages

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"simmer/internal/urlsecret"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

func yumSourceProvider() *providers.Provider {
	return &providers.Provider{
		Name: "yum_source", Provides: []string{"yum_source"},
		Doc: "Writes the file. dnf sends `username` to each of a repository's servers, so the URLs stay as they are if there are several.",
		Actions: map[string]providers.Action{
			"create": createYumSource,
			"delete": func(_ context.Context, t *providers.Turn) error { return etc.Own(t, t.Props.Get("path").Str(), "") },
		},
	}
}

func createYumSource(ctx context.Context, t *providers.Turn) error {
	path, text := t.Props.Get("path").Str(), yumLoginApart(t.Props.Get("content").Str())
	var meta host.Meta
	if declared := t.Props.Get("mode"); !declared.IsNull() {
		mode, _ := resources.ModeBits(declared) // the compiler has checked it
		meta.Mode = &mode
	} else if !t.Props.Get("credentials").IsNull() || strings.Contains(text, "password") {
		meta.Mode = new(uint32(0o600))
	}
	if err := etc.Put(t, path, text, meta); err != nil {
		return err
	}
	return takeOverRepos(ctx, t, path, text)
}

// yumLoginApart returns the text of one repository with the login of its URLs in settings
// of its own, or unchanged if that would mean something else.
func yumLoginApart(text string) string {
	var login *url.Userinfo
	var servers []string
	var result strings.Builder
	for line := range strings.Lines(text) {
		name, setting, _ := strings.Cut(line, "=")
		switch strings.TrimSpace(name) {
		case "username", "password", "mirrorlist", "metalink":
			return text
		case "baseurl", "gpgkey":
			line = name + "="
			for address := range strings.FieldsSeq(setting) {
				bare, user := urlsecret.Split(address)
				if user != nil && login != nil && user.String() != login.String() {
					return text
				}
				if user != nil {
					login = user
				}
				if scheme, rest, _ := strings.Cut(bare, "://"); scheme != "file" {
					server, _, _ := strings.Cut(rest, "/")
					servers = append(servers, scheme+"://"+server)
				}
				line += bare + " "
			}
		}
		result.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	password, _ := login.Password()
	if login == nil || len(slices.Compact(servers)) > 1 || strings.Count("\n"+text, "\n[") > 1 ||
		strings.ContainsFunc(login.Username()+password, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`$"'`, c) }) {
		return text // dnf would expand or trim those characters
	}
	return result.String() + "username=" + login.Username() + "\npassword=" + password + "\n"
}
