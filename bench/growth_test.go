//go:build system && linux

package main

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"simmer/test/testhost"
)

var measured = flag.String("simmer", "", "have BenchmarkGrowth measure this binary, in place of one built from the checkout")

// A dimension is something that users have more and more of.
type dimension struct {
	name   string
	size   int      // the usual one
	recipe string   // of the cookbook app; it knows the size as N, and an empty folder as OUT
	setup  string   // a script that makes what else is needed; see growthPrelude
	phases []phase  // in order, each starting from what the last one left
	root   []string // unless nil, it all happens in a throw-away root with these packages
}

// A phase is one measured command.
type phase struct {
	name   string
	before string // a script, which is not measured
	args   string
}

// growthPrelude starts each script. In the arguments of its functions, & stands for each number from 1 to $N.
const growthPrelude = `
export SIMMER_CONFIG=/dev/null SIMMER_REPO=$PWD/repo SIMMER_STATE_DIR=$PWD/state
OUT=$PWD/out APP=repo/cookbooks/app
lines() { seq $N | awk -v text="$1" '{ s = text; gsub(/&/, $1, s); print s }'; }
files() {
	lines "${1%/*}" | uniq | xargs mkdir -p
	seq $N | awk -v path="$1" -v text="$2" '{ p = path; s = text; gsub(/&/, $1, p); gsub(/&/, $1, s); print s >p; close(p) }'
}
`

// cpuLimit ends a command that has grown out of hand. It is in seconds.
const cpuLimit = 20

// BenchmarkGrowth runs each dimension at its usual size and at ten times that. It reports the processor
// time and peak memory of each phase at the larger size, and their ratios to those at the smaller.
func BenchmarkGrowth(b *testing.B) {
	binary := *measured
	if binary == "" {
		binary = testhost.Binary(b)
	}
	measure := filepath.Join(b.TempDir(), "measure")
	if out, err := exec.Command("cc", "-O2", "-o", measure, "c/measure.c").CombinedOutput(); err != nil {
		b.Fatalf("cannot build measure: %v\n%s", err, out)
	}
	for _, d := range dimensions() {
		b.Run(d.name, func(b *testing.B) {
			small, large := d.run(b, binary, measure, d.size), d.run(b, binary, measure, 10*d.size)
			b.ReportMetric(0, "ns/op")
			for i, p := range d.phases {
				b.ReportMetric(large[i][1]*1000, p.name+"-cpu-ms")
				b.ReportMetric(large[i][1]/small[i][1], p.name+"-cpu-ratio")
				b.ReportMetric(large[i][2], p.name+"-peak-MiB")
				b.ReportMetric(large[i][2]/small[i][2], p.name+"-peak-ratio")
			}
		})
	}
}

// run returns a sample of each phase at size n.
func (d dimension) run(b *testing.B, binary, measure string, n int) []sample {
	dir := b.TempDir()
	shell := func(script string, args ...string) string {
		cmd := exec.Command("unshare", slices.Concat([]string{"--net", "sh", "-ec", script, "sh"}, args)...)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			b.Fatalf("%v\n%.2000s", err, stderr.String())
		}
		return string(out)
	}
	if d.root != nil {
		root := testhost.NewRoot(b, d.root...)
		root.CopyIn(binary, "/bench/simmer")
		root.CopyIn(measure, "/bench/measure")
		dir, binary, measure, shell = "/bench", "/bench/simmer", "/bench/measure", root.Must
	}
	start := fmt.Sprintf("cd %q; N=%d SIMMER=%q", dir, n, binary) + growthPrelude
	shell(start+`mkdir -p out $APP/recipes repo/nodes
		echo '{"run_list": ["app"]}' >repo/nodes/default.json
		printf 'N = %d\nOUT = "%s"\n%s\n' $N $OUT "$1" >$APP/recipes/default.star
		`+d.setup, d.recipe)
	samples := make([]sample, len(d.phases))
	for i, p := range d.phases {
		out := shell(start + fmt.Sprintf("{ :\n%s\n} >&2\nulimit -t %d\n", p.before, cpuLimit) +
			fmt.Sprintf("%q $SIMMER %s 3>&1 >log 2>&1 || { echo %s failed at size $N; tail log; exit 1; } >&2", measure, p.args, p.name))
		if _, err := fmt.Sscan(out, &samples[i][0], &samples[i][1], &samples[i][2]); err != nil {
			b.Fatal(err)
		}
	}
	return samples
}

