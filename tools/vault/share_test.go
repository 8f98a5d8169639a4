package vault

import (
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"simmer/runner/plan"
	"simmer/runner/secrets"
)

func TestShareGivesOnlyWhatIsNeeded(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	v := Vault{Dir: t.TempDir(), Bags: []string{"db"}}
	newKey := func(file string) (*secrets.Keys, string) {
		key, err := age.GenerateX25519Identity()
		must(err)
		must(v.write(file, key.String()))
		return &secrets.Keys{Identities: []string{v.Dir + "/" + file}}, key.Recipient().String()
	}
	own, ownPublic := newKey("own.key")
	host, hostPublic := newKey("host.key")
	v.Keys = own
	must(v.write("secrets/recipients", ownPublic))
	must(v.write("data_bags/db/main.json", `{"id": "main", "password": "marlin"}`))
	for _, name := range []string{"app/token", "other"} {
		_, err := v.Set(name, []byte("swordfish"))
		must(err)
	}
	_, err := v.Rekey()
	must(err)
	needed := func() []plan.Secret {
		token, _, err := secrets.Read(v.repo(), "app/token")
		must(err)
		item, err := v.repo().Data("data_bags/db/main.json")
		must(err)
		return []plan.Secret{token, {Name: secrets.BagPrefix + "db/main:password", Ciphertext: item.Map().Get("password").Str()}}
	}

	written, err := v.Share(needed(), hostPublic, "web1")
	must(err)
	want := "secrets/app/token.age.recipients secrets/app/token.age data_bags/db/main.json.recipients data_bags/db/main.json"
	if !slices.Equal(written, strings.Fields(want)) {
		t.Errorf("wrote %q", written)
	}
	if again, err := v.Share(needed(), hostPublic, "web1"); again != nil || err != nil {
		t.Errorf("a second time wrote %q: %v", again, err)
	}
	_, err = v.Rekey()
	must(err)
	for _, s := range needed() {
		_, err := host.Decrypt(s)
		must(err)
	}
	if _, err := (Vault{Dir: v.Dir, Keys: host}).Get(t.Context(), "other"); err == nil {
		t.Error("the host can open a secret that it does not need")
	}
}
