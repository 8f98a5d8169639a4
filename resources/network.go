package resources

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// urlCheck accepts URLs of the given schemes. Its messages never quote one, which
// may hold a password.
func urlCheck(schemes ...string) func(value.Value) error {
	return func(v value.Value) error {
		for _, text := range v.Strings() {
			u, err := url.Parse(text)
			switch {
			case err != nil:
				return &Mismatch{Problem: "must be a URL", Hint: `Write special characters, as in a password, in the form "%2F".`}
			case !slices.Contains(schemes, u.Scheme):
				return &Mismatch{Problem: "must start with " + strings.Join(schemes, ":// or ") + "://"}
			case u.Scheme == "file" && (u.Host != "" || u.Path == ""):
				return &Mismatch{Problem: "must name a file of this machine", Hint: `Write three slashes: "file:///srv/app.tar".`}
			case u.Scheme != "file" && u.Hostname() == "":
				return &Mismatch{Problem: "must name a host"}
			}
		}
		return notEmpty(v)
	}
}

func checkHeaders(v value.Value) error {
	for name, text := range v.Map().All() {
		if name == "" || strings.ContainsAny(name, " :\t\r\n\x00") {
			return &Mismatch{Problem: "has a name that no header can have", Hint: `Write {"Name": "value"}.`}
		}
		if strings.ContainsAny(text.Str(), "\r\n\x00") {
			return &Mismatch{Problem: "has a line break in " + name, Hint: "Take it out with strip()."}
		}
	}
	return nil
}

// httpProps are shared by all that speak HTTP. The named property holds the URLs.
func httpProps(urls string) Schema {
	return Schema{
		{Name: "headers", Kind: Dict, Of: String | Int, Doc: "Headers to send. They do not follow a redirect to another host."},
		{Name: "proxy", Kind: String, Doc: "The URL of a proxy, or `\"\"` for none. If unset, `https_proxy`, `http_proxy` and `no_proxy` decide."},
		{Name: "ca_file", Kind: Path, Doc: "A PEM file of the authorities to trust, in place of the system's."},
		{Name: "ssl_verify_mode", Kind: String, Default: value.String("verify_peer"), OneOf: choices("verify_peer", "verify_none"), Doc: "`\"verify_none\"` accepts any certificate, and so any impostor."},
		credentialsProp(urls, "proxy"),
	}
}

// validateHTTP checks httpProps and their URLs. The properties do not check
// themselves, since a mistake quotes its line, and credentials are hidden in that
// only if the property was accepted.
func validateHTTP(urls string, schemes ...string) func(*Draft) {
	return func(d *Draft) {
		check := func(name string, check func(value.Value) error) {
			if v := d.Props.Get(name); !v.IsNull() && !v.HasDeferred() {
				d.Set(&Prop{Name: name, Kind: Any, Check: check}, v)
			}
		}
		validateCredentials(urls, "proxy")(d)
		check(urls, urlCheck(schemes...))
		check("headers", checkHeaders)
		if d.Props.Get("proxy").Str() != "" {
			check("proxy", urlCheck("http", "https", "socks5"))
		}
	}
}

func remoteFileType() *Type {
	const windows = "It applies only to Windows shares. Put credentials in the URL or in \"headers\"."
	return &Type{
		Name:    "remote_file",
		Doc:     "Manages a file that is downloaded. With a `checksum` that the file already has, no request is made. Otherwise each run asks the server, and fetches the content only if it has changed.",
		Actions: fileActions(),
		Removes: []string{"delete"},
		Props: fileProps().With(
			Prop{Name: "source", Kind: String | List, Of: String, RequiredFor: []string{"create", "create_if_missing", "touch"}, Doc: "The URL, or a list of mirrors to try in order."},
			Prop{Name: "checksum_source", Kind: String, Doc: "The URL of a list such as `SHA256SUMS` or `NAME.sha512`, which must have a sum for the file that `source` names. It is fetched in each run, and serves as `checksum`."},
			Prop{Name: "use_etag", Kind: Bool, Default: value.Bool(true), Doc: "Sends `If-None-Match`, while the file is as it was downloaded."},
			Prop{Name: "use_last_modified", Kind: Bool, Default: value.Bool(true), Doc: "Sends `If-Modified-Since`, while the file is as it was downloaded."},
			Prop{Name: "show_progress", Kind: Bool, Default: value.Bool(false), Doc: "Logs each tenth of the download."},
		).With(httpProps("source")...),
		Refused: []Refusal{
			{"content", `The content comes from "source". Use file(...) for given content.`},
			{"ftp_active_mode", "simmer does not speak FTP. Use an HTTP mirror."},
			{"http_options", `Use "proxy", "ca_file", "timeout" and "retries".`},
			{"use_conditional_get", `Set "use_etag" and "use_last_modified".`},
			{"remote_user", windows}, {"remote_domain", windows}, {"remote_password", windows}, {"authentication", windows},
		},
		Validate: func(d *Draft) {
			validateHTTP("source", "http", "https", "file")(d)
			if !d.Props.Get("checksum_source").IsNull() && !d.Props.Get("checksum").IsNull() {
				d.Fail("checksum_source", "Keep one.", "%s has both checksum and checksum_source.", d.Label)
			}
		},
		Timeout: time.Hour,
		Always:  []string{"touch"},
		Manages: managesDownload,
		Example: `remote_file(
    "/opt/shop-1.4.tar.gz",
    source = ["https://example.com/shop-1.4.tar.gz", "https://mirror.example.org/shop-1.4.tar.gz"],
    checksum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
)`,
	}
}

