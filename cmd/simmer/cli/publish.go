package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/tools/publish"
)

// publishFlags say what publish writes.
type publishFlags struct {
	publish.Options
	plans, inPlace, unsigned bool
	nodeStateDir             string
}

func (a *app) publishCommand() *cobra.Command {
	var f publishFlags
	cmd := &cobra.Command{
		Use:     "publish [DIR]",
		GroupID: groupWrite,
		Short:   "Write a signed bundle of the repo, or a plan for each node",
		Long: "Adds a release to DIR, for any static web server to serve. Nodes name DIR/bundle.release, or with --plans DIR/{node}.release, as their --repo.\n\n" +
			"A node with --signers refuses a serial below the last that it took. To roll back, publish the old content again.",
		Example: "simmer publish --key ~/.ssh/id_ed25519 /var/www/policy\nsimmer publish --key release.pub --plans /var/www/policy",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := f.complete(a, args); err != nil {
				return err
			}
			var result *publish.Result
			switch {
			case f.inPlace:
				result, err = publish.InPlace(cmd.Context(), f.Options)
			case f.plans:
				result, err = publish.Plans(cmd.Context(), f.Options, f.nodeStateDir)
			default:
				result, err = publish.Bundle(cmd.Context(), f.Options)
			}
			if err != nil {
				return err
			}
			if nodes := result.Searched; nodes != nil {
				a.console.Log.Warn(terminal.Safe(fmt.Sprintf(`a plan's searches are answered from the repo's saved nodes, and not by the fleet; `+
					`when those change, run "simmer fleet facts" and publish again for %s, such as %s`, terminal.Count(len(nodes), "node"), nodes[0])))
			}
			signed := "unsigned"
			if result.Signer != "" {
				signed = "signed by " + result.Signer
			}
			return a.done(result, fmt.Sprintf("%s\nPublished serial %d, %s.", strings.Join(result.Releases, "\n"), result.Serial, signed))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Key, "key", "", "sign with the SSH key in `FILE`; for a public key, or one with a passphrase, ssh-agent signs")
	flags.BoolVar(&f.unsigned, "unsigned", false, "sign nothing")
	flags.BoolVar(&f.plans, "plans", false, "write a plan for each facts/NODE.json, or for --node, in place of a bundle")
	flags.BoolVar(&f.inPlace, "in-place", false, "sign the repo's own folder, and take no DIR")
	flags.Int64Var(&f.Serial, "serial", 0, "the release's `NUMBER`, which must grow (default: the time in seconds)")
	flags.StringVar(&f.nodeStateDir, "node-state-dir", "/var/lib/simmer", "the nodes' state `DIR`, for plans that use cache_dir")
	settings.Mark(flags, settings.Path, "key")
	settings.Mark(flags, settings.Machine, "key")
	settings.Mark(flags, settings.FlagOnly, "unsigned", "plans", "in-place", "serial")
	return cmd
}

func (f *publishFlags) complete(a *app, args []string) error {
	switch {
	case f.inPlace && (len(args) > 0 || f.plans || f.unsigned || a.from.revision != nil):
		return errors.New("--in-place signs the folder that --repo names, and takes no DIR, --plans or --unsigned")
	case !f.inPlace && len(args) == 0:
		return errors.New("name the folder to publish into, as in: simmer publish --key KEY /var/www/policy")
	case f.Key == "" && !f.unsigned:
		return errors.New("name an SSH key with --key, or pass --unsigned")
	case f.unsigned:
		f.Key = ""
	}
	f.Job, f.Out, f.Time = a.job, strings.Join(args, ""), time.Now()
	if text := os.Getenv("SOURCE_DATE_EPOCH"); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 36)
		if err != nil {
			return fmt.Errorf("SOURCE_DATE_EPOCH is %q, not a time in seconds", text)
		}
		f.Time = time.Unix(seconds, 0)
	}
	return nil
}
