package load_test

import (
	"strings"
	"testing"
)

// loadBoth runs base's attribute file after some defaults, and then a wrapper's.
func loadBoth(t *testing.T, base, wrapper string) error {
	const defaults = `default["v"] = "1"; default["list"] = ["a"]; default["none"] = None; default["users"] = {"ann": {"uid": 1}}`
	_, _, err := run(t, files{
		"base/libraries/home.star":     `def home(): return "/opt/" + node["v"]`,
		"base/attributes/default.star": `load("//libraries/home.star", "home")` + "\n" + defaults + "\n" + base,
		"app/attributes/default.star":  wrapper,
	})
	return err
}

func TestEarlyReadsThatGiveTheRightResult(t *testing.T) {
	for _, c := range [][2]string{
		{`default["list"] = node["list"] + ["b"]`, `default["list"] = node["list"] + ["c"]`},
		{"default[\"list\"] = (\n  node[\"list\"] +\n  [\"b\"])", `override["list"] = []`},
		{`default["list"] |= ["a", "b"]`, `default["list"] += ["c"]`},
		{`default["users"] |= {"bob": {}}`, `default["users"] = node["users"] | {"cy": {}}`},
		{"old = node[\"list\"]\ndefault[\"other\"] = 1\ndefault[\"list\"] = old + [\"b\"]", ``},
		{"if \"b\" not in node[\"list\"]:\n  default[\"list\"].append(\"b\")", `default["list"].append("c")`},
		{`default["port"] = node.get("port") or 80`, `override["port"] = 81`},
		{"if node[\"none\"] == None:\n  default[\"none\"] = 1", `override["none"] = 2`},
		{"if not node[\"v\"]:\n  default[\"v\"] = \"0\"", `override["v"] = "2"`},
		{"for key in [\"v\"]:\n  default[key] = node[key] + \"x\"", `override["v"] = "2"`},
		{`default["has"] = "v" in node`, `override["v"] = "2"`},
		{"for name in node[\"users\"]:\n  default[\"homes\"][name] = name", `override["users"]["ann"]["uid"] = 2`},
		{"for name, user in node[\"users\"].items():\n  default[\"users\"][name][\"gid\"] = user[\"uid\"]", ``},
		{`default["home"] = home()`, `override["v"] = "1"`},
		{`default["home"] = home()`, `override["v"] = "2"; override["home"] = "/srv"`},
		{`default["home"] = home()`, `default["v"] = "2"; default["home"] = "/opt/" + node["v"]`},
	} {
		if err := loadBoth(t, c[0], c[1]); err != nil {
			t.Errorf("%s\nand then %s:\n%v", c[0], c[1], err)
		}
	}
}

func TestStaleReadsStopTheCompile(t *testing.T) {
	for _, c := range [][2]string{
		{`default["home"] = "/opt/" + node["v"]`, `override["v"] = "2"`},
		{`default["home"] = home()`, `default["v"] = "2"`},
		{"default[\"home\"] = node[\"v\"]\ndefault[\"v\"] = \"2\"", ``},
		{"default[\"copy\"] = node.get(\"late\")\ndefault[\"late\"] = 1", ``},
		{"old = node[\"list\"]\ndefault[\"count\"] = len(old)\ndefault[\"list\"] = old + [\"b\"]", ``},
		{"if node[\"v\"] == \"2\":\n  default[\"new\"] = True", `override["v"] = "2"`},
		{"for name in node[\"users\"]:\n  default[\"users\"][name][\"home\"] = name", `default["users"]["bob"] = {}`},
		{`default["has"] = "late" in node`, `default["late"] = 1`},
		{`default["paths"] = [node["v"]]`, `override["v"] = "2"; default["paths"].append("x")`},
		{`default["paths"] = [node["v"]]`, `override["v"] = "2"; force_default["paths"] = ["x"]`},
	} {
		err := loadBoth(t, c[0], c[1])
		if err == nil || !strings.Contains(err.Error(), "error: stale attribute read") || !strings.Contains(err.Error(), "derived(") {
			t.Errorf("%s\nand then %s: got %v", c[0], c[1], err)
		}
	}
}