func httpRequestType() *Type {
	methods := []string{"get", "head", "options", "post", "put", "patch", "delete"}
	var actions []Action
	for _, method := range methods {
		actions = append(actions, Action{method, "Sends the request as " + strings.ToUpper(method) + "."})
	}
	return &Type{
		Name:    "http_request",
		Doc:     "Sends an HTTP request. Like `execute`, it does so and counts as a change on every converge, so give it a guard or have it notified. A dry run sends nothing.",
		Actions: actions,
		Props: Schema{
			{Name: "url", Kind: String, Required: true, Doc: "Where to send it."},
			{Name: "message", Kind: String | Dict | List, Doc: "The body. A dict or list is sent as JSON."},
			statusProp(),
		}.With(httpProps("url")...),
		Validate: validateHTTP("url", "http", "https"),
		Timeout:  5 * time.Minute,
		Always:   methods,
		Manages:  managesRequest,
		Example:  `http_request("announce", url = "https://example.com/deploys", message = {"app": "shop"}, action = "post")`,
	}
}

func statusProp() Prop {
	return Prop{Name: "status", Kind: Int | List, Of: Int, Check: notEmpty, Doc: "The HTTP statuses that mean success. If unset, 200 to 299."}
}

func waitForType() *Type {
	return &Type{
		Name:    "wait_for",
		Doc:     "Holds the run until a port, URL, path or command is ready, and fails if `timeout` comes first. Waiting is not a change. A dry run looks once and goes on.",
		Actions: []Action{{"wait", "Waits until it is ready."}, {"wait_until_gone", "Waits until it is no longer ready."}},
		Props: Schema{
			{Name: "port", Kind: Int, Doc: "A TCP port that must accept a connection.", Check: func(v value.Value) error {
				if v.Int() < 1 || v.Int() > 65535 {
					return &Mismatch{Problem: "must be from 1 to 65535"}
				}
				return nil
			}},
			{Name: "host", Kind: String, Default: value.String("localhost"), Check: notEmpty, Doc: "The host that has `port`."},
			{Name: "url", Kind: String, Doc: "A URL that must answer a GET with success."},
			statusProp(),
			{Name: "path", Kind: Path, Doc: "A path that must exist."},
			{Name: "command", Kind: String | List, Of: String, Check: notEmpty, Doc: "A command that must exit with 0: a string for `/bin/sh`, or a list of arguments. It runs in dry runs too, so it must only read."},
			userProp("user", "The user to run `command` as."),
			{Name: "interval", Kind: Duration, Default: value.Float(0.5), Check: Positive, Doc: "How long to pause between looks."},
		}.With(httpProps("url")...),
		Validate: func(d *Draft) {
			given := slices.DeleteFunc([]string{"port", "url", "path", "command"}, func(name string) bool { return d.Props.Get(name).IsNull() })
			if len(given) != 1 {
				d.Fail("", "Declare a wait_for for each thing.", `%s needs exactly one of "port", "url", "path" and "command".`, d.Label)
			}
			validateHTTP("url", "http", "https")(d)
		},
		Timeout: 5 * time.Minute,
		Manages: managesWait,
		Example: `wait_for("the database", port = 5432, timeout = "1m")`,
	}
}

func managesRequest(r Declared) []claim.Claim {
	return []claim.Claim{r.claim(claim.Uses, claim.File, "ca_file")}
}

func managesDownload(r Declared) []claim.Claim {
	claims := append([]claim.Claim{fileClaim(r)}, managesRequest(r)...)
	for _, source := range r.texts("source") {
		if path, isLocal := strings.CutPrefix(source, "file://"); isLocal {
			claims = append(claims, claim.Claim{Thing: claim.File, Name: path, Role: claim.Uses, From: "source"})
		}
	}
	return claims
}

func managesWait(r Declared) []claim.Claim {
	return append(managesRequest(r), r.claim(claim.Uses, claim.Path, "path"))
}
