package urlsecret

import (
	"strings"
	"testing"
)

func TestHideLeavesNoCredential(t *testing.T) {
	starts := []string{
		"https://", "HTTPS://", "https:/", "https//", "https;//", "https:", "https:///", `https:\\`, "htps:/", "//", "",
		"ssh:/", "/srv/https:/", "git+https:/", "https://https://", "--index-url=https://", `uri = "http://`,
	}
	for _, start := range starts {
		for _, login := range []string{"ann:plum77", "ann:pl/plum77", "ann:12/plum77", "ann:#plum77", "ann@example.com:plum77", "ann:a@plum77"} {
			text := start + login + "@example.com/site.git"
			if got := Hide(text, "*"); strings.Contains(got, "plum77") || !strings.HasSuffix(got, "@example.com/site.git") {
				t.Errorf("%s is shown as %s", text, got)
			}
		}
	}
	for _, text := range []string{"https://plum77@example.com/", "https//plum77@example.com/", "https:/example.com/a?x=1&Token=plum77"} {
		if got := Hide(text, "*"); strings.Contains(got, "plum77") {
			t.Errorf("%s is shown as %s", text, got)
		}
	}
}

func TestFindSparesOrdinaryAddresses(t *testing.T) {
	for _, text := range []string{
		"git@example.com:ops/site.git", "git@example.com:/srv/site.git", "ssh://deployer@example.com:22/site.git",
		"https://example.com/a@v1.tgz?page=2", "http://localhost:4873/@scope/a", "http://[::1]:80/a@b", "http://10.0.0.1:80/a@b",
		"/srv/a:b@c", "file:///srv/a:b@c", "ann@example.com", "worker@mail.service",
	} {
		if got := Find(text); got != nil {
			t.Errorf("%s holds %q", text, got)
		}
	}
}

func TestSplit(t *testing.T) {
	for text, want := range map[string][2]string{
		"https://ann:a%2Fb@example.com/a@b": {"https://example.com/a@b", "ann:a%2Fb"},
		"http://token@example.com:81":       {"http://example.com:81", "token"},
		"ssh://git@example.com/a":           {"ssh://git@example.com/a", ""},
		"git@example.com:a":                 {"git@example.com:a", ""},
	} {
		if bare, user := Split(text); bare != want[0] || user.String() != want[1] {
			t.Errorf("%s is parted into %s and %s", text, bare, user)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("https://a:b@c/d?key=e")
	f.Fuzz(func(t *testing.T, text string) {
		Split(text)
		for _, secret := range FindAll(text) {
			if secret == "" {
				t.Fatalf("%q holds an empty secret, which would be found everywhere", text)
			}
		}
	})
}
