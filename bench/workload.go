package main

import (
	"fmt"
	"os/exec"
	"strings"
)

// An item is one resource, in a form that every tool can be given.
type item struct {
	kind  string // directory, file, template, link, command or package
	name  string
	mode  string
	text  string // what the file holds, or the link points to
	port  int
	hosts []string
}

// A workload is the cookbooks of one node.
type workload struct {
	root  string
	books [][]item
	// stack, if it is set, is simmer's repo, which builds the same items in another way.
	stack map[string]string
}

func (w workload) items() (all []item) {
	for _, book := range w.books {
		all = append(all, book...)
	}
	return all
}

// flat has n resources, each written out: 10% folders, 50% files of 1 KB, 25% templates,
// 10% links, 4% commands that have run already, and 1% installed packages. They are in
// 20 cookbooks, or in one for every 200 resources if that makes more.
func flat(root string, n int) (workload, error) {
	w, folders := workload{root: root, books: make([][]item, max(20, n/200))}, max(n/10, 1)
	add := func(i int, it item) {
		if it.kind != "package" {
			it.name = strings.TrimSuffix(fmt.Sprintf("%s/%d/%s", root, i%folders, it.name), "/")
		}
		book := &w.books[i%folders%len(w.books)]
		*book = append(*book, it)
	}
	for i := range n / 10 {
		add(i, item{kind: "directory", mode: "0750"})
	}
	for i := range n / 2 {
		add(i, item{kind: "file", name: fmt.Sprint(i, ".txt"), mode: "0640", text: strings.Repeat(fmt.Sprintf("option %06d = some of its text\n", i), 32)})
	}
	for i := range n / 4 {
		add(i, site(fmt.Sprint(i, ".conf"), 1024+i))
	}
	for i := range n / 10 {
		add(i, item{kind: "link", name: fmt.Sprint(i, ".link"), text: fmt.Sprintf("%s/%d/%d.txt", root, i%folders, i)})
	}
	for i := range n / 25 {
		add(i, item{kind: "command", name: fmt.Sprint(i, ".done"), mode: "0644"})
	}
	listing, err := exec.Command("dpkg-query", "--show", "--showformat", "${db:Status-Status} ${binary:Package}\n").Output()
	var installed []string
	for line := range strings.Lines(string(listing)) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "installed "); ok && !strings.Contains(name, ":") {
			installed = append(installed, name)
		}
	}
	if len(installed) == 0 {
		return w, fmt.Errorf("cannot list Debian's installed packages: %w", err)
	}
	for i := range n / 100 {
		add(i, item{kind: "package", name: installed[i%len(installed)]})
	}
	return w, nil
}

func site(name string, port int) item {
	it := item{kind: "template", name: name, mode: "0644", port: port, text: fmt.Sprintf("listen %d\n", port)}
	for i := range 5 {
		it.hosts = append(it.hosts, fmt.Sprintf("app%d-%d", port, i))
		it.text += fmt.Sprintf("upstream %s\n", it.hosts[i])
	}
	it.text += "done\n"
	return it
}

const jinja = "listen {{ port }}\n{% for host in hosts %}\nupstream {{ host }}\n{% endfor %}\ndone\n"

// stack has about n resources in the shape of examples/webstack: sites from Hiera and
// attributes, through a custom resource, with owners, guards, notifications and one
// collected file.
func stack(root string, n int) (workload, error) {
	w := workload{root: root, books: make([][]item, 1)}
	data, ports := "web::sites:\n", ""
	for i := range n / 5 {
		dir, conf := fmt.Sprintf("%s/site%d", root, i), site("", 1024+i)
		conf.name = dir + "/site.conf"
		data, ports = data+fmt.Sprintf("  site%d: {port: %d}\n", i, conf.port), ports+fmt.Sprintln(conf.port)
		w.books[0] = append(w.books[0], item{kind: "directory", name: dir, mode: "0750"}, conf,
			item{kind: "file", name: dir + "/env", mode: "0640", text: fmt.Sprintf("PORT=%d\nWORKERS=4\n", conf.port)},
			item{kind: "link", name: dir + "/enabled", text: conf.name}, item{kind: "command", name: dir + "/ready", mode: "0644"})
	}
	w.books[0] = append(w.books[0], item{kind: "file", name: root + "/ports", mode: "0644", text: ports})
	w.stack = map[string]string{
		"hiera.yaml":         "version: 5\nhierarchy:\n  - {name: node, path: 'nodes/%{trusted.certname}.yaml'}\n  - {name: common, path: common.yaml}\n",
		"data/common.yaml":   data + strings.Repeat("  {}\n", max(0, 1-n/5)),
		"nodes/default.json": `{"run_list": ["web"], "web": {"workers": 4}}`,
		"cookbooks/web/attributes/default.star": fmt.Sprintf("default['web']['root'] = %q\ndefault['web']['workers'] = 2\n", root) +
			"default['web']['user'] = derived(lambda: facts['identity']['user'])\n",
		"cookbooks/web/templates/site.j2":  jinja,
		"cookbooks/web/templates/ports.j2": "{% for port in ports %}\n{{ port }}\n{% endfor %}\n",
		"cookbooks/web/providers/site.star": `
resource_type("site", props = {"port": prop("int", required = True), "root": prop("path", default = lambda r: node["web"]["root"] + "/" + r.name)})

def create(ctx, r):
    directory(r.root, owner = node["web"]["user"], mode = "0750")
    conf = template(r.root + "/site.conf", source = "site.j2", mode = "0644", variables = {"port": r.port, "hosts": ["app%d-%d" % (r.port, i) for i in range(5)]})
    file(r.root + "/env", content = "PORT=%d\nWORKERS=%d\n" % (r.port, node["web"]["workers"]), owner = node["web"]["user"], mode = "0640")
    link(r.root + "/enabled", to = conf.path)
    execute("prepare " + r.name, command = ["touch", r.root + "/ready"], not_if = exists(r.root + "/ready"))
    contribute("ports", r.port, key = r.port)

provider("site", provides = "site", expand = {"create": create})
`,
		"cookbooks/web/recipes/default.star": `
p = params({"sites": prop("dict", required = True)})
reload = execute("true", action = "nothing")
for name, settings in p.sites.items():
    notify(site(name, port = settings["port"]), reload, action = "run")
template(node["web"]["root"] + "/ports", source = "ports.j2", mode = "0644", variables = {"ports": collected("ports")})
`,
	}
	return w, nil
}
