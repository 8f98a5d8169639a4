package pure

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"
)

func TestFunctions(t *testing.T) {
	check(t, debian, `
		sha256("") => "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
		sha256(b"abc") == sha256("abc") => True
		sha256(1) !! want a string
		sha256(secret) !! cannot be given to sha256
		sha256("{}".format(secret)) !! no printed form
		shell_quote("") => "''"
		shell_quote([]) => ""
		shell_quote(["echo", node["web"]["names"], 1.5, "$x"]) => "echo a 'b c' 1.5 '$x'"
		shell_quote(None) !! got None
		shell_quote(["a", True]) !! got bool
		deep_merge() => {}
		deep_merge({"a": {"b": 1}, "c": [1]}, {"a": None, "c": [2]}) => {"a": None, "c": [2]}
		deep_merge({"a": [1, 2]}, {"a": [2, 3]}, lists = "append") => {"a": [1, 2, 2, 3]}
		deep_merge({"a": [1, 2]}, {"a": [2, 3]}, lists = "union") => {"a": [1, 2, 3]}
		deep_merge(node["web"], p, {80: 1}) => {"port": 8080, "names": ["a", "b c"], "user": None, 80: 1}
		deep_merge(node["web"])["names"].append("c") => None
		deep_merge({}, None) !! argument 2 is null
		deep_merge({}, lists = "apend") !! Did you mean "append"?`)
}

func TestPath(t *testing.T) {
	check(t, debian, `
		path.join() => ""
		path.join("", "a", "", ["b", "../c/"]) => "a/b/../c/"
		path.join("/", "/etc") => "/etc"
		path.join("/srv", 1) !! got 1, want a string
		path.join("/srv", secret) !! cannot be given to path.join
		path.join("a", sep = "b") !! no argument "sep"
		[path.dirname(x) for x in ["", "a", "/", "/a", "a//b", "a/../b"]] => [".", ".", "/", "/", "a", "a/.."]
		[path.basename(x) for x in ["/", "a/b/"]] => ["/", "b"]
		[path.splitext(x)[1] for x in [".bashrc", "a.d/b", "..", ".a.b", ""]] => ["", "", "", ".b", ""]
		[path.relative("/a/b", x) for x in ["/a/b", "/", "/a/b/c/d", "/a/bc"]] => [".", "a/b", "../..", "../b"]
		path.relative("a", "/b") !! not both absolute`)
}

func TestVersionOrder(t *testing.T) {
	rising := strings.Fields(`0.9 1.0~~ 1.0~rc1 1.0.dev1 1.0rc1 1.0-alpha 1.0-alpha.1 1.0-beta.2 1.0-beta.11 1.0-rc1 1.0 1.0-1 1.0-1ubuntu2
		1.0-2 1.0-10 1.0a 1.0p1 1.0p10 1.0.1 1.2 1.10 20240101000000 1:0.1`)
	for i, a := range rising {
		for j, b := range rising {
			got, err := run(debian, "result = version.compare(a, b)", starlark.StringDict{"a": starlark.String(a), "b": starlark.String(b)})
			if want := starlark.MakeInt(min(max(i-j, -1), 1)); err != nil || got.String() != want.String() {
				t.Errorf("compare(%s, %s) = %v, %v; want %v", a, b, got, err, want)
			}
		}
	}
}

func TestVersion(t *testing.T) {
	check(t, debian, `
		[version.compare("1.2", x) for x in ["1.2.0", "v1.02", "0:1.2", " 1.2\n"]] => [0, 0, 0, 0]
		[version.satisfies(x, "~> 1.2") for x in ["1.1", "1.2", "1.9.9", "2.0-rc1", "2.0"]] => [False, True, True, False, False]
		[version.satisfies(x, "~>1.2.3") for x in ["1.2.2", "1.2.9", "1.3"]] => [False, True, False]
		[version.satisfies("2", x) for x in ["2.0", "== 2", "!= 2", "> 2", "<= 2", "~> 2", [">= 1", "< 2"], []]] => [True, True, False, False, True, True, False, True]
		version.satisfies("1", "> 2, =< 1") !! " =< 1" is not a version constraint
		version.satisfies("1", "") !! not a version constraint
		version.compare("latest", "1") !! "latest" is not a version
		version.compare("1", "1 2") !! "1 2" is not a version
		version.parts("9" * 30) !! is not a version
		version.compare(1.10, "1") !! got float, want string
		version.sort(["1", ""]) !! "" is not a version`)
}

