package packages

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

func TestReadsDnfTransactions(t *testing.T) {
	const four = `Dependencies resolved.
 Package     Arch    Version   Repo   Size
Installing:
 heir        noarch  1-1       base   5 k
     replacing  old.name.noarch 2:1-1
Upgrading:
 a-name-that-is-folded
             x86_64  2-1       base   5 k
Removing dependent packages:
 shop        noarch  1-1       @base  0
Skipping packages with conflicts:
 rival       noarch  1-1       base   5 k
`
	const five = `Package      Arch   Version Repository Size
Removing:
 shop        noarch 0:1-1   base       0 B
Installing:
 heir        noarch 0:1-1   base       1 KiB
   replacing old    noarch 0:1-1 base  0 B
`
	for table, want := range map[string]string{
		four: "{[{heir noarch 1-1 false} {a-name-that-is-folded x86_64 2-1 false}] [{old.name noarch 2:1-1 false} {shop noarch 1-1 false}]}",
		five: "{[{heir noarch 1-1 false}] [{shop noarch 1-1 false} {old noarch 1-1 false}]}",
	} {
		if got := fmt.Sprint(parseDnfTransaction(table)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRelationsAdmit(t *testing.T) {
	for text, want := range map[string]bool{
		"a": true, "a < 2": true, "a<1.5": false, "a <= 1.5": true, "a = 1.5-2": false, "a>1.5-2": true, "a >= 1:1": false,
	} {
		if got := parseRelation(text).admits("1.5-3", compareRPMVersions); got != want {
			t.Errorf("%s admits 1.5-3: %v", text, got)
		}
	}
}

func TestApkGuardsRemovals(t *testing.T) {
	m := standin.New(t, map[string]string{apkRecords: "P:curl\nV:1\n\nP:libcurl\nV:1\n", apkWorld: "curl=1\n"})
	m.Install(func(p *host.Process) (string, int) {
		if p.Argv[1] == "del" && !slices.Contains(p.Argv, "--simulate") {
			m.Write(apkRecords, "")
		}
		return "(1/2) Purging curl (1)\n(2/2) Purging libcurl (1)\nOK: 7 MiB in 15 packages\n", 0
	}, "apk")
	takeAll(t, m, apkProvider(),
		step{"install", "curl", "", "", ""},
		step{"install", "libcurl", "", "mark libcurl as wanted", "apk add --no-progress libcurl"},
		step{"remove", "curl", "", "error: would remove libcurl too", ""},
		step{"remove", "curl", `"allow_removal": true`, "remove curl (also removes libcurl)", "apk del --no-progress curl"},
	)
}

func TestGentooGuardsRemovals(t *testing.T) {
	m := standin.New(t, map[string]string{portageRecords + "/mail-mta/exim-4.97-r1/SLOT": "0\n", portageWorld: "app-misc/screen\n"})
	m.Install(func(*host.Process) (string, int) {
		return "[ebuild  N     ] mail-mta/postfix-3.8::gentoo\n[uninstall     ] mail-mta/exim-4.97-r1\n[blocks b      ] mail-mta/exim\n", 0
	}, "emerge")
	takeAll(t, m, gentooProvider(),
		step{"install", "exim", "", "mark mail-mta/exim as wanted", "--noreplace --nodeps mail-mta/exim"},
		step{"install", "postfix", "", "error: would remove mail-mta/exim too", ""},
		step{"install", "postfix", `"allow_removal": "mail-mta/*"`, "emerge postfix (also removes mail-mta/exim)", "--changed-use postfix"},
	)
}

func TestSplitsAptURIs(t *testing.T) {
	for uri, want := range map[string]string{
		"https://ann:a%2Fb@example.com/debian": "https://example.com/debian machine example.com/debian/ login ann password a/b",
		"http://token1@example.com:81/":        "http://example.com:81/ machine http://example.com:81/ login token1",
		"https://ann:a%20b@example.com/":       "https://ann:a%20b@example.com/",
		"file:/srv/a@b":                        "file:/srv/a@b",
	} {
		if bare, login, err := splitAptURI(uri); strings.TrimSpace(bare+" "+login) != want || err != nil {
			t.Errorf("%s gives %q and %q, with the error %v", uri, bare, login, err)
		}
	}
}

func TestYumLoginGoesToItsOwnServerAlone(t *testing.T) {
	const start = "[a]\nbaseurl=https://ann:a%2Fb@example.com/$basearch\n"
	want := "[a]\nbaseurl=https://example.com/$basearch\ngpgkey=file:///key https://example.com/key\nusername=ann\npassword=a/b\n"
	if got := yumLoginApart(start + "gpgkey=file:///key https://example.com/key"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, more := range []string{"gpgkey=https://example.org/key\n", "metalink=https://example.com/m\n", "[b]\n", "username=bob\n"} {
		if got := yumLoginApart(start + more); got != start+more {
			t.Errorf("with %q it gives %q", more, got)
		}
	}
}
