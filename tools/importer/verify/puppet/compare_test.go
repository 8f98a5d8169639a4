package puppet_test

// Puppet 7 made the catalogs in testdata from the module shop, with concat, inifile, stdlib and the core types beside it:
//
//	puppet catalog compile --manifest site.pp --render-as json > compiled.txt    # site.pp has "include shop"
//	puppet catalog compile --manifest site.pp --render-as json > edits.json      # and now "include shop::edits"
//	puppet apply --noop --catalog_cache_terminus json -e "include shop::late"    # which caches cached.json

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/tools/importer/verify"
	"simmer/tools/importer/verify/puppet"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An edit replaces text in a recipe. With no old text, it appends.
type edit struct{ old, new string }

// compare compares a catalog with a recipe of the port, after some edits to it.
func compare(t *testing.T, catalogFile, recipe string, modules []string, edits ...edit) (*verify.Report, string) {
	t.Helper()
	repo := t.TempDir()
	must(t, os.CopyFS(repo, os.DirFS("testdata/repo")))
	if recipe == "edits" {
		for _, folder := range []string{"resources", "providers"} {
			must(t, os.CopyFS(filepath.Join(repo, "cookbooks/shop", folder), os.DirFS("../../puppet/support/"+folder)))
		}
		must(t, os.MkdirAll(filepath.Join(repo, "cookbooks/shop/libraries/types"), 0o755))
		for _, library := range []string{"libraries/types/lines.star", "libraries/types/paths.star"} {
			code, err := os.ReadFile("../../puppet/support/" + library)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(repo, "cookbooks/shop", library), code, 0o644))
		}
	}
	file := filepath.Join(repo, "cookbooks/shop/recipes", recipe+".star")
	code, err := os.ReadFile(file)
	must(t, err)
	for _, e := range edits {
		switch {
		case e.old == "":
			code = append(code, e.new+"\n"...)
		case bytes.Contains(code, []byte(e.old)):
			code = bytes.Replace(code, []byte(e.old), []byte(e.new), 1)
		default:
			t.Fatalf("the recipe lacks %q", e.old)
		}
	}
	must(t, os.WriteFile(file, code, 0o644))
	job := runner.Job{Repo: repo, StateDir: t.TempDir(), Node: "web1", RunList: new("shop::" + recipe)}
	compiled, err := job.Compile(t.Context())
	must(t, err)

	data, err := os.ReadFile(filepath.Join("testdata", catalogFile))
	must(t, err)
	catalog, err := puppet.Parse(catalogFile, data)
	must(t, err)
	report, err := puppet.Compare(catalog, compiled.Plan, modules)
	must(t, err)
	var text strings.Builder
	report.Text(&text, terminal.Palette(false))
	return report, text.String()
}

var modules = []string{"testdata/modules"}

func TestPortAgrees(t *testing.T) {
	report, text := compare(t, "compiled.txt", "default", modules)
	if report.Steps != (verify.Counts{Agree: 18}) {
		t.Error(text)
	}
}

