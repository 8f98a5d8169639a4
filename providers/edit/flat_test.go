package edit

import "testing"

func TestINI(t *testing.T) {
	check(t, editSetting, `"format": "ini", "section": "s", "key": "k", "value": 2`, []example{
		{"[r]\nk=1\n[s] ; c\n;k=0\n  k\t= 1\n", `"value": 2`, "[r]\nk=1\n[s] ; c\n;k=0\n  k\t= 2\n"},
		{"[s]\n\ta=1\n\n# next\n[t]\nb = 1\n", `"value": true`, "[s]\n\ta=1\n\tk=true\n\n# next\n[t]\nb = 1\n"},
		{"[r]\na=1\n", `"value": "x ; y"`, "[r]\na=1\n\n[s]\nk=x ; y\n"},
		{"[s]\nk = \"a ; b\" ; why\n", `"value": 2`, "[s]\nk = 2 ; why\n"},
		{"[s]\nk = 1 # why\n", `"value": "b"`, "[s]\n# why\nk = b\n"},
		{"[s]\nk = sync ; purge\n", `"value": 2`, "[s]\n; purge\nk = 2\n"},
		{"[s]\nk = #fff\n", `"value": ""`, "[s]\nk = \n"},
		{"[s]\nk\n", `"value": 2`, "[s]\nk = 2\n"},
		{"[s]\nk =\n", `"value": 2`, "[s]\nk = 2\n"},
		{"# top\n[s]\nk = 1\n", `"section": ""`, "k = 2\n# top\n[s]\nk = 1\n"},
		{"# top\n[s]\nk = 1\n", `"section": null`, `!line 3: the file has the key only in a section; set section = "s"`},
		{"[ -r x ] && . x\nk=1\n", `"section": null`, "[ -r x ] && . x\nk=2\n"},
		{"a 1\nk\t1\n", `"section": null, "separator": " "`, "a 1\nk\t2\n"},
		{"[s]\nk: 1\n", `"separator": ": "`, "[s]\nk: 2\n"},

		{"[s]\nk = a \\\n b=c\nz =\n  one\n  two\n", `"value": 2`, "[s]\nk = 2\nz =\n  one\n  two\n"},
		{"[s]\nk=\\\na,\\\nb\nz=1\n", `"value": 2`, "[s]\nk=2\nz=1\n"},
		{"[s]\nk =\n  one\nz = 1\n", `-"value": null`, "[s]\nz = 1\n"},
		{"[s]\nk = C:\\a\\\nz = 1\n", `"value": 2`, "[s]\nk = 2\nz = 1\n"},
		{"[s]\nk = 1\n  skip-it\n", `"value": 2`, "!line 3 may be a flag"},
		{"[s]\nk =\n    a=1\n    b=2\n", `"value": 2`, "!line 3 may be a key"},
		{"[s]\na = 1 \\", `"value": 2`, "!no line follows"},

		{"[s]\nk=hunter2\n[t]\n[s]\nk=2\n", `"value": 2`, `!line 5: "k" is repeated, after line 2; set append`},
		{"[s]\nk=1\nk=2\n", `-"value": 2`, "[s]\nk=1\n"},
		{"[s]\nk=2\nk=2\n", `"value": 2`, "[s]\nk=2\nk=2\n"},
		{"[s]\nk=1\nk=3\nz=1\n", `"value": [3, 2], "append": true`, "[s]\nk=1\nk=3\nk=2\nz=1\n"},
		{"[s]\nk=1\nk=2\nk=3\n", `-"append": true`, "[s]\nk=1\nk=3\n"},
		{"[s]\nk=1\nz=1\nk=3\n", `"value": [2]`, "[s]\nk=2\nz=1\n"},
		{"[s]\nk=1\nz=1\n", `"value": [2, 3]`, "[s]\nk=2\nk=3\nz=1\n"},
		{"[s]\nk=1\nk=3\n", `-"value": null`, "[s]\n"},

		{"[s]\nk: 1\n", `"value": 2`, `!set "separator"`},
		{"[s]\nk: a=b\n", `"value": 2`, `!set "separator"`},
		{"[s]\nk 1\n", `-"value": null`, `!set "separator"`},
		{"[S]\nK = 1\n", `"value": 2`, "!spell them the same way"},
		{"[s\n", `"value": 2`, "!line 1"},
		{"", `"key": "a=b"`, "!read back the key"},
		{"", `"section": "a]\n[b"`, "!read back the key"},
		{"", `"value": "hunter2\nx = 1"`, `!read back "value"`},
		{"", `"value": "hunter2 "`, `!read back "value"`},
	})
}

