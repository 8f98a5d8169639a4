package pure

import (
	"regexp"

	"github.com/GehirnInc/crypt"
	"github.com/GehirnInc/crypt/md5_crypt"
	"github.com/GehirnInc/crypt/sha256_crypt"
	"github.com/GehirnInc/crypt/sha512_crypt"
	"go.starlark.net/starlark"
)

func cryptFunction() member {
	return member{
		usage: "crypt(password, salt)",
		doc: "A password's hash for `/etc/shadow`, as crypt(3) makes it. The salt starts with the method: `$6$` for SHA-512, " +
			"`$5$` for SHA-256, or `$1$` for MD5. The password cannot be a `secret`, so keep the hash as the secret.",
		example: `crypt("test", "$1$1")`, gives: `"$1$1$Bp8CU9Oujr9SSEw53WV6G."`, run: hashPassword,
	}
}

func hashPassword(c *call) (starlark.Value, error) {
	var password, salt string
	if err := c.unpack("password", &password, "salt", &salt); err != nil {
		return nil, err
	}
	if !regexp.MustCompile(`\A\$[156]\$[./0-9A-Za-z]+\z`).MatchString(salt) {
		return nil, c.invalid(`Give "$6$", and then letters, digits, dots or slashes.`, "%q is no salt", salt)
	}
	methods := map[byte]func() crypt.Crypter{'1': md5_crypt.New, '5': sha256_crypt.New, '6': sha512_crypt.New}
	hashed, err := methods[salt[1]]().Generate([]byte(password), []byte(salt))
	return starlark.String(hashed), err
}