func TestEachMutationIsCaught(t *testing.T) {
	moveToEnd := func(line string) []edit { return []edit{{line + "\n", ""}, {"", line}} }
	const restart = `("restart", "service[shop]", "in_order")`
	for name, c := range map[string]struct {
		edits    []edit
		resource string
		kind     verify.Kind
	}{
		"missing":            {[]edit{{`file("/etc/shop.old", action = "delete")`, ""}}, "File[/etc/shop.old]", verify.Missing},
		"never runs":         {[]edit{{`log("ready",`, `log("ready", only_if = False,`}}, "Notify[ready]", verify.Missing},
		"extra":              {[]edit{{"", `package("telnet")`}}, "package[telnet]", verify.Extra},
		"version":            {[]edit{{`"1.2"`, `"1.3"`}}, "Package[server]", verify.Property},
		"options":            {[]edit{{`, options = ["--no-install-recommends"]`, ""}}, "Package[server]", verify.Property},
		"folder's mode":      {[]edit{{`"0750"`, `"0640"`}}, "File[/etc/shop]", verify.Property},
		"purge":              {[]edit{{`"0750"`, `"0750", purge = True`}}, "File[/etc/shop]", verify.Property},
		"owner left out":     {[]edit{{`owner = "shop", `, ""}}, "File[/etc/shop]", verify.Property},
		"owner added":        {[]edit{{`source = "motd"`, `source = "motd", owner = "shop"`}}, "File[/etc/motd]", verify.Property},
		"unasked property":   {[]edit{{`shell = "/bin/false"`, `shell = "/bin/false", inactive = 3`}}, "User[shop]", verify.Property},
		"failure ignored":    {[]edit{{`retries = 2`, `retries = 2, ignore_failure = True`}}, "Exec[warm]", verify.Property},
		"tries":              {[]edit{{`retries = 2`, `retries = 3`}}, "Exec[warm]", verify.Property},
		"path":               {[]edit{{`"/bin:/usr/bin"`, `"/usr/bin:/bin"`}}, "Exec[warm]", verify.Property},
		"arguments":          {[]edit{{`"index all"`, `"index", "all"`}}, "Exec[index]", verify.Property},
		"refreshonly":        {[]edit{{`, action = "nothing"`, ""}}, "Exec[index]", verify.Property},
		"not enabled":        {[]edit{{`["enable", "start"]`, `"start"`}}, "Service[shop]", verify.Property},
		"not sensitive":      {[]edit{{`sensitive = True, `, ""}}, "File[/etc/shop/password]", verify.Property},
		"schedule":           {[]edit{{`"1,13"`, `"1"`}}, "Cron[report]", verify.Property},
		"mailto":             {[]edit{{`, mailto = "ops"`, ""}}, "Cron[report]", verify.Property},
		"aliases":            {[]edit{{`["sql"]`, `["db2"]`}}, "Host[db]", verify.Property},
		"mount options":      {[]edit{{`noatime,nodev`, `noatime`}}, "Mount[/data]", verify.Property},
		"link":               {[]edit{{`to = "/srv/pages"`, `to = "/srv"`}}, "File[/data/current]", verify.Property},
		"content":            {[]edit{{`#!/bin/sh\n`, `#!/bin/sh`}}, "File[/usr/local/bin/shop-warm]", verify.Content},
		"no content":         {[]edit{{`content = "#!/bin/sh\n", `, ""}}, "File[/usr/local/bin/shop-warm]", verify.Content},
		"fragments' order":   {[]edit{{`443\nlisten 80`, `80\nlisten 443`}}, "Concat_file[/etc/shop/shop.conf]", verify.Content},
		"source":             {[]edit{{`source = "motd"`, `source = "binary"`}}, "File[/etc/motd]", verify.Content},
		"copied file":        {[]edit{{`<p>deep`, `<p>other`}}, "File[/srv/pages]", verify.Content},
		"file not copied":    {[]edit{{`file("/srv/pages/index.html", content = "<p>index\n")`, ""}}, "File[/srv/pages]", verify.Missing},
		"guard turned":       {[]edit{{`not_if =`, `only_if =`}}, "Exec[warm]", verify.Guards},
		"guard added":        {[]edit{{`to = "/srv/pages"`, `to = "/srv/pages", only_if = "true"`}}, "File[/data/current]", verify.Guards},
		"stage":              {moveToEnd(`user("shop", gid = 800, shell = "/bin/false")`), "Package[server]", verify.Order},
		"group by number":    {moveToEnd(`group("shop", gid = 800, system = True)`), "User[shop]", verify.Order},
		"edge to a class":    {moveToEnd(`package("shop-server", version = "1.2", options = ["--no-install-recommends"])`), "File[/etc/shop]", verify.Order},
		"explicit edge":      {moveToEnd(`service("shop", action = ["enable", "start"])`), "Exec[warm]", verify.Order},
		"exec's program":     {moveToEnd(`file("/usr/local/bin/shop-warm", content = "#!/bin/sh\n", mode = "0755")`), "Exec[warm]", verify.Order},
		"parent folder":      {moveToEnd(`directory("/etc/shop", mode = "0750", owner = "shop", notifies = refresh)`), "File[/etc/shop/password]", verify.Order},
		"refresh too late":   {[]edit{{restart, `("restart", "service[shop]")`}}, "Exec[warm]", verify.Order},
		"refresh too early":  {[]edit{{restart, `("restart", "service[shop]", "immediately")`}}, "Service[shop]", verify.Order},
		"refresh lost":       {[]edit{{`"0644", notifies = refresh`, `"0644"`}}, "Service[shop]", verify.Notifies},
		"refresh added":      {[]edit{{`version = "1.2"`, `version = "1.2", notifies = [` + restart + `]`}}, "Service[shop]", verify.Notifies},
		"reload for restart": {[]edit{{`("restart",`, `("reload",`}}, "Service[shop]", verify.Notifies},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, text := compare(t, "compiled.txt", "default", modules, c.edits...)
			expected := func(f verify.Finding) bool { return f.Resource == c.resource && f.Kind == c.kind }
			if !slices.ContainsFunc(report.Differences, expected) || report.Steps.Differ == 0 {
				t.Errorf("no %s of %s in:\n%s", c.kind, c.resource, text)
			}
		})
	}
}

