package resources

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources/claim"
)

func checkHostNames(v value.Value) error {
	return spelled("._-", `A host's name has letters, digits, "-" and dots.`)(v)
}

func checkKernelName(v value.Value) error {
	for label := range strings.SplitSeq(v.Str(), ".") {
		if !only(label, alphanumeric+"-") || label != strings.Trim(label, "-") || len(v.Str()) > 64 {
			return &Mismatch{Problem: "cannot be " + v.Brief(), Hint: `It has up to 64 letters, digits, "-" and dots, and no part starts or ends with "-".`}
		}
	}
	return nil
}

func checkAddress(v value.Value) error {
	if address, err := netip.ParseAddr(v.Str()); err != nil || address.Zone() != "" {
		return &Mismatch{Problem: "must be an IPv4 or IPv6 address, not " + v.Brief()}
	}
	return nil
}

func hostnameType() *Type {
	const windows = "Only Windows has it. Remove it."
	return &Type{
		Name:    "hostname",
		Doc:     "Sets the machine's name, now and at each boot, and has `/etc/hosts` resolve it. This run's facts keep the old name, and the next run's node has the new one unless `--node` is set.",
		Actions: []Action{{"set", "Sets it."}},
		Props: Schema{
			{Name: "hostname", Kind: String, FromName: true, Check: checkKernelName, Doc: "The name that the kernel reports."},
			{Name: "fqdn", Kind: String, Check: checkHostNames, Doc: "The full name, if `hostname` is not."},
			{Name: "ipaddress", Kind: String, Check: checkAddress, Doc: "The address for `/etc/hosts`. If unset, the one that it gives the name already, or else `127.0.1.1`."},
			{Name: "aliases", Kind: List, Of: String, Check: checkHostNames, Doc: "More names for that address."},
		},
		Refused: []Refusal{{"windows_reboot", windows}, {"domain_user", windows}, {"domain_password", windows}},
		Manages: managesHostname,
		Example: `hostname("web1", fqdn = "web1.example.com")`,
	}
}

func hostsEntryType() *Type {
	return &Type{
		Name: "hosts_entry",
		Doc:  "Gives a name an address in `/etc/hosts`. A name may have one entry for IPv4 and one for IPv6.",
		Actions: []Action{
			{"create", "Gives the name its address, and takes it off any other line of that address family. Other names keep their address."},
			{"delete", "Takes the name and `aliases` off its lines: all, or those of `ip_address`. Other names stay."},
		},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "hostname", Kind: String, FromName: true, Check: checkHostNames, Doc: "The name."},
			{Name: "ip_address", Kind: String, RequiredFor: []string{"create"}, Check: checkAddress, Doc: "Its address."},
			{Name: "aliases", Kind: List, Of: String, Check: checkHostNames, Doc: "All the other names on its line, which leave any line with another address of that family. If unset, those that are there stay at their address."},
			{Name: "comment", Kind: String, Check: checkField, Doc: "A comment for the end of its line. If unset, the one that is there stays."},
			{Name: "path", Kind: Path, Default: value.String("/etc/hosts"), Doc: "The file."},
		},
		Manages: managesHostsEntry,
		Example: `hosts_entry("db1.example.com", ip_address = "10.0.0.21", aliases = ["db1"])`,
	}
}

func checkLocale(v value.Value) error {
	return spelled("._-@", `Write it like "en_GB.UTF-8".`)(v)
}

func checkLocaleCategories(v value.Value) error {
	known := strings.Fields("LC_ADDRESS LC_COLLATE LC_CTYPE LC_IDENTIFICATION LC_MEASUREMENT LC_MESSAGES LC_MONETARY LC_NAME LC_NUMERIC LC_PAPER LC_TELEPHONE LC_TIME")
	for name, locale := range v.Map().All() {
		if !slices.Contains(known, name) {
			return &Mismatch{Problem: fmt.Sprintf("has no key %q", name), Hint: diag.Choices(name, known)}
		}
		if err := checkLocale(locale); err != nil {
			return err
		}
	}
	return nil
}

func localeType() *Type {
	return &Type{
		Name:    "locale",
		Doc:     "Sets the locale that logins and services start with, and generates it if the machine lacks it.",
		Actions: []Action{{"update", "Sets the variables that are declared, and leaves the others."}},
		Props: Schema{
			{Name: "lang", Kind: String, Check: checkLocale, Doc: "`LANG`, such as `en_GB.UTF-8`."},
			{Name: "lc_env", Kind: Dict, Of: String, Check: checkLocaleCategories, Doc: "Locales for single categories, such as `LC_TIME`. `None` unsets one."},
		},
		Validate: func(d *Draft) {
			if _, given := d.Props.Lookup("lang"); !given && d.Props.Get("lc_env").IsNull() {
				d.Fail("", `Add lang = "en_GB.UTF-8", for example. The name is only a label.`, "%s sets nothing.", d.Label)
			}
		},
		Manages: managesLocale,
		Example: `locale("system", lang = "en_GB.UTF-8", lc_env = {"LC_COLLATE": "C"})`,
	}
}