func dimensions() []dimension {
	return slices.Concat(repoDimensions(), dataDimensions(), treeDimensions(), editDimensions(), recordDimensions(), puppetDimensions())
}

func compiling() []phase { return []phase{{name: "compile", args: "compile"}} }

// converging returns a dry run, the first run and one with nothing to change. The dry run also compiles.
func converging() []phase {
	return []phase{
		{name: "dry", args: "converge --dry-run"},
		{name: "first", args: "converge"},
		{name: "steady", args: "converge"},
	}
}

// each returns a recipe that has body for each i from 1 to N.
func each(body ...string) string {
	return "for i in range(1, N + 1):\n    " + strings.Join(body, "\n    ") + "\n"
}

const (
	manyFiles   = `file(OUT + "/f%d" % i, content = "x")`
	includeEach = `include_recipe("app::r%d" % i)`
	siteType    = `mkdir $APP/resources; cat >$APP/resources/site.star <<END
resource_type("site", props = {"depth": prop("int", default = 0)})
def create(ctx, r):
    file(r.name, content = "x")
    if r.depth:
        site(r.name + "x", depth = r.depth - 1)
provider("plain_site", provides = "site", expand = {"create": create})
END`
)

func repoDimensions() []dimension {
	const chained = `file(OUT + "/f%d" % i, content = "x", notifies = [("create", "file[%s/f%d]" % (OUT, i + 1)@)] if i < N else [])`
	authoring := []phase{
		{name: "check", args: "check"},
		{name: "explain", args: `explain "file[$OUT/f1]" "file[$OUT/f$N]"`},
		{name: "graph", args: "graph -o plan.html"},
	}
	edges := `fs = [file(OUT + "/f%d" % i, content = "x") for i in range(N + 1)]` + "\n" + each(`before(fs[i], fs[i - 1])`, `before(fs[i], fs[i // 2])`)
	return []dimension{
		{name: "resources", size: 1000, recipe: each(manyFiles), phases: converging()},
		{
			name: "cookbooks", size: 200, recipe: each(`include_recipe("c%d" % i)`), phases: append(compiling(), authoring[0]),
			setup: `files 'repo/cookbooks/c&/recipes/default.star' 'log(node["c&"]["a"])'
				files 'repo/cookbooks/c&/attributes/default.star' 'default["c&"]["a"] = "x"'
				{ echo depends:; lines '  c&: ">= 0.0"'; } >$APP/metadata.yaml`,
		},
		{name: "recipes", size: 500, recipe: each(includeEach), setup: `files "$APP/recipes/r&.star" 'log("&")'`, phases: append(compiling(), authoring[0])},
		{
			name: "attributes", size: 1000, recipe: each(`log(node["app"]["k%d" % i] + node["app"]["d%d" % i])`), phases: append(compiling(), authoring[0]),
			setup: `mkdir $APP/attributes
				lines 'default["app"]["k&"] = "v"\ndefault["app"]["d&"] = derived(lambda: node["app"]["k&"])' >$APP/attributes/default.star`,
		},
		{
			name: "attributes-read-between-writes", size: 500, phases: compiling(),
			setup: `mkdir $APP/attributes; lines 'default["app"]["k&"] = "v"\noverride["app"]["d&"] = node["app"]["k&"]' >$APP/attributes/default.star`,
		},
		{
			name: "attributes-at-two-levels", size: 500, phases: compiling(),
			recipe: `[log(node["app"][k]["a"] + node["app"].get(k)["b"]) for k in node["app"] if k in node["app"] and len(node["app"])]`,
			setup:  `mkdir $APP/attributes; lines 'default["app"]["k&"]["a"] = "v"\noverride["app"]["k&"]["b"] = "v"' >$APP/attributes/default.star`,
		},
		{
			name: "attribute-depth", size: 15, recipe: `[log(str(node["k%d" % i])) for i in range(200)]`, phases: compiling(),
			setup: `mkdir $APP/attributes
				echo "for i in range(200):\n    default['k%d' % i]$(lines '["d&"]' | tr -d '\n') = 1" >$APP/attributes/default.star`,
		},
		{
			name: "roles", size: 200, phases: []phase{{name: "compile", args: "compile --run-list 'role[all]'"}},
			setup: `files 'repo/roles/r&.json' '{"run_list": ["app"], "default_attributes": {"app": {"k&": 1}}}'
				echo "{\"run_list\": [$(lines '"role[r&]",') \"app\"]}" >repo/roles/all.json`,
		},
		{
			name: "notifications-to-one", size: 500, phases: converging(),
			recipe: `one = log("told", action = "nothing")` + "\n" + each(`notify(`+manyFiles+`, one, action = "write")`),
		},
		{
			name: "notifications-from-one", size: 500, phases: converging(),
			recipe: `one = file(OUT + "/f", content = "x")` + "\n" + each(`notify(one, log("l%d" % i, action = "nothing"), action = "write")`),
		},
		{name: "notification-chain", size: 500, recipe: each(strings.Replace(chained, "@", "", 1)), phases: converging()},
		{name: "immediate-notification-chain", size: 200, recipe: each(strings.Replace(chained, "@", `, "immediately"`, 1)), phases: converging()},
		{name: "edges", size: 1000, recipe: edges, phases: append(compiling(), authoring...)},
		{name: "custom-resources", size: 500, recipe: each(`site(OUT + "/f%d" % i)`), setup: siteType, phases: converging()},
		{name: "nesting", size: 6, recipe: `[site(OUT + "/f%d" % i, depth = N) for i in range(50)]`, setup: siteType, phases: converging()},
		{
			name: "templates", size: 500, recipe: each(`template(OUT + "/f%d" % i, source = "t%d.j2" % i, variables = {"a": i})`),
			setup: `files "$APP/templates/t&.j2" '& {{ a }}'`, phases: compiling(),
		},
		{
			name: "checked-files", size: 300, phases: converging(),
			recipe: `config_check("true", covers = [` + manyFiles + ` for i in range(N)])`,
		},
		{name: "amend", size: 1000, recipe: each(manyFiles, `amend("file[%s/f%d]" % (OUT, i), mode = "0600")`), phases: compiling()},
		{
			name: "contribute", size: 1000, phases: compiling(),
			recipe: each(`contribute("all", i, key = str(i))`) + `template(OUT + "/f", source = "t.j2", variables = {"all": collected("all")})`,
			setup:  `mkdir $APP/templates; echo '{{ all }}' >$APP/templates/t.j2`,
		},
		{
			name: "contribute-to-attributes", size: 500, phases: compiling(),
			recipe: each(`log(node["app"]["k%d" % i])`, `contribute(["all", "k%d" % i], i)`, `contribute(["more"], {"k%d" % i: i})`),
			setup:  `mkdir $APP/attributes; lines 'default["app"]["k&"] = "v"' >$APP/attributes/default.star`,
		},
		{
			name: "machine-reads", size: 500, setup: `files 'out/f&' 'the value of &.'`, phases: compiling(),
			recipe: `[log(p, only_if = machine.read(p).strip() == "") for p in machine.glob(OUT + "/*")]`,
		},
		{
			name: "searched-nodes", size: 300, recipe: `[log(n.name) for n in search(role = "web", facts = {"os.family": "Debian"})]`, phases: compiling(),
			setup: `files 'repo/exports/n&.json' '{"roles": ["web"]}'; files 'repo/facts/n&.json' '{"os": {"family": "Debian"}}'`,
		},
	}
}