func TestSSHD(t *testing.T) {
	const match, include = "Match User ann\n  Banner /ann\n", "Include sshd_config.d/*.conf\n"
	check(t, editSetting, `"path": "/ssh/sshd_config", "key": "Banner", "value": "/b"`, []example{
		{"UsePAM yes\n\n" + match, `"value": "/a \"b\""`, "UsePAM yes\nBanner \"/a \\\"b\\\"\"\n\n" + match},
		{match, `"key": "X11Forwarding", "value": false`, "X11Forwarding no\n" + match},
		{"BANNER=/1 # why\nBanner /2\n", `"value": "/b"`, "BANNER=/b # why\nBanner /2\n"},
		{"Banner \"/b\"\n", `"value": "/b"`, "Banner \"/b\"\n"},
		{"Banner /1\nBanner /2\n" + match, `-"value": null`, match},
		{"Banner /1\n" + match, `"section": "match user  ann"`, "Banner /1\nMatch User ann\n  Banner /b\n"},
		{match, `"section": "User bob"`, match + "\nMatch User bob\n  Banner /b\n"},
		{match + "Match all\nBanner /1\n", `"value": "/b"`, match + "Match all\nBanner /b\n"},
		{"Banner /1\nMatch all\nBanner /2\n", `"value": "/b"`, "!line 3"},
		{"ChallengeResponseAuthentication yes\n", `"key": "KbdInteractiveAuthentication", "value": "no"`, "ChallengeResponseAuthentication no\n"},
		{"ForceCommand a # b\n", `"key": "ForceCommand", "value": "echo # c"`, "ForceCommand echo # c\n"},

		{"Port 1\nPort 2\n", `"key": "Port", "value": 2`, "!line 2"},
		{"Port 1\nPort 2\n", `"key": "Port", "value": [3]`, "Port 3\n"},
		{"AllowUsers a b\n", `"key": "AllowUsers", "value": ["b", "a c"], "append": true`, "AllowUsers a b\nAllowUsers c\n"},
		{"AllowUsers a b # c\nAllowUsers b\n", `-"key": "AllowUsers", "value": "b", "append": true`, "AllowUsers a # c\n"},
		{"Subsystem a /a\nSubsystem\tsftp\t/s\n", `"key": "Subsystem", "value": "sftp internal-sftp"`, "Subsystem a /a\nSubsystem\tsftp internal-sftp\n"},
		{"Subsystem a /a\n", `"key": "Subsystem", "value": "b /b"`, "Subsystem a /a\nSubsystem b /b\n"},
		{"Ciphers a\n", `"key": "Ciphers", "append": true`, "!reads only one line"},
		{"", `"key": "AllowUsers", "value": "a #hunter2"`, `!read back "value"`},
		{"", `"value": ""`, `!read back "value"`},
		{"", `"key": "Match"`, "!read back the key"},

		{include + "UsePAM yes\n", `"key": "PasswordAuthentication", "value": "no"`, "PasswordAuthentication no\n" + include + "UsePAM yes\n"},
		{include + "PasswordAuthentication no\n", `"key": "PasswordAuthentication", "value": "no"`, "PasswordAuthentication no\n" + include},
		{include, `"key": "PasswordAuthentication", "value": "yes"`, include + "PasswordAuthentication yes\n"},
		{include, `"key": "X11Forwarding", "value": "no"`, include + "X11Forwarding no\n"},
		{"Include circle\n", `"key": "MaxSessions", "value": 2`, "MaxSessions 2\nInclude circle\n"},
		{include, `"section": "User bob"`, "!line 3 of /ssh/sshd_config.d/50-cloud.conf, wherever"},
		{"", `"path": "/ssh/sshd_config.d/10.conf", "key": "PasswordAuthentication", "value": "no"`, "PasswordAuthentication no\n"},
		{"", `"path": "/ssh/sshd_config.d/60.conf", "key": "PasswordAuthentication", "value": "no"`, "!50-cloud.conf, which it reads first"},
		{"", `"path": "/ssh/sshd_config.d/60.conf", "key": "UseDNS", "value": "no"`, "!warning: "},
	})
}

