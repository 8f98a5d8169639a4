package push

import (
	"context"
	"sync"

	"simmer/runner/plan"
	"simmer/tools/vault"
)

// A keyring lets the hosts share the operator's keys, so that a passphrase or another store is asked once.
type keyring struct {
	mu     sync.Mutex
	vault  vault.Vault
	opened map[string]string
}

// Open implements converge.Secrets.
func (k *keyring) Open(ctx context.Context, s plan.Secret) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	// In other tools' formats, one name may stand for different values on two nodes.
	if text, known := k.opened[s.Name]; known && s.Format == "" {
		return text, nil
	}
	text, err := k.vault.Keys.Open(ctx, s)
	if err == nil {
		k.opened[s.Name] = text
	}
	return text, err
}

func (k *keyring) share(needed []plan.Secret, key, node string) ([]string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.vault.Share(needed, key, node)
}
