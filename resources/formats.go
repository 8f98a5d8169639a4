package resources

import (
	"path"
	"slices"
	"strings"
)

// IsNestedFormat reports whether a format of setting holds nested maps, where the
// others hold one key a line.
func IsNestedFormat(format string) bool {
	return format == "json" || format == "yaml" || format == "toml"
}

// SettingFormat returns the format that a file's path tells, or "".
func SettingFormat(file string) string {
	folder, name := path.Split(file)
	ending := strings.ToLower(path.Ext(name))
	in := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(folder, part) })
	}
	switch ending {
	case ".json", ".yaml", ".toml", ".properties":
		return ending[1:]
	case ".yml":
		return "yaml"
	case ".ini":
		isPHPName := name == "php.ini" || name == ".user.ini" || strings.HasPrefix(name, "php-")
		if isPHPName || in("/etc/php", "/php/conf.d/", "/php.d/") {
			return "php"
		}
		return "ini"
	case ".cnf":
		if strings.Contains(name, "openssl") || in("/ssl/", "/pki/") && !in("/mysql/") {
			return "ini"
		}
		return "mysql"
	}
	isConf := ending == ".conf"
	switch {
	case strings.HasPrefix(name, "sshd_config"), in("/sshd_config.d/"):
		return "sshd"
	case strings.HasPrefix(name, "php.ini"):
		return "php"
	case strings.HasPrefix(name, "postgresql.") && isConf, isConf && in("/postgresql/", "/pgsql/") && in("/conf.d/"):
		return "postgresql"
	case isUnitName(name), isConf && (in("/systemd/") || isUnitName(strings.TrimSuffix(folder, ".d/"))):
		return "systemd"
	case ending == ".sh", in("/etc/default/", "/etc/sysconfig/", "/etc/conf.d/"):
		return "shell"
	}
	return ""
}

func isUnitName(name string) bool {
	endings := []string{
		".automount", ".link", ".mount", ".netdev", ".network", ".path",
		".service", ".slice", ".socket", ".swap", ".target", ".timer",
	}
	return slices.Contains(endings, path.Ext(name))
}