func dataDimensions() []dimension {
	const (
		hiera = `mkdir -p repo/data; echo 'version: 5\nhierarchy:' >repo/hiera.yaml
			level() { echo "- {name: $1, path: $1.yaml}" >>repo/hiera.yaml; }
			`
		writeSecret = `file(OUT + "/f%%d" %% i, content = "password " + %s)`
	)
	secrets := func(source string) string { return each(fmt.Sprintf(writeSecret, source)) }
	return []dimension{
		{name: "generated-secrets", size: 100, recipe: secrets(`generated("g%d" % i)`), phases: converging()},
		{
			name: "age-secrets", size: 50, recipe: secrets(`secret("s%d" % i)`),
			phases: []phase{{name: "first", args: "converge --identity key"}, {name: "steady", args: "converge --identity key"}},
			setup: `mkdir repo/secrets; age-keygen -o key; age-keygen -y key >repo/secrets/recipients
				for i in $(seq $N); do echo "the value of $i." | age -a -R repo/secrets/recipients >repo/secrets/s$i.age; done`,
		},
		{
			name: "eyaml-secrets", size: 30, recipe: secrets(`lookup("k%d" % i)`),
			phases: []phase{{name: "first", args: "converge --eyaml-keys key,cert"}, {name: "steady", args: "converge --eyaml-keys key,cert"}},
			setup: hiera + `level common; openssl req -x509 -nodes -newkey rsa:2048 -keyout key -out cert -subj /
				for i in $(seq $N); do
					echo "k$i: ENC[PKCS7,$(echo "the value of $i." | openssl smime -encrypt -aes256 -binary -outform DER cert | base64 -w0)]"
				done >repo/data/common.yaml`,
		},
		{name: "sensitive-values", size: 100, recipe: secrets(`sensitive("the value of %d." % i).upper()`), phases: converging()},
		{
			name: "data-bag-items", size: 500, recipe: `[data_bag_item("users", id) for id in data_bag("users")]`, phases: compiling(),
			setup: `files 'repo/data_bags/users/u&.json' '{"id": "u&"}'; files 'repo/data_bags/users/v&.json' '{"id": "w&"}'`,
		},
		{name: "hiera-keys", size: 1000, recipe: each(`lookup("k%d" % i)`), setup: hiera + `level common; lines 'k&: v' >repo/data/common.yaml`, phases: compiling()},
		{
			name: "hiera-levels", size: 20, recipe: `[lookup("k%d" % i, default = 0) for i in range(500)]` + "\n" + `lookup("m", merge = "deep")`, phases: compiling(),
			setup: hiera + `for i in $(seq $N); do level l$i; done; files 'repo/data/l&.yaml' 'k&: v\nm: {k&: [v]}'`,
		},
		{
			name: "hiera-merged-map", size: 300, recipe: each(`lookup("m.a%d" % i, merge = "deep")`, `lookup("n.a%d" % i)`), phases: compiling(),
			setup: hiera + `for l in a b; do level $l; { echo m:; lines "  $l&: {v: 1}"; echo n:; lines "  $l&: '%{kernel}'"; } >repo/data/$l.yaml; done`,
		},
	}
}

