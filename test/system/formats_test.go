//go:build system && linux

package system

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// These tests edit the files that Debian's packages bring, and ask each file's own
// program what it reads. No server is started.

func withServers(t *testing.T) machine {
	return withTools(t, "mariadb-server", "openssh-server", "php-cli")
}

// awkwardValues are what a format's quotes, comments and escapes could spoil.
func awkwardValues() []string {
	return []string{
		"left #right", "a#b", "a ; b", `it's`, `say "hi" now`, `both ' and "`, `C:\dir\`, `a\nb\\c`, `'\"`,
		"$HOME ${HOME} $(id) `id`", "100% a%b", "a=b|c&d!(e)~", "café ☕", " padded ", "None", "0777", "a.b",
	}
}

// edits converges calls of setting on one file, each given by its other arguments,
// and checks that a second run changes nothing.
func (m machine) edits(path string, calls ...string) {
	m.Helper()
	var recipe strings.Builder
	for i, call := range calls {
		fmt.Fprintf(&recipe, "setting(\"%d\", path = %q, %s)\n", i, path, call)
	}
	m.recipe(recipe.String())
	if r := m.converge(""); r.Status != "ok" {
		m.Fatalf("%s\n%v", &recipe, r.whole)
	}
	m.changed(m.converge(""))
}

// roundTrips sets a key of its own to each awkward value, and has read print them.
// arguments and read hold a %d for the key's number.
func (m machine) roundTrips(path, arguments, read string) {
	m.Helper()
	var calls []string
	var script, want strings.Builder
	for i, text := range awkwardValues() {
		calls = append(calls, fmt.Sprintf(arguments, i)+", value = "+strconv.Quote(text))
		fmt.Fprintf(&script, "printf '<%%s>\\n' \"$("+read+")\"\n", i)
		fmt.Fprintf(&want, "<%s>\n", text)
	}
	m.edits(path, calls...)
	m.prints(script.String(), strings.TrimSpace(want.String()))
}

