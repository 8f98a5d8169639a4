package system

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

// mainSysctlFile is applied after all the folders by "sysctl --system".
const mainSysctlFile = "/etc/sysctl.conf"

// sysctlFolders returns those that are read at boot. Of two files with one name, only the first is read.
func sysctlFolders() []string {
	return []string{resources.SysctlFolder, "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d"}
}

// parseSysctlLine returns the path under /proc/sys that a line sets, or "", and its value.
func parseSysctlLine(line string) (parameter, value string) {
	key, value, sets := strings.Cut(strings.TrimSpace(line), "=")
	if !sets || strings.HasPrefix(key, "#") || strings.HasPrefix(key, ";") {
		return "", ""
	}
	return resources.SysctlPath(strings.TrimPrefix(strings.TrimSpace(key), "-")), value
}

// otherFiles returns the files that are read along with p's own, by name. They are listed once for
// all parameters, until the run changes something.
func (p parameter) otherFiles(t *providers.Turn) ([]string, error) {
	return providers.Cached(t, fmt.Sprint("sysctl ", len(t.History()), " ", p.folder), func() ([]string, error) {
		folders := sysctlFolders()
		if !slices.Contains(folders, p.folder) {
			folders = []string{p.folder}
		}
		var files []string
		seen := map[string]bool{}
		for _, folder := range folders {
			names, err := etc.List(t.Host, folder)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				if path.Ext(name) == ".conf" && !seen[name] {
					files, seen[name] = append(files, host.Join(folder, name)), true
				}
			}
		}
		return files, nil
	})
}

// retireOld deletes the files that Chef and Puppet keep for p alone, which are named after its key.
func (p parameter) retireOld(ctx context.Context, t *providers.Turn) (retired []string, err error) {
	files, err := p.otherFiles(t)
	if err != nil {
		return nil, err
	}
	own := resources.SysctlFile(p.folder, p.key)
	dotted := strings.TrimPrefix(path.Base(own), resources.SysctlPrefix)
	for _, file := range files {
		folder, name := host.Split(file)
		named := name == dotted || strings.HasSuffix(name, "-"+dotted)
		if !named || file == own || folder != p.folder && folder != resources.SysctlFolder {
			continue
		}
		text, err := etc.ReadRegular(t.Host, file)
		if err != nil {
			return nil, err
		}
		// Puppet's may have no heading. simmer's own is left from another conf_dir.
		known := name == dotted || name == "99-chef-"+dotted || name == path.Base(own) || etc.ByChefOrPuppet(text)
		if known && p.isAllOf(text) && !t.Manages(ctx, file) {
			etc.Retire(ctx, t, file)
			retired = append(retired, file)
		}
	}
	return retired, nil
}

// isAllOf reports whether a file sets p and nothing else.
func (p parameter) isAllOf(text string) bool {
	sets := false
	for line := range strings.Lines(text) {
		parameter, _ := parseSysctlLine(line)
		if parameter != "" && parameter != resources.SysctlPath(p.key) {
			return false
		}
		sets = sets || parameter != ""
	}
	return sets
}

// takeOver sees that no other file gives p another value after its own has been read.
func (p parameter) takeOver(ctx context.Context, t *providers.Turn) error {
	retired, err := p.retireOld(ctx, t)
	if err != nil {
		return err
	}
	files, err := p.otherFiles(t)
	if err != nil {
		return err
	}
	own := path.Base(resources.SysctlFile(p.folder, p.key))
	var later []string
	for _, file := range files {
		name := path.Base(file)
		if name > own && !strings.HasPrefix(name, resources.SysctlPrefix) && !slices.Contains(retired, file) {
			later = append(later, file)
		}
	}
	if slices.Contains(sysctlFolders(), p.folder) {
		later = append(later, mainSysctlFile)
	}
	var edited []string
	for _, file := range later {
		found, _, err := t.Host.Follow(file)
		if err != nil {
			return err
		}
		if slices.Contains(edited, found) {
			continue
		}
		edited = append(edited, found)
		if err := etc.TakeOver(ctx, t, file, p.supersede); err != nil {
			return fmt.Errorf("cannot set %s for the next boot: %w", p.key, err)
		}
	}
	return nil
}

func (p parameter) supersede(line string) string {
	if parameter, value := parseSysctlLine(line); parameter == resources.SysctlPath(p.key) && !p.holds(value) {
		return etc.Superseded(line)
	}
	return line
}