func treeDimensions() []dimension {
	const junk = `files 'out/d&/junk' x`
	return []dimension{
		{
			name: "purged-folders", size: 100, setup: junk, phases: converging(),
			recipe: each(`directory(OUT + "/d%d" % i, purge = True)`, `[file(OUT + "/d%d/f%d" % (i, j), content = "x") for j in range(4)]`),
		},
		{
			name: "purged-remote-directories", size: 100, recipe: each(`remote_directory(OUT + "/d%d" % i, source = "d", purge = True)`),
			setup: junk + `; N=4; files "$APP/files/d/f&" x`, phases: converging(),
		},
		{name: "purged-files", size: 500, recipe: `directory(OUT, purge = True)`, setup: `files 'out/f&' x; files 'out/d&/f' x`, phases: converging()},
		{
			name: "remote-directory-files", size: 500, recipe: `remote_directory(OUT, source = "d", purge = True)` + "\n" + `file(OUT + "/key", content = generated("key"))`,
			setup: `files "$APP/files/d/f&" '&'; files "$APP/files/d/d&/f" '&'`, phases: converging(),
		},
		{
			name: "template-directory-files", size: 500, recipe: `template_directory(OUT, source = "d", variables = {"a": 1}, purge = True)`,
			setup: `files "$APP/templates/d/f&.j2" '& {{ a }}'`, phases: converging(),
		},
		{
			name: "archive-files", size: 500, recipe: `archive_file(OUT + "/a.tar", destination = OUT + "/a")`,
			setup: `files 'tree/d&/f' '&'; tar -cf out/a.tar tree`, phases: converging(),
		},
		{name: "permissions-files", size: 500, recipe: `permissions(OUT, mode = "u=rwX,go=", recursive = True)`, setup: junk, phases: converging()},
		{
			name: "tried-changes", size: 500, recipe: each(`file("/srv/f%d" % i, content = "x")`),
			phases: []phase{{name: "try", args: "try"}},
		},
	}
}