func TestTypesOfTheImport(t *testing.T) {
	report, text := compare(t, "edits.json", "edits", modules)
	if report.Steps != (verify.Counts{Agree: 11}) {
		t.Error(text)
	}
	for change, want := range map[edit]string{
		{`"purge": True`, `"purge": False`}:      `purge is "true" in Puppet`,
		{`["/etc/shop.d/own"]`, `[]`}:            "only Puppet leaves /etc/shop.d/own",
		{`"purge": True`, `"depth": 1`}:          "recurselimit",
		{`dpkg\-old`, `dpkg`}:                    "the pattern *.dpkg-old",
		{`"u+w"`, `"u+x"`}:                       `mode is "u+w" in Puppet`,
		{`"^port "`, `"^port"`}:                  "match is",
		{`value = "false"`, `value = "False"`}:   "value is",
		{`1209600`, `604800`}:                    "age is",
		{`unless_key = KEY`, `unless_key = "x"`}: "key is",
		{`entry("db"`, `entry("db2"`}:            "no ssh-ed25519 key for db",
		{`"/bin/echo"`, `"/bin/ls"`}:             "refresh is",
		// Puppet passes a refresh on even where a guard stops the command, or the package has nothing to do.
		{`[trigger, idle,`, `[idle,`}: "only Puppet refreshes it after a change of File[/etc/trigger]",
	} {
		if _, text := compare(t, "edits.json", "edits", modules, change); !strings.Contains(text, want) {
			t.Errorf("with %s, no %q in:\n%s", change.new, want, text)
		}
	}
}

func TestSensitiveContentGetsNoDiff(t *testing.T) {
	for _, edits := range [][]edit{
		{{"open sesame", "open barley"}},
		{{"open sesame", "open barley"}, {"sensitive = True, ", ""}},
	} {
		_, text := compare(t, "compiled.txt", "default", modules, edits...)
		if !strings.Contains(text, "content differs, and is sensitive") || strings.Contains(text, "open ") {
			t.Error(text)
		}
	}
}

func TestSourcesOutOfReachAreNotCompared(t *testing.T) {
	report, text := compare(t, "compiled.txt", "default", []string{t.TempDir()})
	if report.Steps != (verify.Counts{Agree: 15, Uncompared: 3}) || !strings.Contains(text, "--modulepath") {
		t.Error(text)
	}
}

func TestCachedCatalog(t *testing.T) {
	report, text := compare(t, "cached.json", "late", modules)
	if report.Steps != (verify.Counts{Agree: 1, Uncompared: 4}) {
		t.Error(text)
	}
	for _, want := range []string{"Deferred", "puppet:///private/key", "stand for seltype", "the type mailalias"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	_, text = compare(t, "cached.json", "late", modules, edit{`source = "binary"`, `source = "motd"`})
	if !strings.Contains(text, "content differs, and is binary") {
		t.Error(text)
	}
}

func TestDamagedCatalogs(t *testing.T) {
	file := func(title, requires string) string {
		return `{"type": "File", "title": "` + title + `", "parameters": {"require": "File[` + requires + `]"}}`
	}
	for text, want := range map[string]string{
		"Notice: Compiled catalog for web1\n":                                             "holds no JSON",
		"Notice: Compiled catalog\n{\"edges\": [,]}":                                      "c.json:2:12",
		`{"edges": [], "resources": [{"type": "File"`:                                     "damaged",
		`{"edges": [], "resources": []}`:                                                  "no resources",
		`{"edges": [], "resources": [null]}`:                                              "number 1 is damaged",
		`{"edges": [{"source": "A[b]"}], "resources": [{"type": "Stage"}]}`:               "lacks one of them",
		`{"edges": [], "resources": [` + file("/a", "/b") + `]}`:                          "no such resource",
		`{"edges": [], "resources": [` + file("/a", "/b") + "," + file("/b", "/a") + `]}`: "depends on itself",
	} {
		_, err := puppet.Parse("c.json", []byte(text))
		if !puppet.IsCatalog([]byte(text)) || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
