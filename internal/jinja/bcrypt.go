package jinja

import (
	"encoding/base64"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is built on it
)

// hashPassword is bcrypt with a given salt, so that every run writes the same text.
// x/crypto/bcrypt always draws its own.
func hashPassword(c *call) val {
	if kind := c.text(c.args[0]); kind != "bcrypt" && kind != "blowfish" {
		panic(badValue("password_hash has only bcrypt, not %s.", brief(kind)).
			WithHint("Keep the hash itself as a secret, and print that."))
	}
	encoding := base64.NewEncoding("./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789").
		WithPadding(base64.NoPadding)
	salt, err := encoding.DecodeString(c.text(c.args[1]))
	if err != nil || len(salt) != 16 {
		panic(badValue("A bcrypt salt has 22 letters, digits, dots or slashes."))
	}
	cost, ident := c.count(c.args[2]), c.text(c.args[3])
	if cost < 4 || cost > 16 || !slices.Contains([]string{"2a", "2b", "2y"}, ident) {
		panic(badValue("bcrypt takes 4 to 16 rounds, and the ident 2a, 2b or 2y."))
	}
	const stepsPerTurn = 1000
	c.charge(stepsPerTurn << cost)
	key := append([]byte(c.text(c.subject)), 0)
	cipher := must(blowfish.NewSaltedCipher(key, salt))
	for range 1 << cost {
		blowfish.ExpandKey(key, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	sum := []byte("OrpheanBeholderScryDoubt")
	for block := range slices.Chunk(sum, blowfish.BlockSize) {
		for range 64 {
			cipher.Encrypt(block, block)
		}
	}
	return starlark.String(fmt.Sprintf("$%s$%02d$%s%s", ident, cost, encoding.EncodeToString(salt), encoding.EncodeToString(sum[:23])))
}
