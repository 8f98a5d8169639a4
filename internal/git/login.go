package git

import (
	"fmt"
	"net/url"
	"strconv"
)

// A Setting is an entry of git's configuration.
type Setting struct{ Key, Value string }

// helper is a credential helper that answers from the environment.
const helper = `!printf 'username=%s\npassword=%s\n' "$SOURCE_USERNAME" "$SOURCE_PASSWORD" #`

// Login returns the variables and the settings with which git logs in as user, which
// may be nil, at the host of address and nowhere else.
func Login(address string, user *url.Userinfo) (env []string, config []Setting) {
	u, err := url.Parse(address)
	if err != nil || user == nil {
		return nil, nil
	}
	section := "credential." + u.Scheme + "://" + u.Host
	password, hasPassword := user.Password()
	if hasPassword {
		config = append(config, Setting{section + ".helper", ""}) // the user's own helpers would store it
	} else {
		// It is a token, or a name whose password one of those helpers knows.
		config = append(config, Setting{section + ".username", user.Username()})
	}
	env = []string{"SOURCE_USERNAME=" + user.Username(), "SOURCE_PASSWORD=" + password}
	return env, append(config, Setting{section + ".helper", helper})
}

// Config returns the variables that give git settings. count is the GIT_CONFIG_COUNT that
// it would get otherwise, whose settings stay.
func Config(count string, config []Setting) (env []string) {
	n, _ := strconv.Atoi(count) // if it is unset, there are none
	for _, setting := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, setting.Key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, setting.Value))
		n++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(n))
}
