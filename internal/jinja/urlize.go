package jinja

import (
	"html"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// What urlize takes for an address. A host needs a scheme, "www." or one of the
// oldest top-level domains.
const (
	hostLabel   = `[\pL\pN_%-]`
	webAddress  = `^(?:` + namedHost + `|` + bareHost + `|` + numericHost + `)(?::\d{1,5})?(?:[/?#]\S*)?$`
	namedHost   = `(?:https?://|www\.)(?:` + hostLabel + `+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})`
	bareHost    = `(?:` + hostLabel + `{2,}\.)+(?:com|net|int|edu|gov|org|info|mil)`
	numericHost = `https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[(?:[\da-f]{0,4}:){2}(?:[\da-f]{0,4}:?){1,6}\])`
	mailAddress = `^\S+@[\pL\pN_][\pL\pN_.-]*\.[\pL\pN_]+$`
)

func linkAddresses(c *call) val {
	attributes := c.linkAttributes()
	around := c.patterns.compile(`^((?:[(<]|&lt;)*)(.*?)((?:[)>.,]|&gt;)*)$`, false, false)
	var o output
	for text := string(c.escape(c.subject).text); text != ""; {
		start := strings.TrimLeftFunc(text, isSpace)
		rest := strings.TrimLeftFunc(start, func(r rune) bool { return !isSpace(r) })
		word := start[:len(start)-len(rest)]
		c.charge(callSteps * (1 + len(word)))
		parts := around.FindStringSubmatch(word)
		middle, tail := balanced(parts[2], parts[3])
		o.write(text[:len(text)-len(start)] + parts[1] + c.link(middle, attributes) + tail)
		text = rest
	}
	return o.value()
}

func (c *call) linkAttributes() string {
	rel := []string{"noopener"}
	if c.flag(1) {
		rel = append(rel, "nofollow")
	}
	if c.flag(3) {
		rel = append(rel, strings.Fields(c.text(c.args[3]))...)
	}
	slices.Sort(rel)
	attributes := ` rel="` + html.EscapeString(strings.Join(slices.Compact(rel), " ")) + `"`
	if c.flag(2) {
		attributes += ` target="` + html.EscapeString(c.text(c.args[2])) + `"`
	}
	return attributes
}

// balanced gives an address back the closing brackets that it opened.
func balanced(address, tail string) (string, string) {
	for _, pair := range [][2]string{{"(", ")"}, {"<", ">"}, {"&lt;", "&gt;"}} {
		opened, taken := strings.Count(address, pair[0]), 0
		if opened <= strings.Count(address, pair[1]) {
			continue
		}
		for range min(opened, strings.Count(tail, pair[1])) {
			taken += strings.Index(tail[taken:], pair[1]) + len(pair[1])
		}
		address, tail = address+tail[:taken], tail[taken:]
	}
	return address, tail
}

func (c *call) link(word, attributes string) string {
	anchor := func(href, attributes, label string) string {
		return `<a href="` + href + `"` + attributes + ">" + label + "</a>"
	}
	mailbox, hasScheme := strings.CutPrefix(word, "mailto:")
	switch {
	case c.patterns.compile(webAddress, true, false).MatchString(word):
		href, label := word, word
		if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
			href = "https://" + word
		}
		if c.given(0) && c.length(starlark.String(word)) > c.count(c.args[0]) {
			label = firstRunes(word, c.count(c.args[0])) + "..."
		}
		return anchor(href, attributes, label)
	case (hasScheme || !strings.HasPrefix(word, "www.") && !strings.Contains(word, ":")) && c.patterns.compile(mailAddress, false, false).MatchString(mailbox):
		return anchor("mailto:"+mailbox, "", mailbox)
	case c.given(4):
		for _, item := range c.items(c.args[4]) {
			if scheme := c.text(item); word != scheme && strings.HasPrefix(word, scheme) {
				return anchor(word, attributes, word)
			}
		}
	}
	return word
}
