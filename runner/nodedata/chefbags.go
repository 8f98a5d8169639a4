package nodedata

import (
	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/plan"
	"simmer/runner/secrets"
)

// withChefSecrets returns an item as a dict, with a secret in place of each value that Chef has encrypted.
// Chef encrypts a value whole, so only the run can tell whether it is text or has parts.
func (sc *Secrets) withChefSecrets(bag, id string, item value.Value) (starlark.Value, error) {
	dict := eval.FromValue(item).(*starlark.Dict)
	for _, e := range item.Map().Entries() {
		if !secrets.IsChefEncrypted(e.Value) {
			continue
		}
		if err := secrets.CheckChefValue(e.Key, e.Value); err != nil {
			return nil, err
		}
		name := value.SecretPart(value.StructuredSecret+bag+"/"+id, e.Key)
		s := plan.Secret{Name: name, Format: plan.ChefDataBag, Ciphertext: string(e.Value.AppendJSON(nil))}
		sc.byName[name] = namedSecret{s, e.Value.Origin}
		secret := sc.star.Machine.DeferWatched(secretText(name).At(e.Value.Origin), sc.noteTested)
		if err := dict.SetKey(eval.FromValue(e.KeyValue()), secret); err != nil {
			return nil, err
		}
	}
	return dict, nil
}

// noteTested has the run confirm that a secret is what a condition has taken it to be.
func (sc *Secrets) noteTested(name string, as eval.Assumption) {
	s := sc.find(name)
	if as == eval.IsSet {
		s.Name, s.TakenAsSet = name+" != None", true
	} else {
		s.Name, s.TakenAsTrue = "bool("+name+")", true
	}
	if _, known := sc.byName[s.Name]; !known {
		sc.byName[s.Name], sc.tested = namedSecret{Secret: s}, append(sc.tested, s)
	}
}

// find returns the plan's entry for a secret that code has named, or for a part of one.
func (sc *Secrets) find(name string) plan.Secret {
	item, keys := value.SplitSecret(name)
	if len(keys) < 2 {
		return sc.byName[name].Secret
	}
	s := sc.byName[value.SecretPart(item, keys[0])].Secret
	s.Name, s.Path = name, keys[1:]
	return s
}

// Add makes known a secret that other data has named.
func (sc *Secrets) Add(s plan.Secret) {
	sc.byName[s.Name] = namedSecret{Secret: s}
	sc.star.Machine.Defer(secretText(s.Name))
}
