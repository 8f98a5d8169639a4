package packages

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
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
		Doc: "Has apt try the source in a temporary folder, and then writes the files. " +
			"If a URL has a secret that apt cannot take from `auth_file`, only root may read the source.",
		Actions: map[string]providers.Action{"create": createAptSource, "delete": deleteAptSource},
	}
}

func createAptSource(ctx context.Context, t *providers.Turn) error {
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
	s := stagedSource{Turn: t, path: t.Props.Get("path").Str(), text: source.String(), logins: logins.String()}
	if err := s.propose(ctx, mode); err != nil || !t.Proposed() {
		return err
	}
	return s.check(ctx)
}

// propose puts the changes in an order in which apt can read its sources after each.
func (s *stagedSource) propose(ctx context.Context, mode uint32) (err error) {
	if keyring := s.Props.Get("keyring").Str(); keyring != "" {
		if s.keyring, err = gatherKeys(s.Turn, "key_file", "key_content"); err != nil {
			return err
		}
		if err := keepKeyring(s.Turn, keyring, host.Content{Text: s.keyring}); err != nil {
			return err
		}
	}
	if err := keepAptLogins(s.Turn, s.logins); err != nil {
		return err
	}
	if s.replaced, err = s.findReplaced(ctx); err != nil {
		return err
	}
	for _, file := range s.replaced {
		if err := etc.Own(s.Turn, file, ""); err != nil {
			return err
		}
	}
	return etc.Put(s.Turn, s.path, s.text, host.Meta{Mode: &mode})
}

// findReplaced returns the files that the source takes over: the one that the resource names,
// and those that have only its entries, as Chef's or Puppet's for the same repository would.
func (s stagedSource) findReplaced(ctx context.Context) ([]string, error) {
	replaced := s.Props.Get("replaces").Strings()
	if path.Dir(s.path) != aptSourceFolder {
		return replaced, nil
	}
	rivals, err := findRivals(s.Host, s.path, parseDeb822(s.text))
	for _, r := range rivals {
		if r.redundant && r.path != aptSourceList && !slices.Contains(replaced, r.path) && !s.Manages(ctx, r.path) {
			replaced = append(replaced, r.path)
		}
	}
	return replaced, err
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
	file := t.Props.Get("auth_file").Str()
	if logins == "" {
		return etc.Own(t, file, "")
	}
	folder, _ := host.Split(file)
	exists, err := t.Host.Exists(folder)
	if err != nil {
		return err
	}
	if !exists {
		t.Propose(providers.Change{Summary: "create " + folder, Op: host.Mkdir{Path: folder, Meta: host.Meta{Mode: new(uint32(0o755))}}})
	}
	return etc.Put(t, file, logins, host.Meta{Mode: new(uint32(0o600))})
}

func deleteAptSource(_ context.Context, t *providers.Turn) error {
	if err := etc.Own(t, t.Props.Get("path").Str(), ""); err != nil {
		return err
	}
	if keyring := t.Props.Get("keyring").Str(); keyring != "" {
		if err := etc.Own(t, keyring, ""); err != nil {
			return err
		}
	}
	return keepAptLogins(t, "")
}
