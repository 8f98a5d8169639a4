package etcd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEndpoints(t *testing.T) {
	for _, c := range []struct{ text, ca, want string }{
		{"a", "", "http://a:2379"},
		{"a:1", "ca.pem", "https://a:1"},
		{"HTTPS://a/", "", "https://a:2379"},
		{"[::1]", "", "http://[::1]:2379"},
	} {
		if got, err := (Config{CA: c.ca}).endpoint(c.text); err != nil || got.String() != c.want {
			t.Errorf("%s: got %s, %v", c.text, got, err)
		}
	}
}

func TestBadSettings(t *testing.T) {
	password := file(t, "hunter2")
	at := func(endpoints ...string) []string { return endpoints }
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{}, "no etcd endpoint"},
		{Config{Endpoints: at("https://me:hunter2@a")}, "holds credentials"},
		{Config{Endpoints: at("me:hunter2/%@a")}, "holds credentials"},
		{Config{Endpoints: at("")}, "not an etcd endpoint"},
		{Config{Endpoints: at("unix://a")}, "not an etcd endpoint"},
		{Config{Endpoints: at("a:99999")}, "not an etcd endpoint"},
		{Config{Endpoints: at("a,b")}, "not an etcd endpoint"},
		{Config{Endpoints: at("::1")}, "not an etcd endpoint"},
		{Config{Endpoints: at("http://a/v3")}, "not an etcd endpoint"},
		{Config{Endpoints: at("a"), Cert: password}, "both or neither"},
		{Config{Endpoints: at("a"), User: "me"}, "both or neither"},
		{Config{Endpoints: at("a"), Timeout: -1}, "make it positive"},
		{Config{Endpoints: at("http://a"), CA: password}, "would not use the TLS files"},
		{Config{Endpoints: at("a"), CA: password}, "holds no certificate"},
		{Config{Endpoints: at("a"), CA: password + ".missing"}, "cannot read etcd's CA"},
		{Config{Endpoints: at("a"), Cert: password, Key: password}, "in PEM form"},
		{Config{Endpoints: at("a"), User: "me", PasswordFile: password}, "in the clear"},
		{Config{Endpoints: at("localhost"), User: "me", PasswordFile: file(t, "\n")}, "on one line"},
		{Config{Endpoints: at("[::1]"), User: "me", PasswordFile: file(t, "me\nhunter2\n")}, "on one line"},
	} {
		_, err := New(c.config)
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%+v: got %s, want %s", c.config, got, c.want)
		}
	}
}

func TestPasswordFileForms(t *testing.T) {
	for _, text := range []string{"a b ", "a b \n", "\ufeffa b \r\n"} {
		if got, err := (Config{PasswordFile: file(t, text)}).password(); got != "a b " {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestPrefix(t *testing.T) {
	for prefix, want := range map[string]Span{"a/": {"a/", "a0"}, "a\xff": {"a\xff", "b"}, "\xff": {"\xff", "\x00"}, "": {"\x00", "\x00"}} {
		if got := Prefix(prefix); got != want {
			t.Errorf("%q: got %q", prefix, got)
		}
	}
}
