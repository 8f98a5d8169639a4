package resources

import (
	"slices"
	"strings"

	"simmer/internal/urlsecret"
	"simmer/internal/value"
)

// credentialsProp gathers the secret parts of the named URL properties and of the
// headers. Since it is sensitive they are hidden everywhere, while the rest of each
// URL stays readable, and a resource without any stays an ordinary one.
func credentialsProp(urls ...string) Prop {
	return Prop{
		Name: "credentials", Kind: List, Of: String, Sensitive: true,
		Doc:         "What simmer keeps out of all output. It cannot be set. A resource that has any counts as `sensitive`.",
		DefaultDoc:  "the passwords and tokens in its URLs and headers",
		DefaultFunc: func(d *Draft) (value.Value, error) { return credentials(d.Props, urls), nil },
	}
}

func validateCredentials(urls ...string) func(*Draft) {
	return func(d *Draft) {
		if !d.Props.Get("credentials").Equal(credentials(d.Props, urls)) {
			d.Fail("credentials", "Put them in the URL or a header.", `"credentials" of %s cannot be set.`, d.Label)
		}
	}
}

func credentials(props *value.Map, urls []string) value.Value {
	var found []value.Value
	for _, name := range urls {
		for _, address := range leaves(props.Get(name)) {
			if address.HasDeferred() {
				found = append(found, address) // any part of it may turn out to be one
			}
			found = append(found, value.Strings(secretsIn(address.Str())...).List()...)
		}
	}
	for name, text := range props.Get("headers").Map().All() {
		if text.HasDeferred() || text.Str() != "" && secretHeader(strings.ToLower(name), text.Str()) {
			found = append(found, text)
			if _, token, ok := strings.Cut(text.Str(), " "); ok && len(token) >= urlsecret.Shortest {
				found = append(found, value.String(token))
			}
		}
	}
	if found == nil {
		return value.Value{}
	}
	return value.List(found...)
}

// secretsIn takes a text both as one URL, whose password may hold a space, and as words.
func secretsIn(text string) []string {
	secrets := urlsecret.Find(text)
	for _, secret := range urlsecret.FindAll(text) {
		if !slices.Contains(secrets, secret) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// leaves returns a list's items, a dict's values, or else v itself.
func leaves(v value.Value) (all []value.Value) {
	if v.Kind() != value.MapKind {
		return v.Items()
	}
	for _, item := range v.Map().All() {
		all = append(all, item)
	}
	return all
}

// secretHeader takes a long value for a token, whatever its header is called,
// unless that is one of HTTP's own.
func secretHeader(name, text string) bool {
	const long = 16
	standard := slices.ContainsFunc([]string{"accept", "content-", "cache-", "if-", "user-agent", "host"},
		func(start string) bool { return strings.HasPrefix(name, start) })
	return urlsecret.SecretName(name) || len(text) >= long && !standard
}
