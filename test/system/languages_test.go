//go:build system && linux

package system

import "testing"

// gemRepository builds two versions of a gem, and an index of them in /srv/gems.
const gemRepository = `mkdir -p /srv/gems/gems; cd /srv/gems/gems
ruby -rrubygems/package -rrubygems/indexer -e '
%w[1.0 2.0].each do |version|
  Gem::Package.build(Gem::Specification.new("one", version) { |s| s.summary = "t"; s.authors = ["t"] }, true)
end
Gem::Indexer.new("/srv/gems").generate_index'
`

func TestGem(t *testing.T) {
	m := withManagers(t)
	const state = "ls /var/lib/gems/*/specifications | xargs"
	const call = `gem_package(%s, source = "file:///srv/gems", clear_sources = True)`
	m.honours(contract{
		setup:  gemRepository + "mkdir -p /var/lib/gems/3.1.0/specifications",
		recipe: `gem_package("one", source = "/srv/gems/gems/one-1.0.gem", version = "1.0.0")`, state: state, want: "one-1.0.gemspec",
		drift:  "gem uninstall one",
		remove: `gem_package("one", action = "remove")`,
	})
	m.walks(call, state,
		[2]string{`"one", version = "1.0"`, "one-1.0.gemspec"},
		[2]string{`"one", action = "upgrade"`, "one-1.0.gemspec one-2.0.gemspec"},
		[2]string{`["one", "json"], version = ["2.00", "0.1"], action = "remove"`, "one-1.0.gemspec"},
	)
	m.fails(`gem_package("json", action = "remove")`, "it is part of Ruby")
	m.fails(`gem_package("other", source = "/srv/gems/gems/one-1.0.gem")`, "that file holds one 1.0")
	m.fails(`gem_package("one", gem_binary = "/opt/ruby/bin/gem")`, "install the package ruby")
}

// wheels builds two versions of a package into /srv/wheels.
const wheels = `mkdir -p /srv/wheels; python3 -c '
import zipfile
for version in "1.0", "2.0":
    with zipfile.ZipFile(f"/srv/wheels/One_Thing-{version}-py3-none-any.whl", "w") as wheel:
        info = f"One_Thing-{version}.dist-info/"
        wheel.writestr("one_thing.py", f"print({version})")
        wheel.writestr(info + "METADATA", f"Metadata-Version: 2.1\nName: One.Thing\nVersion: {version}\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(info + "RECORD", "")'
useradd --create-home app
`

func TestPip(t *testing.T) {
	m := withManagers(t)
	const state = `/home/app/venv/bin/python -B -m one_thing 2>/dev/null || true`
	const where = `, virtualenv = "/home/app/venv", user = "app", options = "--no-index --find-links /srv/wheels")`
	m.honours(contract{
		setup:  wheels,
		recipe: `pip_package("one-thing", version = "1"` + where, state: state, want: "1.0",
		drift:  "runuser -u app -- /home/app/venv/bin/pip install --no-index /srv/wheels/*2.0*",
		remove: `pip_package("ONE_thing", action = "remove"` + where,
	})
	m.walks("pip_package(%s"+where, state,
		[2]string{`"one.thing", source = "/srv/wheels/One_Thing-1.0-py3-none-any.whl"`, "1.0"},
		[2]string{`"one.thing", source = "/srv/wheels/One_Thing-2.0-py3-none-any.whl"`, "2.0"},
		[2]string{`"one.thing", source = "/srv/wheels/One_Thing-1.0-py3-none-any.whl"`, "1.0"},
		[2]string{`"one-thing", action = "upgrade"`, "2.0"},
		[2]string{`"one.thing", source = "/srv/wheels/One_Thing-1.0-py3-none-any.whl", action = "upgrade"`, "2.0"},
	)
	m.prints("find /home/app/venv ! -user app", "")
	m.settles(`pip_package("one-thing", virtualenv = "/srv/none", action = "remove")`)
	m.fails(`pip_package("one-thing")`, "install the package python3-pip")
	m.sh("rm -r /usr/lib/python3*/ensurepip")
	m.fails(`pip_package("one-thing", virtualenv = "/srv/none")`, "install the package python3-venv")
}
