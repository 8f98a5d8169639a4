package resources

import (
	"net/url"
	"slices"
	"strings"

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
			found = append(found, value.Strings(urlSecrets(address.Str())...).List()...)
		}
	}
	for name, text := range props.Get("headers").Map().All() {
		if text.HasDeferred() || text.Str() != "" && secretHeader(strings.ToLower(name), text.Str()) {
			found = append(found, text)
			if _, token, ok := strings.Cut(text.Str(), " "); ok && len(token) >= shortestSecret {
				found = append(found, value.String(token))
			}
		}
	}
	if found == nil {
		return value.Value{}
	}
	return value.List(found...)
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

// shortestSecret is the length below which a text is hidden only with what stands
// beside it, since alone it would be found everywhere.
const shortestSecret = 6

// urlSecrets reads the text itself, since that is what must be hidden, and a
// parser would give it back in another spelling.
func urlSecrets(address string) (secrets []string) {
	add := func(whole, secret string) {
		secrets = append(secrets, whole)
		if plain, err := url.PathUnescape(secret); err == nil && len(secret) >= shortestSecret {
			secrets = append(secrets, secret, plain)
		}
	}
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	_, query, _ := strings.Cut(rest, "?")
	if _, err := url.Parse(address); err != nil {
		authority = rest // a "/" in the password may be what is wrong with it
	}
	if at := strings.LastIndexByte(authority, '@'); at > 0 {
		// Over HTTP, a user with no password is a token.
		if _, password, has := strings.Cut(authority[:at], ":"); has || strings.HasPrefix(scheme, "http") && at >= shortestSecret {
			add(authority[:at], password)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, text, _ := strings.Cut(pair, "="); text != "" && secretName(strings.ToLower(name)) {
			add(pair, text)
		}
	}
	return secrets
}

func secretName(name string) bool {
	return slices.ContainsFunc([]string{"auth", "token", "key", "secret", "pass", "sig", "credential", "cookie", "session", "jwt"},
		func(word string) bool { return strings.Contains(name, word) })
}

// secretHeader takes a long value for a token, whatever its header is called,
// unless that is one of HTTP's own.
func secretHeader(name, text string) bool {
	const long = 16
	standard := slices.ContainsFunc([]string{"accept", "content-", "cache-", "if-", "user-agent", "host"},
		func(start string) bool { return strings.HasPrefix(name, start) })
	return secretName(name) || len(text) >= long && !standard
}
