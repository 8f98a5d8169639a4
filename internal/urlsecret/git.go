package urlsecret

import (
	"fmt"
	"net/url"
	"strconv"
)

// gitHelper is a credential helper that answers from the environment.
const gitHelper = `!printf 'username=%s\npassword=%s\n' "$SOURCE_USERNAME" "$SOURCE_PASSWORD" #`

// GitLogin returns the variables and the settings with which git logs in as user, which
// may be nil, at the host of address and nowhere else.
func GitLogin(address string, user *url.Userinfo) (env []string, config [][2]string) {
	u, err := url.Parse(address)
	if err != nil || user == nil {
		return nil, nil
	}
	section := "credential." + u.Scheme + "://" + u.Host
	password, hasPassword := user.Password()
	if hasPassword {
		config = append(config, [2]string{section + ".helper", ""}) // the user's own helpers would store it
	} else {
		// It is a token, or a name whose password one of those helpers knows.
		config = append(config, [2]string{section + ".username", user.Username()})
	}
	env = []string{"SOURCE_USERNAME=" + user.Username(), "SOURCE_PASSWORD=" + password}
	return env, append(config, [2]string{section + ".helper", gitHelper})
}

// GitConfig returns the variables that give git settings. count is the GIT_CONFIG_COUNT that
// it would get otherwise, whose settings stay.
func GitConfig(count string, config [][2]string) (env []string) {
	n, _ := strconv.Atoi(count) // if it is unset, there are none
	for _, pair := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, pair[1]))
		n++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(n))
}
