package system

import (
	"os"
	"strings"
	"testing"

	"simmer/providers"
	"simmer/test/testhost/standin"
)

func provider(name string) *providers.Provider {
	return providers.NewRegistry(Providers()...).Find(name)
}

func holds(t *testing.T, m *standin.Machine, files map[string]string) {
	t.Helper()
	for path, want := range files {
		got, _ := os.ReadFile(m.Path(path)) // a missing file holds nothing
		if string(got) != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}

func TestSysctlKnowsTheKernelsSpellings(t *testing.T) {
	for _, c := range []struct {
		key, value, shown string
		same              bool
	}{
		{"a", "0x403", "1027\n", true},
		{"a", "010", "8", true},
		{"a", "-0x1", "-1", true},
		{"a", "-1", "1", false},
		{"a", "8081,8080,9000-9001,9002", "8080-8081,9000-9002", true},
		{"a", "8080", "8080-8081", false},
		{"a", "3 4", "3\t4\t1\t7", true},
		{"a", "3 4 1", "3\t4", false},
		{"a", "cubic", "cubic reno", false},
		{"flow_limit_cpu_bitmap", "1,f", "00000001,0000000f", true},
		{"flow_limit_cpu_bitmap", "8", "010", false},
	} {
		if got := (parameter{key: c.key, value: c.value}).holds(c.shown); got != c.same {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSysctlTakesOverWhatWouldUndoIt(t *testing.T) {
	m := standin.New(t, map[string]string{
		"/proc/sys/a/b":                  "1\n",
		"/etc/sysctl.conf":               "x = 1\r\n a/b=0\r\na.b = 0x1\r\n",
		"/etc/sysctl.d/10-a.b.conf":      "a.b = 2\n",
		"/etc/sysctl.d/99-chef-a.b.conf": "a.b = 3\n",
		"/etc/sysctl.d/a.b.conf":         "a.b = 4\nx = 1\n",
		"/etc/sysctl.d/zzz.conf":         "-a.b = 5\n",
		"/usr/lib/sysctl.d/zzz.conf":     "a.b = 6\n",
	})
	for _, changes := range []bool{true, false} {
		if got, err := m.Take(provider("sysctl"), "apply", "a.b", `"value": 1`); err != nil || (got != "") != changes {
			t.Fatalf("changes %q, error %v", got, err)
		}
	}
	holds(t, m, map[string]string{
		"/etc/sysctl.conf":               "x = 1\r\n# superseded by simmer:  a/b=0\na.b = 0x1\r\n",
		"/etc/sysctl.d/10-a.b.conf":      "a.b = 2\n",
		"/etc/sysctl.d/99-chef-a.b.conf": "",
		"/etc/sysctl.d/a.b.conf":         "a.b = 4\nx = 1\n",
		"/etc/sysctl.d/zzz.conf":         "# superseded by simmer: -a.b = 5\n",
	})

	m = standin.New(t, map[string]string{"/proc/sys/a/b": "1\n", "/usr/lib/sysctl.d/zzz.conf": "\na.b = 6\n"})
	_, err := m.Take(provider("sysctl"), "apply", "a.b", `"value": 1`)
	if err == nil || !strings.Contains(err.Error(), "line 2 of /usr/lib/sysctl.d/zzz.conf would undo it") {
		t.Errorf("a package's file gave the error %v", err)
	}
}

func TestModuleTakesOverOtherFiles(t *testing.T) {
	m := standin.New(t, map[string]string{
		"/proc/modules":                      "a_b 1 0\n",
		"/sys/module/a_b/parameters/x":       "Y\n",
		"/etc/modules":                       "loop\na-b\n",
		"/etc/modules-load.d/.keep":          "",
		"/etc/modprobe.d/puppet.conf":        "options a_b x=0 y=2\nblacklist a-b\ninstall a_b /bin/true\nblacklist other\n",
		"/etc/modprobe.d/puppet.conf.backup": "blacklist a-b\n",
	})
	m.Install(nil, "modprobe")
	for _, action := range []string{"install", "blacklist"} {
		if got, err := m.Take(provider("kernel_module"), action, "a-b", `"options": ["x=1"]`); err != nil || strings.Contains(got, "set x") {
			t.Fatalf("changes %q, error %v", got, err)
		}
	}
	const old = "# superseded by simmer: "
	holds(t, m, map[string]string{
		"/etc/modules": "loop\n" + old + "a-b\n",
		"/etc/modprobe.d/puppet.conf": old + "options a_b x=0 y=2\noptions a_b y=2\n" + old + "blacklist a-b\n" +
			old + "install a_b /bin/true\nblacklist other\n",
		"/etc/modprobe.d/puppet.conf.backup": "blacklist a-b\n",
	})
}
