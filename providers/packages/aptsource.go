package packages

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"unicode"

	"simmer/internal/urlsecret"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

func aptSourceProvider() *providers.Provider {
	return &providers.Provider{
		Name: "apt_source", Provides: []string{"apt_source"},
		Doc:     "Writes the two files. If a URL has a secret that apt cannot take from `auth_file`, only root may read the source.",
		Actions: map[string]providers.Action{"create": createAptSource, "delete": deleteAptSource},
	}
}

func createAptSource(_ context.Context, t *providers.Turn) error {
	var source, logins strings.Builder
	mode := uint32(0o644)
	for line := range strings.Lines(t.Props.Get("content").Str()) {
		if uris, ok := strings.CutPrefix(line, "URIs:"); ok {
			line = "URIs:"
			for uri := range strings.FieldsSeq(uris) {
				bare, login, err := splitAptURI(uri)
				if err != nil {
					return err
				}
				if urlsecret.Find(bare) != nil {
					mode = 0o600
				}
				logins.WriteString(login)
				line += " " + bare
			}
			line += "\n"
		}
		source.WriteString(line)
	}
	if err := keepAptLogins(t, logins.String()); err != nil {
		return err
	}
	return etc.Put(t, t.Props.Get("path").Str(), source.String(), host.Meta{Mode: &mode})
}

// splitAptURI returns a URI without its credentials, and their line for auth.conf, if any.
func splitAptURI(uri string) (bare, login string, err error) {
	bare, user := urlsecret.Split(uri)
	u, err := url.Parse(bare)
	if (err != nil || u.Host == "") && urlsecret.Find(bare) != nil {
		return "", "", errors.New("cannot read the URL: write two slashes after its scheme, and special characters in the form %2F")
	}
	if user == nil {
		return uri, "", nil
	}
	password, _ := user.Password()
	if user.Username() == "" || strings.ContainsFunc(user.Username()+password, unicode.IsSpace) {
		return uri, "", nil // auth.conf has no way to write these
	}
	// With no scheme, apt sends them only over HTTPS.
	machine := strings.TrimSuffix(strings.TrimPrefix(bare, "https://"), "/") + "/"
	login = "machine " + machine + " login " + user.Username()
	if password != "" {
		login += " password " + password
	}
	return bare, login + "\n", nil
}

func keepAptLogins(t *providers.Turn, logins string) error {
	path := t.Props.Get("auth_file").Str()
	if logins == "" {
		return etc.Own(t, path, "")
	}
	folder, _ := host.Split(path)
	exists, err := t.Host.Exists(folder)
	if err != nil {
		return err
	}
	if !exists {
		t.Propose(providers.Change{Summary: "create " + folder, Op: host.Mkdir{Path: folder, Meta: host.Meta{Mode: new(uint32(0o755))}}})
	}
	return etc.Put(t, path, logins, host.Meta{Mode: new(uint32(0o600))})
}

func deleteAptSource(_ context.Context, t *providers.Turn) error {
	if err := etc.Own(t, t.Props.Get("path").Str(), ""); err != nil {
		return err
	}
	return keepAptLogins(t, "")
}