func TestSystemd(t *testing.T) {
	const dropIn = `"path": "/units/b.service.d/x.conf"`
	check(t, editSetting, `"path": "/units/a.service", "section": "Service", "key": "ExecStart", "value": "/b %i"`, []example{
		{"[Service]\nExecStart=/a \\\n# c\n  x=1 ; y\\\n z\nUser=a\n", `"value": "/b %i"`, "[Service]\nExecStart=/b %i\nUser=a\n"},
		{"[Service]\nExecStart=/b \\\n  %i\n", `"value": "/b %i"`, "[Service]\nExecStart=/b \\\n  %i\n"},
		{"[Service]\nExecStart=/0\nExecStart=\nExecStart=/a\n", `"quote": true`, "[Service]\nExecStart=/0\nExecStart=\nExecStart=/b %%i\n"},
		{"[Service]\nExecStart=\nUser=a\n", `"append": true`, "[Service]\nExecStart=\nExecStart=/b %i\nUser=a\n"},
		{"[Service]\nExecStart=/1\nExecStart=/2\n", `"value": "/1"`, "!line 3"},
		{"[Service]\nExecStart=\nExecStart=/a\n", `-"value": null`, "[Service]\n"},
		{"", dropIn, "[Service]\nExecStart=\nExecStart=/b %i\n"},
		{"", dropIn + `, "key": "ReadWritePaths", "value": ["", "/a"]`, "[Service]\nReadWritePaths=\nReadWritePaths=/a\n"},
		{"[Service]\nUser=\n", `"key": "User", "value": "a"`, "[Service]\nUser=a\n"},
		{"[Service]\nPrivateTmp=on\n", `"key": "PrivateTmp", "value": true`, "[Service]\nPrivateTmp=on\n"},
		{"", `"key": "Environment", "value": ["A=1 B=\"2 3\"", "C=it's \\ so"]`, "[Service]\nEnvironment=A=1 B=\"2 3\"\nEnvironment=\"C=it's \\\\ so\"\n"},
		{"[Unit]\nAfter=a b\n", `-"section": "Unit", "key": "After", "value": "a", "append": true`, "[Unit]\nAfter=b\n"},
		{"[Unit]\nAfter=a b\n", `"section": "Unit", "key": "After", "value": "a", "append": true`, "[Unit]\nAfter=a b\n"},
		{"[Service]\nUser=a\n", `"section": "service"`, "!minds the case"},
		{"[Service] # c\n", `"value": "/b"`, "!line 1"},
		{"", `"value": "/b \\"`, `!read back "value"`},
		{"", `"key": "Nice", "value": 1`, "!warning: \"Nice\" in /units/a.service has no effect, since line 2 of /units/a.service.d/override.conf"},
	})
}

