package edit

import "testing"

func TestListsKeepTheirOtherItems(t *testing.T) {
	check(t, editSetting, `"format": "yaml", "key": "a", "value": "x", "append": true`, []example{
		{"a:\n  - 53:53 # why\n  # - off\n  - 0644\n\n# z\nz: 1\n", `"value": "80:80"`, "a:\n  - 53:53 # why\n  # - off\n  - 0644\n  - \"80:80\"\n\n# z\nz: 1\n"},
		{"a:\n- b:\n  - 1\n- |-\n  - t\n", `"value": ["x", "x", 2]`, "a:\n- b:\n  - 1\n- |-\n  - t\n- x\n- 2\n"},
		{"a:\n  - 53:53\n", `"value": "53:53"`, "a:\n  - 53:53\n"},
		{"a:\n  - x # its own\n  # next\n  - 3.10\n", `-"value": "x"`, "a:\n  # next\n  - 3.10\n"},
		{"a:\n  - b: 1\n    c: 2\n  - on\n", `-"value": {"b": 1, "c": 2}`, "a:\n  - on\n"},
		{"a: # why\n  - x\nz: 1\n", `-"value": "x"`, "a: [] # why\nz: 1\n"},
		{"é: [3.10, 'a,]', it's] # why\n", `"key": "é"`, "é: [3.10, 'a,]', it's, x] # why\n"},
		{"a: [3.9, 3.10, 3.11]\n", `-"value": ["3.9", "3.11"]`, "a: [3.10]\n"},
		{"a: [\n  1, # one]\n  2 # two\n]\n", `"value": 3`, "a: [\n  1, # one]\n  2, # two\n  3\n]\n"},
		{"a: []\n", `"value": "x"`, "a: [x]\n"},
		{"a:\nz: 1\n", `"value": "x"`, "a: [x]\nz: 1\n"},
		{"d: &d [1]\na: *d\n", `"value": "x"`, "!anchor"},
		{"d: &d\n  l: [1]\na:\n  <<: *d\n", `"key": "a.l"`, "!anchor"},
	})
	check(t, editSetting, `"format": "toml", "key": "a", "value": "x", "append": true`, []example{
		{"a = [\n  0x10, # why]\n  '\\', # too\n]\n", `"value": "x"`, "a = [\n  0x10, # why]\n  '\\', # too\n  \"x\",\n]\n"},
		{"a = [\n  \"x\",\n  1_000, # why\n]\n", `-"value": "x"`, "a = [\n  1_000, # why\n]\n"},
		{"a = [1979-05-27, \"\"\"],\"\"\", 'x']\n", `-"value": "x"`, "a = [1979-05-27, \"\"\"],\"\"\"]\n"},
		{"a = [\n  # none\n]\n", `"value": [1, 2]`, "a = [\n  # none\n  1,\n  2\n]\n"},
		{"a = [\n  1 # why\n]\n", `"value": [2, 3]`, "a = [\n  1, # why\n  2,\n  3\n]\n"},
		{"a = [\n  1,\n]\n", `"value": [2, 3]`, "a = [\n  1,\n  2,\n  3,\n]\n"},
		{"a = [1]\n", `"value": [2, 3]`, "a = [1, 2, 3]\n"},
		{"a = [\n  # none\n]\n", `"value": 1`, "a = [\n  # none\n  1\n]\n"},
		{"[[a]]\nb = 0x1 # why\n[z]\n", `"value": {"b": 2}`, "[[a]]\nb = 0x1 # why\n\n[[a]]\nb = 2\n[z]\n"},
		{"[[a]]\nb = 1\n[[a]]\nb = 0x2\n", `-"value": {"b": 1}`, "[[a]]\nb = 0x2\n"},
		{"[[a]]\nb = 1\n", `"value": "x"`, "!holds tables"},
	})
	check(t, editSetting, `"format": "json", "key": "a", "value": "x", "append": true`, []example{
		{"{\"a\": [\n\t1.50, // why\n\t\"\\u0062\" // too\n]}\n", `"value": "x"`, "{\"a\": [\n\t1.50, // why\n\t\"\\u0062\", // too\n\t\"x\"\n]}\n"},
		{"{\"a\": [\n\t1e3, /* why */\n\t\"x\"\n]}\n", `-"value": "x"`, "{\"a\": [\n\t1e3 /* why */\n]}\n"},
		{`{"a": ["x", {"b":[1]}, "x"]}`, `-"value": "x"`, `{"a": [{"b":[1]}]}`},
		{`{"a": [80]}`, `-"value": "80"`, "!another type"},
	})
}

