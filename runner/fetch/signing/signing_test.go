package signing

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const message = "a message\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

// keygen runs the real ssh-keygen, with the message as its input.
func keygen(t *testing.T, args ...string) []byte {
	if _, err := exec.LookPath("ssh-keygen"); err != nil && os.Getenv("CI") == "" {
		t.Skip("ssh-keygen is not installed")
	}
	cmd := exec.Command("ssh-keygen", append([]string{"-q"}, args...)...)
	var complaints strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(message), &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("ssh-keygen %v: %v\n%s", args, err, &complaints)
	}
	return out
}

// signs checks that ssh-keygen accepts what is signed through the key file, as made by "key".
func signs(t *testing.T, file string) {
	key, err := OpenKey(t.Context(), file)
	must(t, err)
	signature, err := Sign(key, "simmer", []byte(message))
	must(t, err)
	must(t, os.WriteFile("sig", signature, 0o644))
	must(t, os.WriteFile("signers", []byte("ops "+read(t, "key.pub")), 0o644))
	keygen(t, "-Y", "verify", "-f", "signers", "-I", "ops", "-n", "simmer", "-s", "sig")
}

func TestAgreesWithSSHKeygen(t *testing.T) {
	for kind, bits := range map[string]string{"ed25519": "256", "ecdsa": "384", "rsa": "2048"} {
		t.Chdir(t.TempDir())
		keygen(t, "-t", kind, "-b", bits, "-N", "", "-f", "key")
		signs(t, "key")
		signers, err := ReadSigners("signers")
		must(t, err)
		_, err = signers.Verify("simmer", []byte(message), keygen(t, "-Y", "sign", "-f", "key", "-n", "simmer"), time.Now())
		must(t, err)
	}
}

func TestSignsThroughAnAgent(t *testing.T) {
	t.Chdir(t.TempDir())
	keygen(t, "-t", "rsa", "-b", "2048", "-N", "", "-f", "key")
	agent := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", "agent")
	out, err := agent.StdoutPipe()
	must(t, err)
	must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n') // it listens by now
	must(t, err)
	t.Setenv("SSH_AUTH_SOCK", "agent")
	if _, err := OpenKey(t.Context(), "key.pub"); err == nil || !strings.Contains(err.Error(), "ssh-add") {
		t.Fatalf("an empty agent gives %v", err)
	}
	must(t, exec.Command("ssh-add", "key").Run())
	signs(t, "key.pub")
	keygen(t, "-p", "-a", "1", "-P", "", "-N", "a passphrase", "-f", "key")
	signs(t, "key")
}

func TestVerify(t *testing.T) {
	t.Chdir(t.TempDir())
	keygen(t, "-t", "ed25519", "-N", "", "-f", "key")
	keygen(t, "-t", "ed25519", "-N", "", "-f", "ca")
	sign := func(key, namespace string) string { return string(keygen(t, "-Y", "sign", "-f", key, "-n", namespace)) }
	good, foreign := sign("key", "simmer"), sign("key", "file")
	keygen(t, "-s", "ca", "-I", "id", "-n", "ann@example.com", "key.pub")
	key, ca, certified := read(t, "key.pub"), read(t, "ca.pub"), sign("key-cert.pub", "simmer")
	for _, c := range []struct{ signers, message, signature, want string }{
		{"\ufeff# us\r\n\r\nx " + ca + "\"the ops\"\t" + strings.TrimSpace(key), message, strings.ReplaceAll(good, "\n", "\r\n"), "by the ops"},
		{`ops namespaces="git,sim*",valid-after="20200101" ` + key, message, good, "by ops"},
		{"*@example.com cert-authority " + ca, message, certified, "by ann@example.com"},
		{"*,!ann@* cert-authority " + ca, message, certified, "is not in"},
		{"* cert-authority " + key, message, good, "is not in"},
		{"ops " + ca, message, good, "is not in"},
		{"ops " + key, "another", good, "altered"},
		{"ops " + key, message, "", "not signed"},
		{"ops " + key, message, good[:100], "cut off"},
		{"ops " + key, message, foreign, `for the namespace "file"`},
		{`ops namespaces="git" ` + key, message, good, "does not allow the namespace"},
		{`ops valid-before="202001011200Z" ` + key, message, good, "at this time"},
		{`ops valid-after="29990101" ` + key, message, good, "at this time"},
		{"\n" + key, message, good, "signers:2: error: invalid signer"},
		{"ops no-such " + key, message, good, "unknown option"},
		{`ops valid-after="soon" ` + key, message, good, "YYYYMMDD"},
		{"!ops " + key, message, good, "allows for no name"},
		{"ops,!o* " + key, message, good, "allows for no name"},
		{"*@example.com,!* " + key, message, good, "allows for no name"},
		{"*,!ops " + key, message, good, "by *,!ops"},
		{"!ops " + key + "ann " + key, message, good, "by ann"},
		{`ops namespaces="!git" ` + key, message, good, "does not allow the namespace"},
		{`ops namespaces="git",namespaces="simmer" ` + key, message, good, "twice"},
		{`ops valid-before="20200101",valid-before="29990101" ` + key, message, good, "twice"},
		{`ops valid-before="00010101Z" ` + key, message, good, "after 1970"},
		{`ops valid-after="20200102",valid-before="20200101" ` + key, message, good, "not later"},
		{`ops valid-after="20200101UTC" ` + key, message, good, "by ops"},
		{`* cert-authority="no" ` + ca, message, certified, "takes none"},
		{`namespaces="git" ` + key, message, good, "where the name belongs"},
		{"# nobody", message, good, "no signers"},
	} {
		var name string
		signers, err := ParseSigners("signers", []byte(c.signers))
		if err == nil {
			name, err = signers.Verify("simmer", []byte(c.message), []byte(c.signature), time.Now())
		}
		if err == nil && "by "+name != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %q and %v, want %q", c.signers, name, err, c.want)
		}
	}
}

// FuzzVerify checks that no text panics, and that no signature fits a message that nobody signed.
func FuzzVerify(f *testing.F) {
	signers, _ := os.ReadFile("../testdata/format1/signers")
	signature, _ := os.ReadFile("../testdata/format1/published/bundle.release.sig")
	f.Add(signers, signature)
	f.Fuzz(func(t *testing.T, signers, signature []byte) {
		if s, err := ParseSigners("signers", signers); err == nil {
			if _, err := s.Verify("simmer", []byte(message), signature, time.Now()); err == nil {
				t.Fatal("it is accepted")
			}
		}
	})
}