func TestIP(t *testing.T) {
	check(t, debian, `
		[ip.valid(x) for x in ["::", "fe80::1%eth0", "10.0.0.0/0.0.0.0"]] => [True, True, True]
		[ip.valid(x) for x in ["", "010.0.0.1", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/255.0.255.0", "::/255.0.0.0"]] => [False, False, False, False, False, False]
		ip.network("10.0.0.1") => "10.0.0.1/32"
		ip.address("2001:0DB8:0::1/64") => "2001:db8::1"
		[ip.netmask(x) for x in ["0.0.0.0/0", "10.0.0.1", "::/20"]] => ["0.0.0.0", "255.255.255.255", "ffff:f000::"]
		ip.size("::/0") == 1 << 128 => True
		ip.broadcast("0.0.0.0/0") => "255.255.255.255"
		[ip.contains("10.0.0.9/24", x) for x in ["10.0.0.1", "10.0.0.0/25", "10.0.0.0/23", "10.0.1.0", "::1"]] => [True, True, False, False, False]
		ip.host("2001:db8::/32", 1 << 64) => "2001:db8:0:1::"
		ip.hosts("255.255.255.254/31") => ["255.255.255.254", "255.255.255.255"]
		ip.hosts("::/126") => ["::1", "::2", "::3"]
		ip.subnet("10.0.0.0/8", 10, -1) => "10.192.0.0/10"
		ip.is_private("10.0.0.0/7") => False
		ip.reverse("2001:db8::1f")[:6] + ip.reverse("2001:db8::1f")[-24:] => "f.1.0.8.b.d.0.1.0.0.2.ip6.arpa"
		ip.sort(["::1", "10.0.0.0/16", "10.0.0.0/8"]) => ["10.0.0.0/8", "10.0.0.0/16", "::1"]
		ip.host("10.0.0.0/24", 256) !! has 256 addresses
		ip.host("10.0.0.0/24", -257) !! none at index -257
		ip.subnet("10.0.0.0/24", 8, 0) !! from 24 to 32, not 8
		ip.subnet("10.0.0.0/24", 26, 4) !! has 4 such subnets
		ip.hosts("::/64") !! limit exceeded
		ip.contains("10.0.0.0/8", "db1") !! "db1" is not an address`)
}

func TestPlatform(t *testing.T) {
	check(t, "Ubuntu Debian 22.04", `
		(platform.name, platform.family, platform.version, platform.major) => ("ubuntu", "debian", "22.04", 22)
		[platform.named(x) for x in ["debian", "Ubuntu", "ubuntu 22", "ubuntu>22.04", ["arch", "ubuntu ~> 22.0"]]] => [False, True, True, False, True]
		[platform.in_family(x) for x in ["Debian", "debian >= 12", "rhel"]] => [True, False, False]
		platform.select({"default": 0, "debian": 1, "ubuntu": 2, "ubuntu >= 20": 3, "ubuntu >= 22": 4}) => 3
		platform.select({"default": None, "debian >= 12": 1}) => None
		platform.select(node["httpd"]) => "apache2"
		platform.select({"rhel": 1}) !! no choice that fits this release of ubuntu
		platform.select({"ubuntu": 1, "rhel >> 9": 2}) !! not a version constraint
		platform.named("ubuntu", "rhel new") !! not a version constraint`)
	check(t, "Rocky RedHat 9.4", `
		platform.family => "rhel"
		[platform.in_family(x) for x in ["RedHat", "rhel 9", "rhel <= 9", "rhel < 9.4", "fedora"]] => [True, True, True, False, False]
		platform.select({"rhel": 1, "rhel >= 9": 2}) => 2`)
	check(t, "Fedora RedHat 41", `[platform.in_family(x) for x in ["fedora", "RedHat", "rhel", "rhel >= 9"]] => [True, True, False, False]`)
	check(t, "Archlinux Archlinux 6.9.1-arch1-1", `(platform.name, platform.family, platform.named("archlinux")) => ("arch", "arch", True)`)
	check(t, "Debian Debian trixie/sid", `
		platform.named("debian") => True
		platform.major !! "trixie/sid", has no number`)
	check(t, "", `platform.name !! needs facts["os"]["name"]`)
}
