package fetch

import (
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for _, c := range []struct {
		text  string
		kind  kind
		shown string
	}{
		{"/srv/a#b", folderKind, "/srv/a#b"},
		{"/srv/web1.release", releaseKind, "/srv/web1.release"},
		{"git@example.com:ops/repo.git#dir=a/b/&ref=v1+x", gitKind, "git@example.com:ops/repo.git#ref=v1+x&dir=a/b"},
		{"ssh://git@example.com:2222/repo", gitKind, "ssh://git@example.com:2222/repo"},
		{"https://secret@example.com/ops/repo", gitKind, "https://example.com/ops/repo"},
		{"git+https://a:secret@example.com/odd.zip", gitKind, "git+https://example.com/odd.zip"},
		{"https://example.com/repo@v1.tar.gz?key=secret", archiveKind, "https://example.com/repo@v1.tar.gz"},
		{"archive+https://example.com/latest#dir=.", archiveKind, "archive+https://example.com/latest"},
		{"https://a:secret@example.com/bundle.release?secret", releaseKind, "https://example.com/bundle.release"},
	} {
		if a, err := parseAddress(c.text); err != nil || a.kind != c.kind || a.String() != c.shown {
			t.Errorf("%s is %s of kind %d, with the error %v", c.text, a, a.kind, err)
		}
	}
}

func TestBadAddressesAreNotQuoted(t *testing.T) {
	for _, text := range []string{
		"https://a:secret/x@example.com/r", "https://a:12/secret@example.com/r", "https://a:12#secret@example.com/r", "https://a:12?secret@example.com/r",
		"https://a:secret@example.com/%zz", "ssh://a:secret@example.com/r", "ftp://a:secret@example.com/r", "https://example.com/r.git?secret",
		"https://a:secret@/r", "file://srv/r", "-oProxyCommand=a@b:c", "file:///r#ref=--upload-pack=x", "file:///r#ref=a:b", "file:///r#dir=../x",
		"file:///r.zip#sha256=12", "file:///r.zip#ref=main", "file:///r#main", "a:secret@example.com://r",
		"http:/a:secret@example.com/r", "git+https:a:secret@example.com/r", "https//a:secret@example.com/r", "HTTPS:/a:secret@example.com/r",
		"https;//a:secret@example.com/r", "ssh:/a:secret@example.com/r", "a:secret@example.com/r", "a:secret@example.com:r", "//a:secret@example.com/r",
		"secret@example.com/r", "a@example.com:secret@example.com/r", "example.com/r.zip?secret", "https://https//a:secret@example.com/r",
		" https://a:secret@example.com/r", "a:secret@example.com/r.release",
	} {
		if a, err := parseAddress(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %s, and the error %v", text, a, err)
		}
	}
}

// FuzzParsers checks that no text panics, and that a stored address reads back as itself.
func FuzzParsers(f *testing.F) {
	f.Add("git+https://a:b@example.com/x#ref=a%26b&dir=c")
	f.Add("git@example.com:x#ref=main")
	f.Add("tree a\ngpgsig x\n y\ncommitter a 1 +0000\n\n-----BEGIN ")
	f.Add(string(Release{Kind: PlanRelease, Serial: 1, File: "a", Hash: "sha256:" + strings.Repeat("0", 64)}.Encode()))
	f.Fuzz(func(t *testing.T, text string) {
		parseObject(text).time()
		_, _ = ParseRelease([]byte(text))
		if a, err := parseAddress(text); err == nil && (a.kind == gitKind || a.kind == archiveKind) {
			if again, err := parseAddress(a.String()); err != nil || again.String() != a.String() || again.user != nil {
				t.Fatalf("%q reads back as %q: %v", a, again, err)
			}
		}
	})
}