func TestDeleteTakesOnlyItsValue(t *testing.T) {
	check(t, editSetting, `"path": "/sshd_config", "key": "k", "value": "b"`, []example{
		{"AllowUsers a b\n", `-"key": "AllowUsers"`, "AllowUsers a\n"},
		{"Port 1\nPort 2\n", `-"key": "Port", "value": 2`, "Port 1\n"},
		{"Banner a\n", `-"key": "Banner"`, "Banner a\n"},
		{"Banner b\nBanner a\n", `-"key": "Banner"`, ""},
		{"Ciphers hunter2,b\n", `-"key": "Ciphers"`, "!line 1: \"value\" is only a part"},
		{"Subsystem a /a\nSubsystem b /b\n", `-"key": "Subsystem"`, "Subsystem a /a\n"},
		{"Subsystem b /b\n", `-"key": "Subsystem", "value": "b /c"`, "Subsystem b /b\n"},
		{"k=a\n", `-"path": "/a.ini"`, "k=a\n"},
		{"k=a\n", `-"path": "/a.sh"`, "k=a\n"},
		{"k: [a, b]\n", `-"path": "/a.yml"`, "k: [a]\n"},
		{"k: a\n", `-"path": "/a.yml"`, "k: a\n"},
		{"k: 3.10\nz: 1\n", `-"path": "/a.yml", "value": "3.10"`, "z: 1\n"},
		{"k = 'b'\nz = 1\n", `-"path": "/a.toml"`, "z = 1\n"},
		{`{"k": "a"}`, `-"path": "/a.json"`, `{"k": "a"}`},
		{"extension=/x/b.so\nextension=ab\n", `-"path": "/php.ini", "key": "extension"`, "extension=ab\n"},
		{"extension=b\n", `"path": "/php.ini", "key": "extension", "value": "b.so"`, "extension=b\n"},
	})
}

func TestEnvironment(t *testing.T) {
	const s = "[Service]\nEnvironment="
	check(t, editSetting, `"path": "/u.service", "section": "Service", "key": "Environment", "value": "B=2"`, []example{
		{s + "A=1  B=1 C=1\n", `"value": "B=2"`, s + "A=1  B=2 C=1\n"},
		{s + "A=1\n", `"value": "B=2"`, s + "A=1\nEnvironment=B=2\n"},
		{s + "B=2\nEnvironment=\"B=x y\"\n", `"append": true`, s + "B=2\nEnvironment=B=2\n"},
		{s + "B='2'\n", `"value": "B=2"`, s + "B='2'\n"},
		{s + "B=2\nEnvironment=\n", `"value": "B=2"`, s + "B=2\nEnvironment=\nEnvironment=B=2\n"},
		{s + "A=1 \\\n# why\n  B=1\n", `"value": "B=2"`, s + "A=1 \\\n# why\n  B=2\n"},
		{s + "A=1 \\\n  B=1\n", `-"value": "B"`, s + "A=1\n"},
		{s + "B=1 A=1\nEnvironment=B=2\n", `-"value": "B=2"`, s + "A=1\n"},
		{s + "B=1\n", `-"value": "B=2"`, s + "B=1\n"},
		{s + "B=1\n", `"value": "B={\"a\":1}"`, s + `"B={\"a\":1}"` + "\n"},
		{s + "B=1\n", `"value": "B=\\d"`, s + `"B=\\d"` + "\n"},
		{s + "B=1\n", `"value": "B=a%20b"`, s + "B=a%%20b\n"},
		{s + "A=1 B=1\n", `"value": ["B=2"]`, s + "B=2\n"},
		{s + "A=1\n", `"value": "hunter2"`, "!NAME=value"},
	})
}

func TestDropInResets(t *testing.T) {
	check(t, editSetting, `"path": "/u.timer.d/x.conf", "section": "S", "key": "OnCalendar", "value": "daily"`, []example{
		{"", `"value": "daily"`, "[S]\nOnCalendar=\nOnCalendar=daily\n"},
		{"", `"value": ["a", "b"]`, "[S]\nOnCalendar=\nOnCalendar=a\nOnCalendar=b\n"},
		{"", `"append": true`, "[S]\nOnCalendar=daily\n"},
		{"[S]\nOnCalendar=daily\n", `"value": "daily"`, "[S]\nOnCalendar=\nOnCalendar=daily\n"},
		{"[S]\nOnBootSec=1\n", `"value": "daily"`, "[S]\nOnCalendar=\nOnCalendar=daily\nOnBootSec=1\n"},
		{"[S]\nOnBootSec=\nOnBootSec=1\n", `"value": "daily"`, "[S]\nOnBootSec=\nOnCalendar=daily\nOnBootSec=1\n"},
		{"", `"key": "After"`, "[S]\nAfter=daily\n"},
		{"", `"key": "ConditionHost"`, "[S]\nConditionHost=daily\n"},
		{"", `"key": "Environment", "value": "A=1"`, "[S]\nEnvironment=A=1\n"},
		{"", `"key": "CapabilityBoundingSet", "value": "~CAP_KILL"`, "[S]\nCapabilityBoundingSet=~CAP_KILL\n"},
		{"", `"path": "/u.timer.d/x", "format": "systemd"`, "!end in .conf"},
	})
}