func editDimensions() []dimension {
	const key = `ssh_authorized_key("k%d" % i, user = "root", path = OUT + "/keys", key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZ%d" % (10000000 + i))`
	bare := []string{}
	all := []dimension{
		{name: "lines", size: 100, recipe: each(`line("l%d" % i, path = OUT + "/f", line = "key%d = value" % i, create = True)`)},
		{name: "matched-lines", size: 100, recipe: each(`line("l%d" % i, path = OUT + "/f", line = "key%d = value" % i, match = "^key%d =" % i, create = True)`)},
		{name: "blocks", size: 100, recipe: each(`block("b%d" % i, path = OUT + "/f", content = "x\n", create = True)`)},
		{name: "authorized-keys", size: 50, recipe: each(key)},
		{
			name: "purged-keys", size: 50, recipe: each(key) + `purge_authorized_keys("root", path = OUT + "/keys", allow_lockout = True)`,
			setup: `for i in $(seq $N); do echo ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZ$((20000000 + i)); done >out/keys`,
		},
		{name: "hosts-entries", size: 100, root: bare, recipe: each(`hosts_entry("h%d" % i, ip_address = "10.0.%d.%d" % (i // 250, i % 250))`)},
		{name: "fstab-entries", size: 50, root: bare, recipe: each(`mount("/srv/m%d" % i, device = "LABEL=d%d" % i, fstype = "ext4", action = "enable")`)},
		{name: "cron-jobs", size: 30, root: []string{"cron", "nftables"}, recipe: each(`cron("j%d" % i, command = "echo %d" % i)`)},
		{name: "firewall-rules", size: 200, root: []string{"cron", "nftables"}, recipe: "firewall(\"default\")\n" + each(`firewall_rule("r%d" % i, port = i)`)},
		{name: "users-and-groups", size: 30, root: bare, recipe: each(`group("g%d" % i)`, `user("u%d" % i, gid = "g%d" % i, groups = ["users"])`)},
		{
			name: "purged-users", size: 30, root: bare, recipe: `purge_users("all", allow_lockout = True)`,
			setup: `for i in $(seq $N); do echo u$i:x:$((2000 + i)):100::/home/u$i:/bin/sh; done >>/etc/passwd; pwconv`,
		},
	}
	for _, format := range []string{"ini", "json", "mysql", "php", "postgresql", "properties", "shell", "sshd", "systemd", "toml", "yaml"} {
		section := "None"
		if slices.Contains([]string{"ini", "mysql", "systemd"}, format) {
			section = `"main"`
		}
		all = append(all, dimension{name: "settings-" + format, size: 50, recipe: each(fmt.Sprintf(
			`setting("s%%d" %% i, path = OUT + "/f", format = %q, section = %s, key = "key%%d" %% i, value = 1, create = True)`, format, section))})
	}
	for i := range all {
		all[i].phases = converging()
	}
	return all
}

