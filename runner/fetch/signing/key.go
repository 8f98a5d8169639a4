package signing

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// OpenKey returns the signer for a key file, which serves until ctx ends. For a public
// key, or a private one with a passphrase, that is the same key in the user's ssh-agent.
func OpenKey(ctx context.Context, file string) (ssh.Signer, error) {
	key, err := openKey(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("cannot sign with %s: %w", file, err)
	}
	return key, nil
}

func openKey(ctx context.Context, file string) (ssh.Signer, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	key, err := ssh.ParsePrivateKey(data)
	if err == nil {
		return key, nil
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		return fromAgent(ctx, locked.PublicKey)
	}
	if public, _, _, _, err := ssh.ParseAuthorizedKey(data); err == nil {
		return fromAgent(ctx, public)
	}
	return nil, errors.New("it is not an SSH key that simmer can read; load the key with ssh-add, and name its .pub file")
}

func fromAgent(ctx context.Context, want ssh.PublicKey) (ssh.Signer, error) {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" {
		return nil, errors.New("it needs an ssh-agent, and SSH_AUTH_SOCK is not set; start one, and load the key with ssh-add")
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the ssh-agent: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	keys, err := agent.NewClient(conn).Signers()
	if err != nil {
		return nil, fmt.Errorf("cannot list the ssh-agent's keys: %w", err)
	}
	for _, key := range keys {
		if same(key.PublicKey(), want) {
			return key, nil
		}
	}
	return nil, errors.New("the ssh-agent does not hold it; load it with ssh-add")
}
