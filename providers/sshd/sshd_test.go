package sshd

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// texts is a machine with only these files.
type texts map[string]string

func (m texts) ReadFile(name string) ([]byte, error) { return []byte(m[name]), nil }

func (m texts) List(dir string) (names []string, err error) {
	for name := range maps.Keys(m) {
		if path.Dir(name) == path.Clean(dir) {
			names = append(names, path.Base(name))
		}
	}
	return names, nil
}

func TestDropInsThatIncludeEachOther(t *testing.T) {
	const copied = "Include sshd_config.d/*.conf\nPort 2222\n"
	machine := texts{"/etc/ssh/sshd_config": copied}
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		machine["/etc/ssh/sshd_config.d/"+name+".conf"] = copied
	}
	if got := slices.Compact(ReadConfig(machine).Ports()); !slices.Equal(got, []int{2222}) {
		t.Errorf("the ports are %v", got)
	}
}

// FuzzConfig checks that a Match block ends with the file that is included, and that
// the keys which are purged for an account include those that count for it.
func FuzzConfig(f *testing.F) {
	f.Add("Match User ann,bob\n  AuthorizedKeysFile /keys/%u .ssh/more\nMatch all\nListenAddress [::]:22\nDenyUsers a*@h")
	f.Add("Include *\nInclude /etc/ssh/extra\nAuthorizedKeysFile=\"none\" # no keys")
	f.Fuzz(func(t *testing.T, text string) {
		c := ReadConfig(texts{"/etc/ssh/sshd_config": "Include extra\nPort 1022\n", "/etc/ssh/extra": text})
		if !slices.ContainsFunc(c.global["port"], func(line []string) bool { return line[0] == "1022" }) {
			t.Error("the line after the Include is lost")
		}
		c.Ports()
		c.Admits("ann", strings.Fields("ann staff"), true)
		all := c.AllKeyFiles("ann", "1000", "/home/ann")
		for _, file := range c.KeyFiles("ann", "1000", "/home/ann") {
			if !slices.Contains(all, file) {
				t.Errorf("%s is not among %q", file, all)
			}
		}
	})
}
