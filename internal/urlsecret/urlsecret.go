// Package urlsecret finds the passwords and tokens in URLs, mistyped ones too, and keeps
// them out of messages and of git's arguments and files.
package urlsecret

import (
	"net/url"
	"slices"
	"strings"
)

// Shortest is the length below which a secret is hidden only with what stands beside it,
// since alone it would be found everywhere.
const Shortest = 6

// Find returns the parts of a URL that must not be shown. It reads the text itself, since
// that is what must be hidden, and a parser would give it back in another spelling.
func Find(address string) (secrets []string) {
	add := func(whole, secret string) {
		secrets = append(secrets, whole)
		if len(secret) < Shortest {
			return
		}
		secrets = append(secrets, secret)
		if plain, err := url.PathUnescape(secret); err == nil && plain != secret {
			secrets = append(secrets, plain)
		}
	}
	scheme, rest := cutScheme(address)
	if scheme == "" && strings.HasPrefix(rest, "/") {
		// It is a path, unless a URL was taken for a relative one.
		if at := strings.Index(rest, "/http"); at >= 0 {
			if inner, _ := cutScheme(rest[at+1:]); inner != "" {
				return Find(rest[at+1:])
			}
		}
		return nil
	}
	login := loginOf(rest)
	_, password, hasPassword := strings.Cut(login, ":")
	// Over HTTP, a user with no password is a token.
	if hasPassword || strings.Contains(scheme, "http") && len(login) >= Shortest {
		add(login, password)
	}
	_, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, text, _ := strings.Cut(pair, "=")
		if text != "" && SecretName(name) {
			add(pair, text)
		}
	}
	return secrets
}

// cutScheme parts a URL after its scheme, which it returns in lower case. It allows for a
// slip in the "://" that follows a well-known one.
func cutScheme(address string) (scheme, rest string) {
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.Contains(scheme, "@") {
		if inner, after := cutScheme(rest); inner != "" && !strings.ContainsAny(inner, "/?") {
			return inner, after // it was typed twice
		}
		if scheme != "file" {
			rest = strings.TrimLeft(rest, "/")
		}
		return strings.ToLower(scheme) + ":", rest
	}
	end := strings.IndexAny(address, `:;/\`)
	if end < 0 {
		return "", address
	}
	scheme, rest = strings.ToLower(address[:end]), strings.TrimLeft(address[end:], `:;/\`)
	known := slices.ContainsFunc([]string{"http", "https", "ftp", "ftps", "ssh"}, func(name string) bool {
		return scheme == name || strings.HasSuffix(scheme, "+"+name) || strings.HasSuffix(scheme, "="+name)
	})
	if known || strings.Contains(address[end:len(address)-len(rest)], "//") || strings.HasPrefix(address[end:], ":/") && !strings.Contains(scheme, "@") {
		return scheme + ":", rest
	}
	return "", address
}

// loginOf returns the USER or USER:PASSWORD at the start of what follows a scheme.
func loginOf(rest string) string {
	authority, _, _ := strings.Cut(rest, "/")
	// A raw "/" in a password makes its start look like a port, and its end like a path.
	if name, port, ok := strings.Cut(authority, ":"); ok && !strings.ContainsAny(name, "[") && !strings.Contains(authority, "@") {
		isHost := name == "localhost" || strings.Contains(name, ".")
		if !isHost || strings.Trim(port, "0123456789") != "" {
			authority = rest
		}
	}
	return authority[:max(0, strings.LastIndexByte(authority, '@'))]
}

// SecretName reports whether a header or a query's parameter is named like a credential.
func SecretName(name string) bool {
	name = strings.ToLower(name)
	words := []string{"auth", "token", "key", "secret", "pass", "sig", "credential", "cookie", "session", "jwt"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// FindAll is Find for a text that may hold URLs among other words.
func FindAll(text string) (secrets []string) {
	if !strings.ContainsAny(text, "@?") {
		return nil
	}
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'`", c) }) {
		secrets = append(secrets, Find(word)...)
	}
	return secrets
}

// Hide returns text with mask in place of the credentials of each URL in it.
func Hide(text, mask string) string {
	for _, secret := range FindAll(text) {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// Split parts a well-formed URL into one without a user, and that user, which may be nil.
// It leaves alone the schemes, such as ssh, in which a user is part of the address.
func Split(address string) (bare string, user *url.Userinfo) {
	u, err := url.Parse(address)
	if err != nil || u.User == nil || !strings.Contains(u.Scheme, "http") && !strings.HasPrefix(u.Scheme, "ftp") {
		return address, nil
	}
	scheme, rest, _ := strings.Cut(address, "://")
	return scheme + "://" + rest[len(loginOf(rest))+1:], u.User
}
