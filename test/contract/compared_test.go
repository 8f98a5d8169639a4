package contract

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"simmer/resources"
	"simmer/runner/converge"
)

var (
	owners  = []string{`owner = 1`, `group = 1`}
	placed  = slices.Concat(owners, []string{`path = "@/moved"`, `mode = "0604"`})
	written = append([]string{`checksum = "` + strings.Repeat("0", 64) + `"`}, placed...)
	edited  = slices.Concat(owners, []string{`mode = "0604"`, `path = "@/moved.json"`})
)

// variations gives, for each type that needs no root, another value for each of its properties.
var variations = map[string][]string{
	"file":          append([]string{`content = "y"`}, written...),
	"template":      append([]string{`source = "b.j2"`, `source = "v.j2", variables = {"v": 1}`}, written...),
	"cookbook_file": append([]string{`source = "other/b"`}, written...),
	"directory":     append([]string{`purge = True`}, placed...),
	"remote_directory": append([]string{
		`source = "other"`, `purge = True`, `files_owner = 1`, `files_group = 1`, `files_mode = "0604"`,
	}, placed...),
	"template_directory": append([]string{
		`source = "other"`, `variables = {"v": 1}`, `purge = True`, `files_owner = 1`, `files_group = 1`, `files_mode = "0604"`,
	}, placed...),
	"link":        append([]string{`target_file = "@/moved"`, `to = "c"`, `link_type = "hard"`}, owners...),
	"remote_file": append([]string{`source = "file://@/../b.tar"`}, written...),
	"archive_file": append([]string{
		`path = "@/../b.tar"`, `destination = "@/moved"`, `mode = "0705"`, `strip_components = 1`, `exclude = ["files/tree/sub/a"]`,
	}, owners...),
	"git": {
		`destination = "@/moved"`, `repository = "@/../fork"`, `revision = "HEAD~1"`, `remote = "other"`,
		`additional_remotes = {"more": "@/../fork"}`, `checkout_branch = "work"`,
	},
	"line":    append([]string{`line = "y"`, `match = "^stray"`, `after = "^stray"`, `before = "^top"`}, edited...),
	"block":   append([]string{`content = "y"`, `marker = "m"`, `comment = ";"`, `comment_end = "."`}, edited...),
	"setting": append([]string{`key = "y"`, `value = 2`, `append = True, value = 2`, `format = "ini", section = "s"`}, edited...),

	"openssl_rsa_private_key": append([]string{`key_length = 3072`, `key_length = 3072, force = True`}, placed...),
	"openssl_ec_private_key":  append([]string{`key_curve = "secp384r1"`, `key_curve = "secp384r1", force = True`}, placed...),
	"openssl_x509_certificate": append([]string{
		`common_name = "b.test"`, `org = "o"`, `org_unit = "u"`, `country = "NZ"`, `state = "s"`, `city = "c"`, `email = "a@a.test"`,
		`subject_alt_name = ["DNS:b.test"]`, `expire = 10`, `key_file = "@/moved.key"`, `key_type = "rsa"`, `key_curve = "secp384r1"`,
		`key_type = "rsa", key_length = 3072, force = True`,
	}, placed...),
	"ssh_known_hosts_entry": append([]string{
		`host = "b.test"`, `key = "` + strings.Replace(key, "HR4f", "HR4g", 1) + `"`, `port = 2`, `hash_entries = True`,
		`file_location = "@/moved"`, `mode = "0604"`,
	}, owners...),
	"apt_source":  {`path = "@/moved.sources"`, `content = "URIs: https://a:b@b.test/\n"`, `auth_file = "@/auth/moved.conf"`},
	"yum_source":  {`path = "@/moved.repo"`, `content = "[b]\n"`, `mode = "0604"`},
	"hosts_entry": {`hostname = "b.test"`, `ip_address = "192.0.2.2"`, `aliases = ["b"]`, `comment = "c"`, `path = "@/moved"`},
}

// means holds the properties that say how a resource does its work, and nothing of the state
// that it reaches. Those under "" do so in every type.
var means = map[string]string{
	"": "verify backup files_backup atomic_update force_unlink manage_symlink_source cookbook create or_end " +
		"headers proxy ca_file ssl_verify_mode credentials",
	"directory":                "recursive match keep allow_lockout",
	"purge_users":              "keep force allow_lockout",
	"purge_authorized_keys":    "allow_lockout",
	"remote_directory":         "recursive overwrite match keep",
	"template_directory":       "recursive overwrite match keep",
	"permissions":              "keep",
	"remote_file":              "checksum_source use_etag use_last_modified show_progress",
	"archive_file":             "overwrite",
	"git":                      "local_changes user group environment ssh_wrapper",
	"line":                     "occurrence",
	"block":                    "after before", // they place a new block
	"setting":                  "quote separator",
	"openssl_x509_certificate": "renew_before_expiry",
	"ssh_known_hosts_entry":    "key_type",
	"package":                  "options allow_removal environment default_release overwrite_config_files allow_downgrade gpg_check global_options",
	"gem_package":              "options environment gem_binary clear_sources include_default_source",
	"pip_package":              "environment python user group",
	"service":                  "supports start_command stop_command restart_command reload_command status_command start_timeout",
	"systemd_unit":             "triggers_reload",
	"user":                     "system non_unique force", // the first says only how a new id is chosen
	"group":                    "system non_unique",
	"sysctl":                   "ignore_error",
	"apt_update":               "frequency source",
	"apt_source":               "replaces must_fetch",
	"firewall":                 "block_ssh rules",
}

