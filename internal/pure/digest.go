package pure

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"hash"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

func sha256Function() member {
	return member{
		usage: "sha256(text)", doc: "The SHA-256 hash of a string or of bytes, in lower-case hex.",
		example: `sha256("abc")[:16]`, gives: `"ba7816bf8f01cfea"`, run: digest(sha256.New),
	}
}

func sha1Function() member {
	return member{
		usage: "sha1(text)", doc: "The SHA-1 hash, for programs that ask for it. It is not fit for security.",
		example: `sha1("abc")[:16]`, gives: `"a9993e364706816a"`, run: digest(sha1.New),
	}
}

func md5Function() member {
	return member{
		usage: "md5(text)", doc: "The MD5 hash, for programs that ask for it. It is not fit for security.",
		example: `md5("abc")[:16]`, gives: `"900150983cd24fb0"`, run: digest(md5.New),
	}
}

func digest(newHash func() hash.Hash) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var arg starlark.Value
		if err := c.unpack("text", &arg); err != nil {
			return nil, err
		}
		text, ok := starlark.AsString(arg)
		if raw, isBytes := arg.(starlark.Bytes); isBytes {
			text = string(raw)
		} else if !ok {
			return nil, c.invalid("Encode it first, as with json.encode(...).", "got %s, want a string", arg.Type())
		}
		h := newHash()
		h.Write([]byte(text))
		return starlark.String(hex.EncodeToString(h.Sum(nil))), nil
	}
}

func base64Module() member {
	return member{
		usage: "base64", doc: "Writes and reads Base64, in its standard alphabet and with padding.",
		example: `base64.decode(base64.encode("abc"))`, gives: `"abc"`,
		members: func() []member {
			return []member{{
				usage: "base64.encode(text)", doc: "The text as Base64, on one line. Deferred text is encoded at its step.",
				example: `base64.encode("ab")`, gives: `"YWI="`, run: encodeBase64,
			}, {
				usage: "base64.decode(text)", doc: "What the Base64 stands for. It may have several lines.",
				example: `base64.decode("YWI=")`, gives: `"ab"`, run: onText("text", decodeBase64),
			}}
		},
	}
}

func encodeBase64(c *call) (starlark.Value, error) {
	var arg starlark.Value
	if err := eval.Unpack(c.name, c.args, c.kwargs, "text", &arg); err != nil {
		return nil, err
	}
	text, err := eval.ToValue(arg, diag.Pos{})
	if err != nil {
		return nil, err
	}
	if text.Kind() != value.StringKind && text.Kind() != value.DeferredKind {
		return nil, c.invalid("Encode it first, as with json.encode(...).", "got %s, want a string", arg.Type())
	}
	var out output
	out.filtered(text, "b64encode")
	return out.result(c)
}

func decodeBase64(c *call, text string) (starlark.Value, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, c.invalid("Check that the text is whole, with its padding.", "%v", err)
	}
	return starlark.String(data), nil
}
