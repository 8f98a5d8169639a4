package facts

import (
	"context"
	"strings"
	"time"

	"simmer/internal/value"
)

// statfsLimit is how long all file systems together have to tell their sizes. A
// dead server's never does.
const statfsLimit = time.Second

// space is a file system's sizes in bytes.
type space struct{ size, used, available int64 }

func (m *machine) mountpoints() value.Value {
	mounts := map[string]fields{}
	for line := range strings.Lines(m.read("proc/self/mounts")) {
		f := strings.Split(line, " ")
		if len(f) < 4 {
			continue
		}
		path, kind := unescapeMount(f[1]), f[2]
		kernels := strings.HasPrefix(path+"/", "/proc/") || strings.HasPrefix(path+"/", "/sys/")
		if kind == "autofs" || kernels && kind != "tmpfs" {
			continue
		}
		mounts[path] = fields{
			"device": value.String(m.device(unescapeMount(f[0]))), "filesystem": value.String(kind),
			"options": value.Strings(strings.Split(f[3], ",")...),
		}
	}
	answers := map[string]chan space{}
	for path := range mounts {
		answer := make(chan space, 1)
		answers[path] = answer
		go func() { answer <- m.statfs(path) }()
	}
	ctx, cancel := context.WithTimeout(context.Background(), statfsLimit)
	defer cancel()
	all := fields{}
	for path, f := range mounts {
		var s space
		select {
		case s = <-answers[path]:
		case <-ctx.Done():
			if len(answers[path]) > 0 {
				s = <-answers[path]
			}
		}
		f.setSize("size", s.size)
		f.setSize("used", s.used)
		f.setSize("available", s.available)
		f["capacity"] = s.capacity()
		all[path] = f.value()
	}
	return all.value()
}

// device replaces the kernel's alias /dev/root by what it was booted with.
func (m *machine) device(name string) string {
	if name == "/dev/root" {
		for word := range strings.FieldsSeq(m.read("proc/cmdline")) {
			if root, ok := strings.CutPrefix(word, "root="); ok {
				return root
			}
		}
	}
	return name
}

func (s space) capacity() value.Value {
	switch {
	case s.available == 0:
		return value.String("100%")
	case s.used == 0:
		return value.String("0%")
	}
	return percent(s.used, s.used+s.available)
}

func unescapeMount(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}