// elsewhere holds the properties that need root or a server to be varied. The tests that
// do so must name them.
var elsewhere = map[string]string{
	"git":                   "depth enable_submodules",
	"package":               "version source response_file response_file_variables arch",
	"gem_package":           "version source",
	"pip_package":           "version options source virtualenv",
	"apt_keyring":           "source fingerprint content",
	"apt_source":            "keyring key_file fingerprint key_content",
	"service":               "user run_levels",
	"systemd_unit":          "content drop_in mode user",
	"user":                  "uid gid groups append comment home manage_home shell password expire_date inactive",
	"group":                 "gid members excluded_members append",
	"ssh_authorized_key":    "user key options comment path",
	"cron":                  "command user minute hour day month weekday mailto path shell home environment time",
	"cron_d":                "command user minute hour day month weekday mailto path shell home environment predefined_value comment mode",
	"mount":                 "device device_type fstype options dump pass",
	"swap_file":             "size persist swappiness",
	"sysctl":                "value comment conf_dir",
	"kernel_module":         "options load_dir unload_dir",
	"hostname":              "fqdn ipaddress aliases",
	"locale":                "lang lc_env",
	"alternatives":          "link path priority",
	"purge_users":           "min_uid max_uid manage_home",
	"purge_authorized_keys": "path",
	"firewall":              "input output forward at_boot",
	"firewall_rule":         "port protocol source destination source_port interface to_interface chain verdict position log",
	"swap_device":           "persist",
	"permissions":           "owner group mode files_mode acl default_acl recursive",
}

func listed(table map[string]string, typ *resources.Type, prop string) bool {
	for name, props := range table {
		if (name == "" || typ.Is(name)) && slices.Contains(strings.Fields(props), prop) {
			return true
		}
	}
	return false
}

func sets(arguments, prop string) bool {
	return regexp.MustCompile(`\b` + prop + `_? ?=[^=]`).MatchString(arguments)
}

func TestEveryPropertyIsAccountedFor(t *testing.T) {
	var others strings.Builder
	for _, pattern := range []string{"../system/*_test.go", "../e2e/*_test.go", "../../providers/*/*_test.go"} {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			text, _ := os.ReadFile(name)
			others.Write(text)
		}
	}
	for _, typ := range resources.Builtin() {
		stateless := samples[typ.Name] == noPaths || typ.SettledBy != ""
		for _, p := range typ.Props {
			switch {
			case stateless, sets(strings.Join(variations[typ.Name], ", "), p.Name), listed(means, typ, p.Name):
			case p.FromName && samples[typ.Name] == needsRoot: // another name is another resource
			case !listed(elsewhere, typ, p.Name):
				t.Errorf("no test changes %q of %s: add it to variations, or to means if it says only how to work", p.Name, typ.Name)
			case !strings.Contains(others.String(), p.Name):
				t.Errorf("%q of %s is said to be varied elsewhere, and no test there names it", p.Name, typ.Name)
			}
		}
	}
}

func TestEachChangedPropertyIsAppliedOrRefused(t *testing.T) {
	for name, changes := range variations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			prepare(t, dir)
			for i, change := range changes {
				out := fmt.Sprintf("%s/out%d", dir, i)
				if err := os.Mkdir(out, 0o755); err != nil {
					t.Fatal(err)
				}
				take := func(more string) *converge.Step {
					recipe := fmt.Sprintf("def declare(name, **props):\n    %s(name, **(props | dict(%s)))\ndeclare(%s)", name, more, samples[name])
					_, result := converged(t, dir, strings.ReplaceAll(recipe, "@/", out+"/"))
					return result.Steps[0]
				}
				if first := take(""); first.Status != converge.Changed {
					t.Fatalf("the sample is %s: %s", first.Status, first.Error)
				}
				leaveStray(t, name, out)
				if step := take(change); step.Status != converge.Changed && step.Status != converge.Failed {
					t.Errorf("with %s, it is %s", change, step.Status)
				} else if strings.Contains(step.Error, "still to do") {
					t.Errorf("with %s, it does not settle: %s", change, step.Error)
				}
			}
		})
	}
}

// leaveStray adds what a purge or a match can find.
func leaveStray(t *testing.T, typ, out string) {
	path := map[string]string{"directory": "/a/b/stray", "remote_directory": "/a/b/stray", "template_directory": "/a/b/stray", "line": "/a"}[typ]
	if path == "" {
		return
	}
	if err := os.WriteFile(out+path, []byte("top\nx\nstray\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}
