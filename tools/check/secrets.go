package check

import (
	"strings"

	"simmer/internal/diag"
	"simmer/runner/secrets"
)

// lintSecrets finds the encrypted files whose readers are not their listed recipients.
func (c *checker) lintSecrets() diag.List {
	audited, err := secrets.Audit(c.repo, c.job.SecretBags)
	faults := diag.From(err)
	for _, a := range audited {
		pos := diag.Pos{File: a.File}
		if len(a.Unlisted) > 0 {
			faults = append(faults, warning(pos, "secret has a former recipient", `Run "simmer secret rekey", and change the value.`,
				"It can still be opened by %s, which the recipients file does not list.", strings.Join(a.Unlisted, " and ")))
		}
		if len(a.Missing) > 0 {
			faults = append(faults, warning(pos, "secret lacks a recipient", `Run "simmer secret rekey".`,
				"It cannot be opened by %s, which the recipients file lists.", strings.Join(a.Missing, " or ")))
		}
	}
	return faults
}