func TestShell(t *testing.T) {
	check(t, editSetting, `"path": "/etc/default/x", "key": "K", "value": 2`, []example{
		{"[ -r x ] && . ./x\nexport K=1 # why\n", `"value": "a b"`, "[ -r x ] && . ./x\nexport K=\"a b\" # why\n"},
		{"K='a\nK=b'\nZ=1\n", `"value": "$x"`, "K='$x'\nZ=1\n"},
		{"Z=\"a\nK=b\"\n", `"value": "it's $x"`, "Z=\"a\nK=b\"\nK=\"it's \\$x\"\n"},
		{"cat <<E\nK=1\nE\n", `"value": "~"`, "cat <<E\nK=1\nE\nK=\"~\"\n"},
		{"K=0\nK=1; export K\n", `"value": 2`, "K=0\nK=2; export K\n"},
		{"A=1 K= B=1\n", `"value": true`, "A=1 K=true B=1\n"},
		{"K=\"2\"\n", `"value": 2`, "K=\"2\"\n"},
		{"# caf\xe9\nK='é'\n", `"value": "é"`, "# caf\xe9\nK='é'\n"},
		{"K=\"$x\"\n", `"value": "$x"`, "K='$x'\n"},
		{"export A=1\n. ./site\n", `"value": "$A/b", "quote": false`, "export A=1\nexport K=$A/b\n. ./site\n"},
		{"K=1", `"value": "a\nb"`, "K=\"a\nb\""},
		{"if x; then K=0; fi\nK=1\nf() { K=3; }\n", `"value": 2`, "if x; then K=0; fi\nK=2\nf() { K=3; }\n"},
		{"K=0\nA=1\nK=1\n", `-"value": null`, "A=1\n"},
		{"K=1\nif x; then K=hunter2; fi\n", `"value": 2`, "!line 2: the variable is set inside"},
		{"K=1\nunset K\n", `"value": 2`, "!line 2: the variable is unset"},
		{"K=a b\n", `"value": 2`, "!line 1: the variable is set only for the command"},
		{"K+=1\n", `"value": 2`, "!added to"},
		{"A=1 K=1\n", `-"value": 1`, "!line of its own"},
		{"K = 1\n", `"value": 2`, "!no blank"},
		{"A=1\nK='hunter2\n", `"value": 2`, "!line 2: it is not valid shell"},
		{"A=1\r\n", `"value": "a\nb"`, "!CRLF"},
		{"", `"value": "a; b", "quote": false`, `!read back "value"`},
	})
}

func TestPHP(t *testing.T) {
	check(t, editSetting, `"path": "/php/php.ini", "key": "k", "value": 2`, []example{
		{"[PHP]\nk = 0\n[Other]\nk = 1 ; why\n", `"section": "PHP"`, "[PHP]\nk = 0\n[Other]\nk = 2 ; why\n"},
		{"[PHP]\na = 1\n[PATH=/w]\nk = 0\n[X]\nk = 1\n", `"value": false`, "[PHP]\na = 1\nk = Off\n[PATH=/w]\nk = 0\n[X]\nk = 1\n"},
		{"k = 0\n[PATH=/w/]\nk = 1\n", `"section": "PATH=/w"`, "k = 0\n[PATH=/w/]\nk = 2\n"},
		{"[Date]\n;k =\n[Z]\nz = 1\n", `"section": "Date"`, "[Date]\nk = 2\n;k =\n[Z]\nz = 1\n"},
		{"[Date]\na = 1\n[Z]\nz = 1\n", `"section": "Date"`, "[Date]\na = 1\nk = 2\n[Z]\nz = 1\n"},
		{"a = 1\n[HOST=h]\n", `"section": "Date"`, "a = 1\n\n[Date]\nk = 2\n[HOST=h]\n"},
		{"k = \"a;\nb\" ; why\nz = 1\n", `"value": "a;b|$c"`, "k = \"a;b|\\$c\" ; why\nz = 1\n"},
		{"z = \"C:\\x\\\"\nk = 1\n", `"value": "C:\\y\\"`, "z = \"C:\\x\\\"\nk = 'C:\\y\\'\n"},
		{"", `"value": "E_ALL & ~E_NOTICE"`, "k = E_ALL & ~E_NOTICE\n"},
		{"", `"value": "E_ALL", "quote": true`, "k = \"E_ALL\"\n"},
		{"k = None\n", `"value": "None"`, "k = \"None\"\n"},
		{"k = 1\n", `"value": true`, "k = 1\n"},
		{"extension=gd\n", `"key": "extension", "value": "intl"`, "extension=gd\nextension=intl\n"},
		{"extension=gd\nextension=\"intl\"\n", `-"key": "extension", "value": "intl"`, "extension=gd\n"},
		{"z = \"hunter2\nk = 1\n", `"value": 2`, "!line 1: a quote is not closed"},
		{"", `"key": "post_max_size"`, "!warning: "},
	})
}

