package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"simmer/internal/terminal"
	"simmer/runner/secrets"
	"simmer/tools/vault"
)

func (a *app) secretCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "secret",
		GroupID: groupWrite,
		Short:   "Store, read and rekey the repo's secrets",
		Long: "A secret is the file secrets/NAME.age, which the age tool can read too. It is encrypted to the age or SSH public keys " +
			"in the nearest file called recipients, and a recipe uses it as secret(\"NAME\").",
		Example: "simmer secret set db/password\nsimmer secret list",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	sub := func(use, short, long, example string, run func(cmd *cobra.Command, name string) error) {
		count := strings.Count(use, " ")
		cmd.AddCommand(&cobra.Command{
			Use: use, Short: short, Long: long, Example: example, Args: arguments(count, count),
			RunE: func(cmd *cobra.Command, args []string) error { return run(cmd, append(args, "")[0]) },
		})
	}
	sub("set NAME", "Store a secret", "Reads the value from standard input, or asks for it on a terminal, so that it is in no argument list and no shell history.",
		"simmer secret set db/password", a.setSecret)
	sub("get NAME", "Print a secret", "Prints the value exactly as it was stored.", "simmer secret get db/password", a.getSecret)
	sub("edit NAME", "Change a secret in an editor", "Opens the value in $VISUAL or $EDITOR, and stores it if it has changed.", "simmer secret edit tls/key", a.editSecret)
	sub("list", "List the secrets and their recipients", "Lists each secret with those who can open it, and says where that differs from its recipients file. It needs no key.", "simmer secret list", a.listSecrets)
	sub("rekey", "Encrypt every secret again, for the recipients listed now",
		"Run it after changing a recipients file. It also encrypts what is still plain text in the secret data bags. It writes nothing unless it can read every secret.",
		"simmer secret rekey", a.rekeySecrets)
	return cmd
}

func (a *app) vault() vault.Vault {
	keys := a.job.Keys()
	if term.IsTerminal(int(os.Stdin.Fd())) {
		keys.Passphrase = func(file string) ([]byte, error) { return a.ask("Passphrase of " + file) }
	}
	return vault.Vault{Dir: a.job.Repo, Keys: keys, Bags: a.job.SecretBags}
}

func (a *app) ask(prompt string) ([]byte, error) {
	fmt.Fprintf(a.stderr, "%s: ", prompt)
	defer fmt.Fprintln(a.stderr)
	return term.ReadPassword(int(os.Stdin.Fd()))
}

func (a *app) setSecret(_ *cobra.Command, name string) (err error) {
	var plain []byte
	if term.IsTerminal(int(os.Stdin.Fd())) {
		plain, err = a.ask("Value of " + name)
	} else {
		plain, err = io.ReadAll(io.LimitReader(os.Stdin, secrets.MaxSize+1))
	}
	if err != nil {
		return err
	}
	file, err := a.vault().Set(name, plain)
	if err != nil {
		return err
	}
	return a.wrote(file)
}

func (a *app) wrote(files ...string) error {
	if a.display.JSON {
		return a.console.Document(map[string]any{"written": append([]string{}, files...)})
	}
	for _, file := range files {
		fmt.Fprintln(a.console.Out, "wrote", file)
	}
	return nil
}

func (a *app) getSecret(cmd *cobra.Command, name string) error {
	plain, err := a.vault().Get(cmd.Context(), name)
	if err != nil {
		return err
	}
	if a.display.JSON {
		return a.console.Document(secretDocument(name, plain))
	}
	_, err = a.console.Out.Write(plain)
	return err
}

// secretDocument gives a value that JSON cannot hold in Base64, under a key of its own.
func secretDocument(name string, plain []byte) map[string]any {
	if !utf8.Valid(plain) {
		return map[string]any{"name": name, "base64": plain}
	}
	return map[string]any{"name": name, "value": string(plain)}
}

func (a *app) editSecret(_ *cobra.Command, name string) error {
	// Ctrl-C is the editor's, and must not keep the plain text from being removed.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	changed, err := a.vault().Edit(name, cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi"))
	if err != nil {
		return err
	}
	file, _ := secrets.File(name)
	if changed {
		return a.wrote(file)
	}
	return a.wrote()
}

func (a *app) listSecrets(*cobra.Command, string) error {
	entries, err := a.vault().List()
	if err != nil {
		return err
	}
	if a.display.JSON {
		return a.console.Document(map[string]any{"secrets": entries})
	}
	for _, e := range entries {
		fmt.Fprintf(a.console.Out, "%s  %s\n", e.Name, a.console.Colors.Paint(terminal.Faint, terminal.Safe(strings.Join(e.Recipients, ", "))))
		a.listReaders("can also be opened by %s, which is not listed; rekey it, and change the value", e.Unlisted)
		a.listReaders("cannot be opened by %s; rekey it", e.Missing)
		a.listReaders("can probably be opened by %s; rekey it to be sure", e.Unsure)
	}
	return nil
}

func (a *app) listReaders(format string, readers []string) {
	for _, reader := range readers {
		fmt.Fprintln(a.console.Out, "    "+a.console.Colors.Paint(terminal.Yellow, fmt.Sprintf(format, terminal.Safe(reader))))
	}
}

func (a *app) rekeySecrets(*cobra.Command, string) error {
	files, err := a.vault().Rekey()
	if err != nil {
		return err
	}
	return a.wrote(files...)
}
