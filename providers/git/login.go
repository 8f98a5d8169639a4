package git

import (
	"errors"
	"os"

	"simmer/internal/git"
	"simmer/internal/urlsecret"
	"simmer/providers"
	"simmer/providers/host"
)

// checkURLs refuses a URL whose credentials cannot be taken out of it, since git would store
// them and hand them to ssh.
func (c *checkout) checkURLs() error {
	urls := []string{c.Props.Get("repository").Str()}
	for _, url := range c.Props.Get("additional_remotes").Map().All() {
		urls = append(urls, url.Str())
	}
	for _, url := range urls {
		if bare, _ := urlsecret.Split(url); urlsecret.Find(bare) != nil {
			return errors.New("cannot use the credentials in the URL: write https://USER:PASSWORD@HOST/PATH, " +
				"with special characters in the form %2F; ssh takes a key instead")
		}
	}
	return nil
}

// loggedIn adds the repository's credentials to a command that talks to the remote.
func (c *checkout) loggedIn(command host.Command) host.Command {
	env, config := git.Login(urlsecret.Split(c.Props.Get("repository").Str()))
	if env == nil {
		return command
	}
	count := os.Getenv("GIT_CONFIG_COUNT")
	if given, ok := c.Props.Get("environment").Map().Lookup("GIT_CONFIG_COUNT"); ok {
		count = providers.Text(given)
	}
	command.Env = append(append(command.Env, env...), git.Config(count, config)...)
	return command
}

func (c *checkout) proposeLoggedIn(change providers.Change, args ...string) {
	change.Op = host.Run{Command: c.loggedIn(c.command(args...)), Quiet: true}
	c.Propose(change)
}
