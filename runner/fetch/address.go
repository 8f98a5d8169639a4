package fetch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"simmer/internal/urlsecret"
)

type kind int

const (
	folderKind kind = iota
	gitKind
	archiveKind
	releaseKind
)

// An address is a parsed --repo.
type address struct {
	kind kind
	// place is a path, or a URL without the parts that may be credentials. Those are
	// user and query, which nothing may show or store.
	place string
	user  *url.Userinfo
	query string

	ref, dir, sum string
}

// Plain reports whether repo names a folder, rather than something to fetch.
func Plain(repo string) bool {
	return !strings.Contains(repo, "://") && !scpLike(repo) && !mistyped(repo) && !strings.HasSuffix(repo, ReleaseSuffix)
}

// scpLike recognises git's user@host:path.
func scpLike(text string) bool {
	login, _, ok := strings.Cut(text, ":")
	return ok && strings.Contains(login, "@") && !strings.Contains(login, "/")
}

// mistyped recognises what is meant as a URL and is none. It would be quoted as a folder's
// name, or handed to ssh, with its credentials.
func mistyped(text string) bool {
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme[strings.LastIndexByte(scheme, '+')+1:])
	switch {
	case strings.Contains(text, "://"):
		return false
	case (scheme == "http" || scheme == "https") && rest != "":
		return true
	case scpLike(text):
		place, _, _ := strings.Cut(text, "#")
		return urlsecret.Find(place) != nil // as in ann@example.com:PASSWORD@host
	case !strings.ContainsAny(text, "@?") || filepath.IsAbs(text) && !strings.HasPrefix(text, "//"):
		return false
	}
	return !exists(text)
}

// No error quotes a URL that cannot be read, since any part of it may be a password.
var errURL = errors.New("cannot read the URL: write special characters in the form %2F, above all / ? # and @")

func parseAddress(text string) (a address, err error) {
	if mistyped(text) {
		return a, errors.New("it is neither a folder nor a URL: write a colon and two slashes after the scheme, as in https://")
	}
	if !strings.Contains(text, "://") && !scpLike(text) {
		if !Plain(text) {
			a.kind = releaseKind
		}
		a.place, err = filepath.Abs(text)
		return a, err
	}
	text, fragment, _ := strings.Cut(text, "#")
	a.kind, a.place = gitKind, text
	if !scpLike(text) {
		err = a.parseURL(text)
	}
	if err == nil && strings.HasPrefix(a.place, "-") {
		err = errURL
	}
	if err == nil {
		err = a.parseOptions(fragment)
	}
	return a, err
}

func (a *address) parseURL(text string) error {
	u, err := url.Parse(text)
	// A password with a raw / or ? would pass for a port and a path.
	if err != nil || u.Opaque != "" || strings.Contains(u.Host, ":") && strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return errURL
	}
	forced, scheme, ok := strings.Cut(u.Scheme, "+")
	if !ok {
		forced, scheme = "", u.Scheme
	}
	web := scheme == "http" || scheme == "https"
	files := web || scheme == "file"
	endings := []string{".tar", ".tgz", ".gz", ".tbz2", ".bz2", ".txz", ".xz", ".tzst", ".zst", ".zip"}
	switch {
	case files && forced == "" && strings.HasSuffix(u.Path, ReleaseSuffix):
		a.kind = releaseKind
	case files && (forced == "archive" || forced == "" && slices.Contains(endings, path.Ext(u.Path))):
		a.kind = archiveKind
	case !files && scheme != "ssh" && scheme != "git" || forced != "" && forced != "git":
		return fmt.Errorf("cannot fetch a %s URL: use https, http, ssh, git or file", u.Scheme)
	case u.RawQuery != "":
		return errors.New("a git URL takes no query: write #ref=NAME for a branch, or archive+https:// for an archive")
	}
	_, password := u.User.Password()
	switch {
	case scheme == "file" && (u.Host != "" || u.Path == ""):
		return errors.New("a file URL has three slashes, as in file:///srv/cookbooks.git")
	case scheme != "file" && u.Host == "":
		return errors.New("the URL has no host")
	case web:
		a.user, u.User = u.User, nil
	case password:
		return fmt.Errorf("%s takes no password in a URL: use a key", scheme)
	}
	a.query, u.RawQuery, u.Scheme = u.RawQuery, "", scheme
	a.place = u.String()
	if urlsecret.Find(a.place) != nil { // as in https://https//ann:PASSWORD@host
		return errURL
	}
	return nil
}