func TestMySQL(t *testing.T) {
	const include = "!includedir /mysql/conf.d/\n"
	check(t, editSetting, `"path": "/mysql/my.cnf", "section": "mysqld", "key": "a-b", "value": 2`, []example{
		{"[MySQLd]\na-b = 0\nloose_a_b   = 1#why\n  flag\n", `"value": 2`, "[MySQLd]\na-b = 0\nloose_a_b   = 2#why\n  flag\n"},
		{"[mysqld]\nx   = 1\n[client]\na-b = 1\n", `"value": "l #r\\\""`, "[mysqld]\nx   = 1\na-b = \"l #r\\\\\\\"\"\n[client]\na-b = 1\n"},
		{"[mysqld]\na_b = 0\n", `"value": true`, "[mysqld]\na_b\n"},
		{"[mysqld]\na_b = ON\n", `"value": true`, "[mysqld]\na_b = ON\n"},
		{"[mysqld]\na_b # why\n", `"value": false`, "[mysqld]\na_b = OFF # why\n"},
		{"[mysqld]\na_b\n", `"value": ""`, "[mysqld]\na_b = \"\"\n"},
		{"[mysqld]\nbinlog_do_db=a\n", `"key": "binlog-do-db", "value": "b", "append": true`, "[mysqld]\nbinlog_do_db=a\nbinlog-do-db=b\n"},
		{"[mysqld]\nbinlog_do_db=a\nbinlog_do_db=b\n", `"key": "binlog-do-db", "value": "b"`, "!line 3"},
		{"[mysqld]\nbind-address=::\n" + include, `"key": "bind-address", "value": "::"`, "[mysqld]\n" + include + "bind-address=::\n"},
		{"[mysqld]\n[client]\n" + include, `"key": "bind-address", "value": "::"`, "[mysqld]\n[client]\n" + include + "\n[mysqld]\nbind-address = ::\n"},
		{"[mysqld]\na_b\nskip_a_b\n", `"value": true`, `!line 3: "skip_a_b" overrides`},
		{"[ mysqld ]\n", `"format": "mysql"`, "!line 1"},
	})
}

func TestPostgreSQL(t *testing.T) {
	const include = "include_dir = 'conf.d'\n"
	check(t, editSetting, `"path": "/pg/postgresql.conf", "key": "work_mem", "value": "4MB"`, []example{
		{"work_mem = 1\nWORK_MEM 'a''#\\''\t# why\n", `"value": "4MB"`, "work_mem = 1\nWORK_MEM 4MB\t# why\n"},
		{"work_mem = '\\064MB'\n", `"value": "4MB"`, "work_mem = '\\064MB'\n"},
		{"#work_mem = 1\n", `"value": "it's a.b\\\n"`, "#work_mem = 1\nwork_mem = 'it''s a.b\\\\\\n'\n"},
		{"", `"value": "a.b"`, "work_mem = 'a.b'\n"},
		{"", `"key": "jit", "value": false`, "jit = off\n"},
		{"work_mem = 1 # why\n" + include, `"value": "4MB"`, include + "work_mem = 4MB # why\n"},
		{"work_mem = 1\n" + include, `"value": "8MB"`, "work_mem = 8MB\n" + include},
		{"work_mem = hunter2 x\n", `"value": 1`, "!line 1: PostgreSQL cannot read it"},
		{"", `"value": [1, 2]`, "!reads only one line"},
		{"data_directory = '/pg/data'\n", `"key": "fsync", "value": true`, "!line 1 of /pg/data/postgresql.auto.conf"},
	})
}