func alternativesType() *Type {
	return &Type{
		Name: "alternatives",
		Doc:  "Manages one of the programs that can stand behind a common name, such as `editor`.",
		Actions: []Action{
			{"install", "Offers `path`, with `priority`."},
			{"set", "Chooses `path`, whatever the priorities, and sees that the link leads there."},
			{"remove", "Withdraws `path`."},
			{"auto", "Lets the highest priority win."},
			{"refresh", "Makes the links of the present choice again, if its main link leads elsewhere."},
		},
		Removes: []string{"remove"},
		Opposed: [][2]string{{"install", "remove"}, {"set", "remove"}, {"set", "auto"}},
		Props: Schema{
			{Name: "link_name", Kind: String, FromName: true, Check: spelled("._-+", `Write it like "editor".`), Doc: "The common name."},
			{Name: "link", Kind: Path, Check: checkField, Doc: "The link that people run. If unset, the one that the name has, or else `/usr/bin/NAME`."},
			{Name: "path", Kind: Path, RequiredFor: []string{"install", "set", "remove"}, Check: checkField, Doc: "The program."},
			{Name: "priority", Kind: Int, RequiredFor: []string{"install"}, Coerce: fromDigits, Check: between(math.MinInt32, math.MaxInt32), Doc: "Its rank."},
		},
		Manages: managesAlternative,
		Example: `alternatives("editor", path = "/usr/bin/vim.basic", action = "set")`,
	}
}

func prerequisiteType() *Type {
	return &Type{
		Name:    "prerequisite",
		Doc:     "Fails unless a program or file is there, and names the package that brings it. It changes nothing. A dry run assumes that an earlier command will bring it.",
		Actions: []Action{{"check", "Looks for it."}},
		Props: Schema{
			{Name: "needs", Kind: String, FromName: true, Check: notEmpty, Doc: "A program's name, or the absolute path of a file."},
			{Name: "package", Kind: String, Required: true, Doc: "The package to name."},
		},
		Manages: managesPrerequisite,
		Example: `prerequisite("pg_dump", package = "postgresql-client")`,
	}
}

func rebootType() *Type {
	return &Type{
		Name: "reboot",
		Doc: "Reboots a Linux machine once, after the run has ended. The request is on disk until the machine has booted: " +
			"after a crash or a failed run, the next run that succeeds carries it out. Have it notified or guarded, or every run will ask again.",
		Actions: []Action{
			{Nothing, "Waits to be notified."},
			{"request_reboot", "Asks for a reboot at the end of the run."},
			{"reboot_now", "Also leaves the remaining resources for the next run. Delayed notifications still run first."},
			{"cancel", "Withdraws the request."},
		},
		Props: Schema{
			{Name: "reason", Kind: String, Default: value.String("simmer asked for a reboot"), Check: checkField, Doc: "What those who are logged in are told."},
			{Name: "delay_mins", Kind: Int, Default: value.Int(0), Check: between(0, 7*24*60), Doc: "How many minutes after the run's end to reboot. Later runs do not put it off."},
		},
		Always:  []string{"request_reboot", "reboot_now", "cancel"},
		Manages: managesNothing,
		Example: `new_kernel = package("linux-image-amd64", action = "upgrade")
notify(new_kernel, reboot("new kernel", delay_mins = 1), action = "request_reboot")`,
	}
}

// OwnName is the sort of thing of the names that a hostname resource gives an address.
const OwnName claim.Thing = "name of the machine"

func managesHostname(r Declared) []claim.Claim {
	name := ownFile("/etc/hostname")
	name.Sets = []string{"hostname"}
	claims := []claim.Claim{name, systemEntry("/etc/hosts", "own name", "fqdn", "ipaddress", "aliases")}
	short, _, _ := strings.Cut(r.text("hostname"), ".")
	claims = append(claims, claim.Claim{Thing: OwnName, Name: short, Role: claim.Owns})
	return slices.Concat(claims, r.each(claim.Owns, OwnName, "fqdn", ""), r.each(claim.Owns, OwnName, "aliases", ""))
}

// A name may have one entry for each address family.
func managesHostsEntry(r Declared) []claim.Claim {
	families := []string{"IPv4", "IPv6"}
	switch address := r.part("ip_address"); {
	case strings.Contains(address, claim.Any):
		families = []string{claim.Any}
	case address != "" && !r.takes("create"): // a removal leaves the name's other addresses
		families = []string{address}
	case strings.Contains(address, ":"):
		families = families[1:]
	case address != "":
		families = families[:1]
	}
	var claims []claim.Claim
	for _, family := range families {
		c := r.editing("path", family+" address of "+r.part("hostname"), "ip_address", "aliases", "comment")
		c.Follows = true
		claims = append(claims, c)
	}
	return claims
}

func managesLocale(r Declared) []claim.Claim {
	const part = "locale"
	claims := []claim.Claim{systemEntry("/etc/default/locale", part, "lang"), systemEntry("/etc/locale.conf", part, "lang")}
	return slices.Concat(claims, using(claim.File, "/etc/locale.gen"), using(claim.Tree, "/usr/lib/locale"))
}

func managesAlternative(r Declared) []claim.Claim {
	choice := r.claim(claim.Owns, "alternative", "link_name", "priority")
	choice.Part = r.part("path")
	name := choice.Name
	claims := []claim.Claim{choice, r.claim(claim.Expects, claim.Link, "link"), r.claim(claim.Uses, claim.Path, "path")}
	if r.takes("set", "auto") { // a name has many programs, and one choice
		claims = append(claims, claim.Claim{Thing: "choice of alternative", Name: name, Role: claim.Owns, Sets: []string{"path"}})
	}
	return append(claims, using(claim.Path, "/usr/bin/"+name, "/etc/alternatives/"+name, "/var/lib/dpkg/alternatives/"+name)...)
}

func managesPrerequisite(r Declared) []claim.Claim {
	return []claim.Claim{r.claim(claim.Uses, claim.Path, "needs")}
}
