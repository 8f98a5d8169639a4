//go:build system && linux

package system

import (
	"strings"
	"testing"
)

// privateServer serves /srv to ann alone, whose password is "plum/77".
const privateServer = `python3 -c '
import http.server, base64, os
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers.get("Authorization") == "Basic " + base64.b64encode(b"ann:plum/77").decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic realm=\"srv\"")
        self.send_header("Content-Length", "0")
        self.end_headers()
os.chdir("/srv")
http.server.ThreadingHTTPServer(("127.0.0.1", 8700), Handler).serve_forever()' >/dev/null 2>&1 &
until curl -s http://127.0.0.1:8700/ >/dev/null; do sleep 0.1; done;`

const privateURL = "http://ann:plum%2F77@127.0.0.1:8700"

// keepsSecret converges a recipe with the private server, and checks that the password is
// neither printed nor left where others can read it.
func (m machine) keepsSecret(recipe string) {
	m.Helper()
	m.recipe(recipe)
	shown := m.sh(`simmer compile --repo "$1/repo" --run-list a --json`, m.folder())
	for _, flag := range []string{"--dry-run", "--verbose"} {
		r := m.converge(privateServer, flag)
		if r.Status != "ok" || strings.Contains(shown+r.whole.String(), "plum") {
			m.Fatalf("the run fails, or shows the password\n%s\n%v", shown, r.whole)
		}
	}
	m.changed(m.converge(privateServer))
	m.prints(`find /etc /var/lib /var/log /var/cache -type f -perm -o+r -newer /srv/start -exec grep -l -e plum/77 -e plum%2F77 {} + || :`, "")
}

func TestAptRepositoryKeepsItsPassword(t *testing.T) {
	m := withManagers(t)
	m.sh(signedRepository + "touch /srv/start; printf plum%%2F77 >/srv/password")
	const rest = `/signed", distribution = "stable", arch = "all", key = "/srv/keys/armored.gpg")`
	m.keepsSecret(`apt_repository("shop", uri = "` + privateURL + rest)
	m.prints("stat -c %a /etc/apt/sources.list.d/shop.sources /etc/apt/auth.conf.d/* | xargs", "644 600")
	m.sh("rm /etc/apt/auth.conf.d/*")
	m.keepsSecret(`apt_repository("shop", uri = "http://ann:" + deferred(["cat", "/srv/password"]) + "@127.0.0.1:8700` + rest + "\npackage('one')")
	m.prints(states("one"), "one 1.0 installed;")

	m.recipe(`apt_repository("shop", uri = "http:/ann:plum77@127.0.0.1` + rest)
	partFails(m, "", "cannot read the URL")
	m.settles(`apt_repository("shop", uri = "file:/srv`+rest, "add apt_repository[shop]")
	m.prints("ls /etc/apt/auth.conf.d", "")
}

func TestYumRepositoryKeepsItsPassword(t *testing.T) {
	m := withDnf(t)
	m.sh(rpmRepository + dnfSetup + "touch /srv/start")
	m.keepsSecret(`yum_repository("shop", baseurl = "` + privateURL + `/rpms", gpgcheck = False)`)
	m.sh("printf plum%%2F77 >/srv/password; rm /etc/yum.repos.d/shop.repo")
	m.keepsSecret(`yum_repository("shop", baseurl = "http://ann:" + deferred(["cat", "/srv/password"]) + "@127.0.0.1:8700/rpms", gpgcheck = False)`)
	m.keepsSecret(`yum_repository("shop", baseurl = "http://127.0.0.1:8700/rpms", username = "ann", password = "plum/77", gpgcheck = False)`)
}

func TestGemComesFromItsSourceAlone(t *testing.T) {
	m := withManagers(t)
	m.sh(gemRepository + strings.NewReplacer("/srv/gems", "/srv/public", "1.0 2.0", "9.9").Replace(gemRepository) +
		`printf ':sources:\n- file:///srv/public/\n' >/root/.gemrc; touch /srv/start`)
	const state = "ls /var/lib/gems/*/specifications | xargs"
	m.keepsSecret(`gem_package("one", source = "` + privateURL + `/gems/", action = "upgrade")`)
	m.prints(state, "one-2.0.gemspec")
	m.walks("gem_package(%s)", state,
		[2]string{`"one", source = "file:///srv/gems/", include_default_source = True, action = "upgrade"`, "one-2.0.gemspec one-9.9.gemspec"})
}

func TestPipPackageComesFromItsIndexAlone(t *testing.T) {
	m := withManagers(t)
	m.sh(wheels + `mkdir -p /srv/private/one-thing /srv/public/one-thing; touch /srv/start
		mv /srv/wheels/*1.0* /srv/private/one-thing; mv /srv/wheels/*2.0* /srv/public/one-thing
		printf '[global]\nindex-url = http://127.0.0.1:8700/public\nextra-index-url = ` + strings.ReplaceAll(privateURL, "%", "%%") + `/public\n' >/etc/pip.conf
		chmod 600 /etc/pip.conf`)
	for _, where := range []string{`source = "`, `options = "--index-url `} {
		m.keepsSecret(`pip_package("one-thing", action = "upgrade", virtualenv = "/srv/venv", ` + where + privateURL + `/private")`)
		m.prints("/srv/venv/bin/python -B -m one_thing", "1.0")
	}
}