func TestProperties(t *testing.T) {
	check(t, editSetting, `"path": "/a.properties", "key": "k", "value": 2`, []example{
		{"k=\\\n  a,\\\n#b\nz=C:\\\\\n", `"value": 2`, "k=2\nz=C:\\\\\n"},
		{"\n! c \\\nk 0\nk : 1 # not a comment\n", `"value": 2`, "\n! c \\\nk 0\nk : 2\n"},
		{"z=a\\\nk=1\n", `"value": " é😀\\\n#="`, "z=a\\\nk=1\nk=\\ \\u00E9\\uD83D\\uDE00\\\\\\n#=\n"},
		{"\\u006b=\\u00e9\n", `"value": "é"`, "\\u006b=\\u00e9\n"},
		{"a\\:b=1\n", `"key": "a:b c"`, "a\\:b=1\na\\:b\\ c=2\n"},
		{"k=2 \n", `"value": 2`, "k=2\n"},
		{"z=hunter2\\", `"value": 2`, "!line 1"},
	})
}

// A setting of format "ini" gets the structure of the file that its path tells, and
// its value may be in that file's syntax already.
func TestINIOfAKnownProgram(t *testing.T) {
	check(t, editSetting, `"format": "ini", "key": "K", "value": 2`, []example{
		{"A 1\nMatch User a\nK 1\n", `"path": "/sshd_config", "separator": " "`, "A 1\nK 2\nMatch User a\nK 1\n"},
		{"A 1\nMatch User a\n", `"path": "/new", "separator": " "`, "A 1\nK 2\nMatch User a\n"},
		{"K=1\nZ=1\n", `"path": "/etc/default/x", "value": "\"$A b\""`, "K=\"$A b\"\nZ=1\n"},
		{"K=1\n", `"path": "/etc/default/x", "value": "a b"`, "K=\"a b\"\n"},
		{"K = 1\n", `"path": "/etc/default/x"`, "K = 2\n"},
		{"[s]\nK=1\n", `"path": "/etc/default/x", "section": "s"`, "[s]\nK=2\n"},
		{"", `"path": "/postgresql.conf", "value": "'*'"`, "K = '*'\n"},
		{"", `"path": "/postgresql.conf", "value": "*"`, "K = '*'\n"},
		{"[s]\nK = 1\n", `"path": "/x.toml", "section": "s", "value": "\"a\""`, "[s]\nK = \"a\"\n"},
		{"[ req ]\nK = 1\n", `"format": null, "path": "/req.cnf", "section": "req"`, "[ req ]\nK = 2\n"},
		{"", `"format": null, "path": "/php.ini", "value": "\"a;b\""`, "K = \"a;b\"\n"},
		{"", `"format": null, "path": "/php.ini", "value": "${HOME}/x"`, "K = ${HOME}/x\n"},
		{"", `"format": null, "path": "/php.ini", "value": "none"`, "K = none\n"},
		{"", `"path": "/my.cnf", "section": "s", "value": "a\\sb"`, "[s]\nK = a\\sb\n"},
		{"", `"path": "/my.cnf", "section": "s", "value": "a #b"`, "[s]\nK = \"a #b\"\n"},
		{"", `"format": null, "path": "/my.cnf", "section": "s", "value": "a\\sb"`, "[s]\nK = \"a\\\\sb\"\n"},
		{"", `"format": "php", "value": "\"${a}\""`, "K = \"\\\"\\${a}\\\"\"\n"},
	})
}
