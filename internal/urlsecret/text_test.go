package urlsecret

import "testing"

func TestPasswordsInAnyText(t *testing.T) {
	for text, want := range map[string]string{
		"a=smtp://ann@example.com:plum@mail:587":         "a=smtp://ann@example.com:*@mail:587",
		"postgres://ann:pl'u/m@db/shop":                  "postgres://ann:*@db/shop",
		"redis://:$ecret9@db":                            "redis://:*@db",
		"x\n'https:/ann:a@b@host/a@v1', 'http://c:d@e'":  "x\n'https:/ann:*@host/a@v1', 'http://c:*@e'",
		"http://ann:1234@host,http://bob:plum@other":     "http://ann:*@host,http://bob:*@other",
		"shop,http://example.com:8080,ops@example.com":   "",
		"docker://alpine:3.19@sha256:abcdef":             "",
		"http://localhost:8080?mail=a@b http://[::1]/@a": "",
		"http://localhost:4873/@scope/a":                 "",
		"http://ann:${WORD}@db http://ann:$WORD@db":      "",
		"git@example.com:ops/site.git":                   "",
	} {
		holds := want != ""
		if !holds {
			want = text
		}
		if got := HidePasswords(text, "*"); got != want || HoldsPassword(text) != holds {
			t.Errorf("%s is shown as %s, and holds a password: %t", text, got, HoldsPassword(text))
		}
	}
	for _, example := range []string{"  # http://ann:plum@db", "use postgres://user:password@db", "http://user:****@db"} {
		if HoldsPassword(example) {
			t.Errorf("%s is only an example", example)
		}
	}
}
