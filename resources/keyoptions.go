package resources

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// keyFlags returns the options of an authorized key that take no value.
func keyFlags() []string {
	flags := []string{"restrict", "cert-authority"}
	for name := range strings.FieldsSeq("port-forwarding agent-forwarding x11-forwarding pty user-rc touch-required verify-required") {
		flags = append(flags, name, "no-"+name)
	}
	return flags
}

// A keySetting is an option of an authorized key that takes a value.
type keySetting struct {
	example string
	valid   func(string) bool // nil for any text
	once    bool
}

func keySettings() map[string]keySetting {
	matches := func(pattern string) func(string) bool {
		return func(text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	}
	// sshd takes a port's name only if the machine's /etc/services has it, so a number is required.
	const hostPart, port = `(\[[^\]]*\]|[^:/\[\]]+)[:/]`, `(\*|[1-9][0-9]{0,4})$`
	return map[string]keySetting{
		"command":      {example: "/usr/bin/backup", once: true},
		"principals":   {example: "ann,bob", once: true},
		"from":         {example: "10.0.0.0/8,*.example.com", valid: validKeySources, once: true},
		"expiry-time":  {example: "20301231", valid: validKeyExpiry},
		"environment":  {example: "NAME=value", valid: matches(`^\w+=`)},
		"permitopen":   {example: "db.example.com:5432", valid: matches(`^` + hostPart + port)},
		"permitlisten": {example: "localhost:8080", valid: matches(`^(` + hostPart + `)?` + port)},
		"tunnel":       {example: "0", valid: matches(`^([0-9]+|any)$`)},
	}
}

// validKeySources refuses an empty pattern, and a network with bits set past its length.
func validKeySources(list string) bool {
	for pattern := range strings.SplitSeq(list, ",") {
		pattern = strings.TrimPrefix(pattern, "!")
		address, _, masked := strings.Cut(pattern, "/")
		_, notAddress := netip.ParseAddr(address)
		network, err := netip.ParsePrefix(pattern)
		if pattern == "" || masked && notAddress == nil && (err != nil || network != network.Masked()) {
			return false
		}
	}
	return true
}

func validKeyExpiry(text string) bool {
	text = strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "Z"), "UTC")
	return slices.ContainsFunc([]string{"20060102", "200601021504", "20060102150405"}, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}

// checkKeyOptions refuses options for which sshd would pass over the whole key, and say so only in its log.
func checkKeyOptions(v value.Value) error {
	var seen []string
	for _, option := range v.Strings() {
		name, err := checkKeyOption(option)
		if err != nil {
			return err
		}
		if keySettings()[name].once && slices.Contains(seen, name) {
			return &Mismatch{Problem: "has " + name + " twice, for which sshd would ignore the key", Hint: "Keep one."}
		}
		seen = append(seen, name)
	}
	if slices.Contains(seen, "principals") && !slices.Contains(seen, "cert-authority") {
		return &Mismatch{Problem: "has principals, which sshd takes only for an authority", Hint: `Add "cert-authority".`}
	}
	return checkField(v)
}

// checkKeyOption returns the option's name in lower case.
func checkKeyOption(option string) (string, error) {
	name, text, has := strings.Cut(option, "=")
	name = strings.ToLower(name)
	refuse := func(hint string) (string, error) {
		return "", &Mismatch{Problem: "cannot hold " + value.String(option).Brief() + ", for which sshd would ignore the key", Hint: hint}
	}
	inner := strings.ReplaceAll(text, `\"`, "")
	quoted := len(inner) >= 2 && inner[0] == '"' && strings.IndexByte(inner[1:], '"') == len(inner)-2
	setting, takesValue := keySettings()[name]
	switch {
	case !only(name, alphanumeric+"-") || has && !quoted:
		return refuse(`Write each like "no-pty" or 'from="10.0.0.0/8"', with the double quotes.`)
	case takesValue && (!has || setting.valid != nil && !setting.valid(text[1:len(text)-1])):
		return refuse(`Write it like '` + name + `="` + setting.example + `"'.`)
	case takesValue:
	case !slices.Contains(keyFlags(), name):
		return refuse(diag.Choices(name, append(keyFlags(), slices.Sorted(maps.Keys(keySettings()))...)))
	case has:
		return refuse("It takes no value.")
	}
	return name, nil
}

// KeySource returns the from option among a key's options, or "". sshd goes on to a key's next line
// if that does not admit the client, so a key may have one line for each.
func KeySource(options []string) string {
	for _, option := range options {
		if name, list, _ := strings.Cut(option, "="); strings.EqualFold(name, "from") {
			return "from=" + list
		}
	}
	return ""
}
