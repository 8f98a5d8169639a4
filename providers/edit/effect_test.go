package edit

import "testing"

func TestMySQLOtherNames(t *testing.T) {
	const s = "[mysqld]\n"
	check(t, editSetting, `"path": "/my.cnf", "section": "mysqld", "key": "log_bin", "value": false`, []example{
		{s, `"value": false`, s + "skip-log-bin\n"},
		{s + "log_bin = OFF # why\n", `"value": 0`, s + "skip-log-bin # why\n"},
		{s + "disable_log_bin\n", `"value": false`, s + "disable_log_bin\n"},
		{s + "skip-log-bin\n", `"value": true`, s + "log_bin\n"},
		{s + "log_bin = /b\n", `"value": true`, s + "log_bin = /b\n"},
		{s + "skip-log-bin\n", `-"value": null`, s + "skip-log-bin\n"},
		{s, `"key": "relay_log"`, "!a path named OFF"},
		{s + "key_buffer = 1\n", `"key": "key_buffer_size", "value": 2`, s + "key_buffer_size = 2\n"},
	})
}

func TestFPMPools(t *testing.T) {
	check(t, editSetting, `"path": "/pool.d/x.conf", "format": "php", "key": "pm", "value": 2`, []example{
		{"[a]\npm = 0\n[b]\npm = 1\n", `"section": "a"`, "[a]\npm = 2\n[b]\npm = 1\n"},
		{"[a]\n[b]\npm = 1\n", `"section": "a"`, "[a]\npm = 2\n[b]\npm = 1\n"},
		{"[a]\npm = 0\n[b]\npm = 1\n", `-"section": "a", "value": null`, "[a]\n[b]\npm = 1\n"},
		{"[a]\npm = 0\n", `"value": 2`, "[a]\npm = 2\n"},
		{"[a]\n[b]\n", `"value": 2`, "!several sections"},
	})
}

func TestSSHDTakesEffect(t *testing.T) {
	const own = "Match User ann\nBanner /b\n"
	check(t, editSetting, `"path": "/sshd_config", "section": "User ann", "key": "Banner", "value": "/b"`, []example{
		{"Match User ann,bob\nBanner /a\n", `"value": "/b"`, "!line 2: sshd takes"},
		{"Match User a*\nBanner /a\n", `"section": "User ann Host h"`, "!line 2: sshd takes"},
		{"Match all\nBanner /a\n", `"value": "/b"`, "!line 2: sshd takes"},
		{"Match Address 10.0.0.0/8\nBanner /a\n", `"section": "Address 10.1.0.0/16"`, "!line 2: sshd takes"},
		{"Match User *,!ann\nBanner /a\n" + own, `"value": "/b"`, "Match User *,!ann\nBanner /a\n" + own},
		{"Match User ann Host h\nBanner /a\n" + own, `"value": "/b"`, "Match User ann Host h\nBanner /a\n" + own},
		{own + "Match all\nBanner /a\n", `"value": "/b"`, own + "Match all\nBanner /a\n"},
		{"", `"path": "/ssh/sshd_config.d/hardening"`, "!sshd never reads it"},
	})
}

func TestKeysAsPeopleWriteThem(t *testing.T) {
	check(t, editSetting, `"path": "/a.ini", "key": "k", "value": 2`, []example{
		{"[s]\nk=1\n", `"section": "[s]"`, "[s]\nk=2\n"},
		{"[[s]]\nk=1\n", `"section": "[s]"`, "[[s]]\nk=2\n"},
		{"on:\n  k: 1\n", `"path": "/a.yml", "key": "on.k"`, "on:\n  k: 2\n"},
		{"0644: 1\n", `"path": "/a.yml", "key": "0644"`, "0644: 2\n"},
	})
}

func TestByteOrderMarkHidesNoKey(t *testing.T) {
	for _, format := range []string{"postgresql", "properties", "shell", "sshd"} {
		x, defaults := example{props: `"format": "` + format + `"`}, `"path": "/x", "key": "k", "value": 2`
		for text, want := range map[string]string{"\uFEFFk=1\n": "k=2\n", "\uFEFFa=1\nk=1\n": "\uFEFFa=1\nk=2\n"} {
			if got, err := x.run(t, editSetting, defaults, text); err != nil || got != want {
				t.Errorf("%s: %q gave %q, %v; want %q", format, text, got, err, want)
			}
		}
	}
}

func TestSettingStaysOutOfBlocks(t *testing.T) {
	const block = "# BEGIN simmer: m\n[s]\na=1\n# END simmer: m\n"
	check(t, editSetting, `"path": "/a.ini", "section": "s", "value": 2`, []example{
		{block, `"key": "k"`, block + "k=2\n"},
		{block, `"key": "a"`, "!line 1: the key belongs in the block"},
	})
}

func TestLineLeavesOtherSections(t *testing.T) {
	check(t, editLine, `"occurrence": "all", "match": "^#?k"`, []example{
		{"#k 0\nMatch User a\nk 1\n", `"line": "k 2"`, "k 2\nMatch User a\nk 1\n"},
		{"[a]\nk 0\n[b]\nk 1\n", `"line": "k 2"`, "!line 4"},
	})
}
