package cli

import (
	"errors"
	"fmt"
	"strings"

	"simmer/internal/git"
	"simmer/internal/terminal"
	"simmer/tools/publish"
)

type signingKey struct {
	File string `flag:"key" is:"path machine" help:"sign with the SSH key in {FILE}; for a public key, or one with a passphrase, ssh-agent signs"`
}

type publishOptions struct {
	Key          signingKey
	Unsigned     bool   `flag:"unsigned" is:"flag-only" help:"sign nothing"`
	Plans        bool   `flag:"plans" is:"flag-only" help:"write a plan for each facts/NODE.json, or for --node, in place of a bundle"`
	InPlace      bool   `flag:"in-place" is:"flag-only" help:"sign the repo's own folder, and take no DIR"`
	Serial       int64  `flag:"serial" is:"flag-only" help:"the release's {NUMBER}, which must grow (default: the time in seconds)"`
	NodeStateDir string `flag:"node-state-dir" default:"/var/lib/simmer" help:"the nodes' state {DIR}, for plans that use cache_dir"`
}

func publishCommand() command {
	return command{
		use:   "publish [DIR]",
		group: groupWrite,
		short: "Write a signed bundle of the repo, or a plan for each node",
		long: "Adds a release to DIR, for any static web server to serve. Nodes name DIR/bundle.release, or with --plans DIR/{node}.release, as their --repo.\n\n" +
			"A node with --signers refuses a serial below the last that it took. To roll back, publish the old content again.",
		example: "simmer publish --key ~/.ssh/id_ed25519 /var/www/policy\nsimmer publish --key release.pub --plans /var/www/policy",
		most:    1,
		takes:   fetching + "classify enc compile secret-command", // each plan is compiled from saved facts
		options: publishOptions{},
		reads:   readsNewestRepo,
		run:     runPublish,
	}
}

func runPublish(c *call) (err error) {
	o, ctx := optionsOf[publishOptions](c), c.cmd.Context()
	release := publish.Options{Job: *c.job(), Out: strings.Join(c.args, ""), Key: o.Key.File, Serial: o.Serial}
	switch {
	case o.InPlace && (len(c.args) > 0 || o.Plans || o.Unsigned || c.policy.Revision.ID != ""):
		return errors.New("--in-place signs the folder that --repo names, and takes no DIR, --plans or --unsigned")
	case !o.InPlace && len(c.args) == 0:
		return errors.New("name the folder to publish into, as in: simmer publish --key KEY /var/www/policy")
	case release.Key == "" && !o.Unsigned:
		return errors.New("name an SSH key with --key, or pass --unsigned")
	case o.Unsigned:
		release.Key = ""
	}
	release.Caption = c.policy.Revision.Caption
	if c.policy.Revision.ID == "" && !o.InPlace { // a seal belongs in a commit that is yet to be made
		release.Caption = git.DescribeFolder(ctx, c.policy.Revision.Dir)
	}
	release.Time, err = publish.Now()
	if err != nil {
		return err
	}
	var result *publish.Result
	switch {
	case o.InPlace:
		result, err = publish.InPlace(ctx, release)
	case o.Plans:
		result, err = publish.Plans(ctx, release, o.NodeStateDir)
	default:
		result, err = publish.Bundle(ctx, release)
	}
	if err != nil {
		return err
	}
	if nodes := result.Searched; nodes != nil {
		const warning = `a plan's searches are answered from the repo's saved nodes, and not by the fleet; ` +
			`when those change, run "simmer fleet facts" and publish again for %s, such as %s`
		c.console.Log.Warn(terminal.Safe(fmt.Sprintf(warning, terminal.Count(len(nodes), "node"), nodes[0])))
	}
	signed := "unsigned"
	if result.Signer != "" {
		signed = "signed by " + result.Signer
	}
	return c.done(result, fmt.Sprintf("%s\nPublished serial %d, %s.", strings.Join(result.Releases, "\n"), result.Serial, signed))
}