func (a *address) parseOptions(fragment string) error {
	for option := range strings.SplitSeq(fragment, "&") {
		key, text, _ := strings.Cut(option, "=")
		text, err := url.PathUnescape(text)
		switch {
		case option == "":
		case err != nil:
			return errURL
		case key == "ref" && a.kind == gitKind:
			a.ref = text
			if !validRef(text) {
				return fmt.Errorf("%q is not the name of a branch, tag or commit", text)
			}
		case key == "dir" && a.kind != releaseKind:
			if a.dir = path.Clean(text); !filepath.IsLocal(a.dir) {
				return fmt.Errorf("dir=%s leads outside the source", text)
			}
		case key == "sha256" && a.kind == archiveKind:
			if a.sum = "sha256:" + strings.ToLower(text); !validSum(a.sum) {
				return errors.New("sha256= takes 64 hexadecimal digits")
			}
		default:
			return errors.New("cannot read what follows # in the URL: git takes ref=NAME&dir=FOLDER, and an archive sha256=HEX&dir=FOLDER")
		}
	}
	if a.dir == "." {
		a.dir = ""
	}
	return nil
}

func validRef(ref string) bool {
	return ref != "" && ref[0] != '-' && ref[0] != '+' && !strings.Contains(ref, "..") &&
		!strings.ContainsFunc(ref, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`~^:?*[\`, r) })
}

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdef") == "" }

func isCommit(text string) bool { return (len(text) == 40 || len(text) == 64) && isHex(text) }

func validSum(sum string) bool {
	digits, ok := strings.CutPrefix(sum, "sha256:")
	return ok && len(digits) == 64 && isHex(digits)
}

// String returns the address without credentials, in a form that parses to the same.
func (a address) String() string {
	text := a.place
	if again, _ := parseAddress(text); again.kind != a.kind {
		text = map[kind]string{gitKind: "git+", archiveKind: "archive+"}[a.kind] + text
	}
	escape, separator := strings.NewReplacer("%", "%25", "&", "%26"), "#"
	for _, option := range [][2]string{{"ref", a.ref}, {"dir", a.dir}, {"sha256", strings.TrimPrefix(a.sum, "sha256:")}} {
		if option[1] != "" {
			text, separator = text+separator+option[0]+"="+escape.Replace(option[1]), "&"
		}
	}
	return text
}

// key names the address's folder in the store. A new password or checksum keeps it.
func (a address) key() string { return shortHash(a.place, a.query, a.ref, a.dir) }

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// beside returns the address of a file in the same folder.
func (a address) beside(names ...string) address {
	a.place = a.place[:strings.LastIndex(a.place, "/")]
	for _, name := range names {
		if strings.Contains(a.place, "://") {
			name = url.PathEscape(name)
		}
		a.place += "/" + name
	}
	return a
}

// local returns the path of an address on this machine, or "".
func (a address) local() string {
	if filepath.IsAbs(a.place) {
		return a.place
	}
	if u, err := url.Parse(a.place); err == nil && u.Scheme == "file" {
		return u.Path
	}
	return ""
}

// scrub hides the address's credentials in what another program said.
func (a address) scrub(text string) string {
	secret, ok := a.user.Password()
	if !ok {
		secret = a.user.Username() // a token
	}
	for _, hidden := range []string{secret, url.QueryEscape(secret), a.query} {
		if hidden != "" {
			text = strings.ReplaceAll(text, hidden, "***")
		}
	}
	return text
}