// recordDimensions grow what the state directory holds.
func recordDimensions() []dimension {
	const converge = "$SIMMER converge -q\n"
	return []dimension{
		{
			name: "unmanaged-files", size: 500, recipe: each(manyFiles),
			phases: []phase{
				{name: "sweep", before: converge + `sed -i 's,/f%d,/g%d,' $APP/recipes/default.star`, args: "converge"},
				{name: "steady", args: "converge"},
				{name: "prune", args: "converge --prune-all"},
			},
		},
		{
			name: "backed-up-files", size: 500, recipe: each(manyFiles), setup: `files 'out/f&' 'old &'`,
			phases: []phase{{name: "first", args: "converge"}, {name: "list", args: "restore --list"}, {name: "undo", args: "undo"}},
		},
		{
			name: "pruned-parts", size: 300, recipe: `whole = directory(OUT)` + "\n" + each(`owns(whole, file(OUT + "/f%d" % i, content = sensitive("the value of %d." % i)))`),
			phases: []phase{{name: "first", args: "converge"}, {name: "prune", before: `echo "directory('$OUT')" >$APP/recipes/default.star`, args: "converge --prune-all"}},
		},
		{name: "deleted-folders", size: 300, recipe: each(`directory(OUT + "/d%d" % i, action = "delete", recursive = True)`), setup: `files 'out/d&/f' x`, phases: converging()},
		{name: "made-files", size: 500, recipe: each(manyFiles), phases: []phase{{name: "undo", before: converge, args: "undo"}}},
		{
			name: "earlier-runs", size: 20, recipe: `[file(OUT + "/f%d" % i, content = machine.read(OUT + "/text")) for i in range(10)]`,
			setup:  `for i in $(seq $N); do echo $i >out/text; ` + converge + `done; echo >out/text`,
			phases: []phase{{name: "change", args: "converge"}, {name: "history", args: "history"}},
		},
	}
}

func puppetDimensions() []dimension {
	imported := func(name string, size int, manifest string) dimension {
		return dimension{
			name: name, size: size,
			setup: `rm -r repo; mkdir -p control/modules/app/manifests; echo 'include app' >control/site.pp; mkdir control/manifests; mv control/site.pp control/manifests
				{ echo 'class app {'; ` + manifest + `; echo '}'; } >control/modules/app/manifests/init.pp`,
			phases: append([]phase{{name: "import", args: "import puppet control repo"}}, compiling()...),
		}
	}
	return []dimension{
		imported("puppet-resources", 200, `echo 'File { mode => "0600" } file { "/srv/d": ensure => directory }'; lines 'file { "/srv/d/f&": content => "x" }'`),
		imported("puppet-edges", 100, `echo 'service { "s": }'; lines 'file { "/srv/f&": content => "x", notify => Service["s"] } -> exec { "/bin/e&": }'`),
		imported("puppet-collectors", 30, `lines '@file { "/srv/f&": content => "x", tag => "t&" } File <| tag == "t&" |>'`),
		imported("puppet-chained-collectors", 30, `lines 'file { "/srv/f&": content => "x" } exec { "/bin/e&": }'; echo 'File <| |> -> Exec <| |>'`),
		imported("puppet-overrides", 50, `echo 'define d { file { "/srv/$title": content => "x" } }'; lines 'app::d { "f&": } File["/srv/f&"] { mode => "0600" }'`),
		imported("puppet-sensitive", 100, `lines 'file { "/srv/f&": content => Sensitive("the value of &.") }'`),
		imported("puppet-purges", 100, `lines 'file { "/srv/d&": ensure => directory, recurse => true, purge => true } file { "/srv/d&/f": content => "x" }'`),
		imported("puppet-defined-types", 100, `echo 'define d { file { "/srv/$title": content => "x" } }'; lines 'app::d { "f&": }'`),
		{
			name: "chef-recipes", size: 100, phases: []phase{{name: "import", args: "import chef chef repo"}},
			setup: `rm -r repo; files 'chef/cookbooks/c&/metadata.rb' 'name "c&"'; files 'chef/cookbooks/c&/attributes/default.rb' 'default["c&"]["a"] = "x"'
				files 'chef/cookbooks/c&/recipes/default.rb' 'file "/srv/f&" do\n  content node["c&"]["a"]\nend'`,
		},
	}
}