func TestSettingAsSSHDReadsIt(t *testing.T) {
	m := withServers(t)
	const config = "/etc/ssh/sshd_config"
	reads := func(user, keys, want string) {
		t.Helper()
		m.prints("sshd -T -C user="+user+",host=h,addr=192.0.2.1 | grep -E '^("+keys+") ' | sort", want)
	}
	m.write(config+".d/50-cloud-init.conf", "PasswordAuthentication yes\n")
	m.sh(`mkdir -p /run/sshd; printf 'AllowUsers ann bob\nMatch User bob\n\tX11Forwarding yes\n' >>` + config)
	m.edits(config,
		`key = "PasswordAuthentication", value = False, verify = "sshd -t -f %{path}"`,
		`key = "x11forwarding", value = "no"`,
		`key = "ChallengeResponseAuthentication", value = True`,
		`format = "ini", separator = " ", key = "MaxAuthTries", value = 2`,
		`key = "Banner", value = "/etc/it's a \"b\" #1\\"`,
		`key = "Port", value = [22, 2222]`,
		`key = "Subsystem", value = "sftp internal-sftp"`,
		`key = "AcceptEnv", value = "TZ", append = True`,
		`key = "AllowUsers", value = "bob", append = True, action = "delete"`,
		`section = "User ann", key = "ForceCommand", value = 'echo "a  b" # c'`,
	)
	reads("eve", "passwordauthentication|x11forwarding|kbdinteractiveauthentication|maxauthtries|forcecommand",
		"forcecommand none\nkbdinteractiveauthentication yes\nmaxauthtries 2\npasswordauthentication no\nx11forwarding no")
	reads("eve", "acceptenv|allowusers|port|subsystem",
		"acceptenv LANG\nacceptenv LC_*\nacceptenv TZ\nallowusers ann\nport 22\nport 2222\nsubsystem sftp internal-sftp")
	reads("eve", "banner", `banner /etc/it's a "b" #1\`)
	reads("bob", "x11forwarding", "x11forwarding yes")
	reads("ann", "forcecommand", `forcecommand echo "a  b" # c`)

	m.write(config+".d/50-cloud-init.conf", "UseDNS yes\n")
	m.fails(`setting("a", path = "`+config+`.d/90.conf", key = "UseDNS", value = False, create = True)`, "line 1 of "+config+".d/50-cloud-init.conf")
}

func TestSettingAsPHPReadsIt(t *testing.T) {
	m := withServers(t)
	config := m.sh("echo /etc/php/*/cli/php.ini")
	m.edits(config,
		`key = "memory_limit", value = "256M"`,
		`section = "Date", key = "date.timezone", value = "America/Port-au-Prince"`,
		`key = "error_reporting", value = "E_ERROR | E_PARSE"`,
		`key = "display_errors", value = True`,
		`key = "session.cookie_samesite", value = "None"`,
		`key = "include_path", value = '".:/srv/a b"'`,
	)
	m.prints(`php -r 'foreach (array_slice($argv, 1) as $key) echo ini_get($key), "\n";' `+
		"memory_limit date.timezone error_reporting display_errors session.cookie_samesite include_path",
		"256M\nAmerica/Port-au-Prince\n5\n1\nNone\n.:/srv/a b")

	m.sh("phpdismod calendar ctype")
	m.edits(config, `key = "extension", value = "calendar"`, `key = "extension", value = "ctype"`)
	m.prints("php -m | grep -Ex 'calendar|ctype'", "calendar\nctype")
	m.roundTrips(config, `key = "test.k%d"`, `php -r 'echo get_cfg_var("test.k%d");'`)
}

func TestSettingAsMySQLReadsIt(t *testing.T) {
	m := withServers(t)
	m.edits("/etc/mysql/mariadb.conf.d/50-server.cnf",
		`section = "mysqld", key = "expire-logs-days", value = 3`,
		`section = "mysqld", key = "skip-name-resolve", value = True`,
		`section = "mysqld", key = "binlog_do_db", value = ["a", "b"], append = True`,
	)
	m.prints("my_print_defaults mysqld | grep -E 'expire|skip|binlog'",
		"--expire_logs_days=3\n--skip-name-resolve\n--binlog_do_db=a\n--binlog_do_db=b")

	// The package's drop-in sets this key too, and the last value wins.
	m.edits("/etc/mysql/my.cnf", `manage_symlink_source = True, section = "mysqld", key = "bind_address", value = "::"`)
	m.prints("my_print_defaults mysqld | grep bind | tail -n 1", "--bind_address=::")
	m.roundTrips("/etc/mysql/mariadb.cnf", `section = "client", key = "k%d"`, "my_print_defaults client | sed -n 's/^--k%d=//p'")
}

func TestSettingAsPostgreSQLReadsIt(t *testing.T) {
	m := server(t)
	config := m.sh("echo /etc/postgresql/*/main/postgresql.conf")
	read := "runuser -u postgres -- /usr/lib/postgresql/*/bin/postgres --config-file=" + config + " -C "
	m.write(strings.TrimSuffix(config, "postgresql.conf")+"conf.d/tuned.conf", "max_connections = 7\n")
	m.edits(config,
		`key = "Max_Connections", value = 50`,
		`key = "listen_addresses", value = "*"`,
		`key = "shared_buffers", value = "64MB"`,
		`key = "ssl", value = False`,
		`key = "random_page_cost", value = 1.5`,
		`key = "search_path", value = '"$user", shop'`,
	)
	m.prints("for key in max_connections listen_addresses shared_buffers ssl random_page_cost search_path; do "+read+"$key; done",
		"50\n*\n8192\noff\n1.5\n\"$user\", shop")
	m.roundTrips(config, `key = "test.k%d"`, read+"test.k%d")
}

func TestSettingAsSystemdReadsIt(t *testing.T) {
	m := withServers(t)
	// At the debug level, verify prints the unit as it has parsed it.
	const dump = "SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no ssh.service 2>/dev/null | sed -n 's/^\\t*//; "
	m.edits("/lib/systemd/system/ssh.service",
		`section = "Unit", key = "Description", value = "50%n ; of it # all", quote = True`,
		`section = "Unit", key = "After", value = "auditd.service", append = True, action = "delete"`,
		`section = "Unit", key = "After", value = "a.service", append = True`,
		`section = "Service", key = "Restart", value = "always"`,
		`section = "Service", key = "PrivateTmp", value = True`,
		`section = "Service", key = "ExecReload", value = "/usr/sbin/sshd -t", append = True, action = "delete"`,
	)
	m.edits("/lib/systemd/system/ssh.service", `section = "Service", key = "ExecStartPre", action = "delete"`)
	m.sh("mkdir /etc/systemd/system/ssh.service.d")
	m.edits("/etc/systemd/system/ssh.service.d/port.conf", `create = True, section = "Service", key = "ExecStart", value = "/usr/sbin/sshd -D -p 2"`)
	m.prints(dump+`/^\(Description\|Restart\|PrivateTmp\):/p' | sort`, "Description: 50%n ; of it # all\nPrivateTmp: yes\nRestart: always")
	m.prints(dump+`s/^After: \(a.*\.service\) .*/\1/p'`, "a.service")
	m.prints(dump+`s/^Command Line: //p' | cut -d' ' -f1-4`, "/usr/sbin/sshd -D -p 2\n/bin/kill -HUP \"\\$MAINPID\"")

	var calls, want []string
	for i, text := range awkwardValues() {
		want = append(want, fmt.Sprintf("K%d=%s", i, text))
		calls = append(calls, fmt.Sprintf(`section = "Service", key = "Environment", append = True, quote = True, value = %q`, want[i]))
	}
	m.edits("/lib/systemd/system/ssh.service", calls...)
	m.prints(dump+`s/^Environment: //p'`, strings.Join(want, "\n"))

	want[0], want[1] = `K0={"a":1}`, `K1=\d a%20b`
	const variable = `section = "Service", key = "Environment", value = %q`
	m.edits("/lib/systemd/system/ssh.service", fmt.Sprintf(variable, want[0]), fmt.Sprintf(variable, want[1]))
	m.prints(dump+`s/^Environment: //p'`, strings.Join(want, "\n"))
}

func TestSettingAsTheShellReadsIt(t *testing.T) {
	m := withServers(t)
	m.roundTrips("/etc/default/ssh", `key = "K%d"`, `. /etc/default/ssh; printf %%s "$K%d"`)
}
