package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"simmer/internal/terminal"
	"simmer/runner/report"
	"simmer/runner/secrets"
	"simmer/tools/vault"
)

func secretCommand() command {
	return command{
		use:   "secret",
		group: groupWrite,
		short: "Store, read and rekey the repo's secrets",
		long: "A secret is the file secrets/NAME.age, which the age tool can read too. It is encrypted to the age or SSH public keys " +
			"in the nearest file called recipients, and a recipe uses it as secret(\"NAME\").",
		example: "simmer secret set db/password\nsimmer secret list",
		subs: []command{{
			use:     "set NAME",
			short:   "Store a secret",
			long:    "Reads the value from standard input, or asks for it on a terminal, so that it is in no argument list and no shell history.",
			example: "simmer secret set db/password",
			least:   1, most: 1, takes: "repo", reads: readsFolder, run: setSecret,
		}, {
			use:     "get NAME",
			short:   "Print a secret",
			long:    "Prints the value exactly as it was stored.",
			example: "simmer secret get db/password",
			least:   1, most: 1, takes: fetching + "identity secret-command", reads: readsFiles, run: getSecret,
		}, {
			use:     "edit NAME",
			short:   "Change a secret in an editor",
			long:    "Opens the value in $VISUAL or $EDITOR, and stores it if it has changed.",
			example: "simmer secret edit tls/key",
			least:   1, most: 1, takes: "repo identity", reads: readsFolder, run: editSecret,
		}, {
			use:     "list",
			short:   "List the secrets and their recipients",
			long:    "Lists each secret with those who can open it, and says where that differs from its recipients file. It needs no key.",
			example: "simmer secret list",
			takes:   fetching + "secret-data-bags", reads: readsFiles, run: listSecrets,
		}, {
			use:   "rekey",
			short: "Encrypt every secret again, for the recipients listed now",
			long: "Run it after changing a recipients file. It also encrypts what is still plain text in the secret data bags. " +
				"It writes nothing unless it can read every secret.",
			example: "simmer secret rekey",
			takes:   "repo identity secret-data-bags", reads: readsFolder, run: rekeySecrets,
		}},
	}
}

func vaultOf(c *call) vault.Vault {
	job := c.job()
	keys := job.Keys()
	if term.IsTerminal(int(os.Stdin.Fd())) {
		keys.Passphrase = func(file string) ([]byte, error) { return ask(c.stderr, "Passphrase of "+file) }
	}
	return vault.Vault{Dir: job.Repo, Keys: keys, Bags: job.SecretBags}
}

func ask(stderr io.Writer, prompt string) ([]byte, error) {
	fmt.Fprintf(stderr, "%s: ", prompt)
	defer fmt.Fprintln(stderr)
	return term.ReadPassword(int(os.Stdin.Fd()))
}

func setSecret(c *call) (err error) {
	var plain []byte
	if term.IsTerminal(int(os.Stdin.Fd())) {
		plain, err = ask(c.stderr, "Value of "+c.args[0])
	} else {
		plain, err = io.ReadAll(io.LimitReader(os.Stdin, secrets.MaxSize+1))
	}
	if err != nil {
		return err
	}
	file, err := vaultOf(c).Set(c.args[0], plain)
	if err != nil {
		return err
	}
	return showWritten(c.console, file)
}

func showWritten(console *report.Console, files ...string) error {
	if console.JSON {
		return console.Document(map[string]any{"written": append([]string{}, files...)})
	}
	for _, file := range files {
		fmt.Fprintln(console.Out, "wrote", file)
	}
	return nil
}

func getSecret(c *call) error {
	plain, err := vaultOf(c).Get(c.cmd.Context(), c.args[0])
	if err != nil {
		return err
	}
	if c.console.JSON {
		return c.console.Document(secretDocument(c.args[0], plain))
	}
	_, err = c.console.Out.Write(plain)
	return err
}

// secretDocument gives a value that JSON cannot hold in Base64, under a key of its own.
func secretDocument(name string, plain []byte) map[string]any {
	if !utf8.Valid(plain) {
		return map[string]any{"name": name, "base64": plain}
	}
	return map[string]any{"name": name, "value": string(plain)}
}

func editSecret(c *call) error {
	// Ctrl-C is the editor's, and must not keep the plain text from being removed.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	changed, err := vaultOf(c).Edit(c.args[0], cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi"))
	if err != nil {
		return err
	}
	if !changed {
		return showWritten(c.console)
	}
	file, _ := secrets.File(c.args[0]) // Edit has checked the name
	return showWritten(c.console, file)
}

func listSecrets(c *call) error {
	entries, err := vaultOf(c).List()
	if err != nil {
		return err
	}
	if c.console.JSON {
		return c.console.Document(map[string]any{"secrets": entries})
	}
	out, paint := c.console.Out, c.console.Colors.Paint
	remark := func(text string, readers []string) {
		for _, reader := range readers {
			fmt.Fprintln(out, "    "+paint(terminal.Yellow, fmt.Sprintf(text, terminal.Safe(reader))))
		}
	}
	for _, e := range entries {
		fmt.Fprintf(out, "%s  %s\n", e.Name, paint(terminal.Faint, terminal.Safe(strings.Join(e.Recipients, ", "))))
		remark("can also be opened by %s, which is not listed; rekey it, and change the value", e.Unlisted)
		remark("cannot be opened by %s; rekey it", e.Missing)
		remark("can probably be opened by %s; rekey it to be sure", e.Unsure)
	}
	return nil
}

func rekeySecrets(c *call) error {
	files, err := vaultOf(c).Rekey()
	if err != nil {
		return err
	}
	return showWritten(c.console, files...)
}
