package pure

import (
	"path"
	"strings"

	"go.starlark.net/starlark"
)

func pathModule() member {
	return member{
		usage: "path", doc: "Works on the text of paths. It never looks at the machine.",
		example: `path.join(path.dirname("/etc/ssh/sshd_config"), "keys")`, gives: `"/etc/ssh/keys"`,
		members: pathMembers,
	}
}

func pathMembers() []member {
	text := func(f func(string) string) func(*call) (starlark.Value, error) {
		return onText("path", func(_ *call, p string) (starlark.Value, error) { return starlark.String(f(p)), nil })
	}
	return []member{{
		usage:   "path.join(*parts)",
		doc:     "Joins strings, or lists of them, with one slash between each two. Empty ones are skipped. As in Ruby, and unlike Python, an absolute part does not discard those before it.",
		example: `path.join("/srv/jail/", "/etc", "hosts")`, gives: `"/srv/jail/etc/hosts"`,
		run: joinPath,
	}, {
		usage: "path.dirname(path)", doc: "All of a path but its last part, or `\".\"` if it has only one. A final slash does not count.",
		example: `path.dirname("/etc/nginx/")`, gives: `"/etc"`,
		run: text(dirname),
	}, {
		usage: "path.basename(path)", doc: "The last part of a path. A final slash does not count.",
		example: `path.basename("/etc/nginx/nginx.conf")`, gives: `"nginx.conf"`,
		run: text(path.Base),
	}, {
		usage: "path.splitext(path)", doc: "A path without its last extension, and that extension. The dot that starts a hidden name begins none.",
		example: `path.splitext("/tmp/app.tar.gz")`, gives: `("/tmp/app.tar", ".gz")`,
		run: onText("path", func(_ *call, p string) (starlark.Value, error) {
			extension := path.Ext(strings.TrimLeft(p[strings.LastIndexByte(p, '/')+1:], "."))
			return starlark.Tuple{starlark.String(p[:len(p)-len(extension)]), starlark.String(extension)}, nil
		}),
	}, {
		usage: "path.normalize(path)", doc: "The shortest form of a path, with `.`, `..` and repeated slashes worked out.",
		example: `path.normalize("/etc//ssl/../hosts")`, gives: `"/etc/hosts"`,
		run: text(path.Clean),
	}, {
		usage: "path.is_absolute(path)", doc: "Whether a path starts with a slash.",
		example: `path.is_absolute("etc/hosts")`, gives: "False",
		run: onText("path", func(_ *call, p string) (starlark.Value, error) { return starlark.Bool(path.IsAbs(p)), nil }),
	}, {
		usage: "path.relative(path, start)", doc: "The way to a path from the folder `start`, as a link in that folder would hold it. Both must be absolute.",
		example: `path.relative("/etc/nginx/available/shop", "/etc/nginx/enabled")`, gives: `"../available/shop"`,
		run: relativePath,
	}}
}

func joinPath(c *call) (starlark.Value, error) {
	parts, err := c.variadic()
	if err != nil {
		return nil, err
	}
	var joined []byte
	for _, part := range parts {
		if len(joined) > 0 && part != "" {
			part = strings.TrimLeft(part, "/")
			if joined[len(joined)-1] != '/' {
				joined = append(joined, '/')
			}
		}
		joined = append(joined, part...)
	}
	return bounded(string(joined))
}

// dirname leaves ".." alone, unlike path.Dir, since it may follow a link.
func dirname(p string) string {
	dir, _ := path.Split(strings.TrimRight(p, "/"))
	switch dir = strings.TrimRight(dir, "/"); {
	case dir != "":
		return dir
	case path.IsAbs(p):
		return "/"
	}
	return "."
}

func relativePath(c *call) (starlark.Value, error) {
	var target, start string
	if err := c.unpack("path", &target, "start", &start); err != nil {
		return nil, err
	}
	if !path.IsAbs(target) || !path.IsAbs(start) {
		return nil, c.invalid("Cookbooks have no working folder. Start both with a slash.", "%.80q and %.80q are not both absolute", target, start)
	}
	slash := func(r rune) bool { return r == '/' }
	to, from := strings.FieldsFunc(path.Clean(target), slash), strings.FieldsFunc(path.Clean(start), slash)
	for len(to) > 0 && len(from) > 0 && to[0] == from[0] {
		to, from = to[1:], from[1:]
	}
	return bounded(path.Clean(strings.Repeat("../", len(from)) + strings.Join(to, "/")))
}
