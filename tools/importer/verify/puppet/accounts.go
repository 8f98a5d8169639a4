package puppet

import (
	"slices"
	"strings"

	"simmer/tools/importer/verify"
)

func compareUser(k *check) {
	k.ignore("provider", "forcelocal")
	name := k.resource.name()
	s := k.need("user", name)
	if s == nil {
		return
	}
	k.expectFlag("managehome", s, "manage_home", k.flag("managehome", false))
	if k.removed(s, "remove") {
		return
	}
	// Without ensure, Puppet makes the user only if it has some property to set.
	properties := []string{
		"ensure", "uid", "gid", "groups", "comment", "home", "shell", "password", "expiry",
		"password_min_age", "password_max_age", "password_warn_days",
	}
	k.ignore("ensure")
	if slices.ContainsFunc(properties, k.has) {
		k.actions(s, "create")
	} else {
		k.actions(s, "manage")
	}
	for _, name := range []string{"uid", "gid", "comment", "home", "shell"} {
		k.same(name, s, name)
	}
	k.expectFlag("system", s, "system", k.flag("system", false))
	k.expectFlag("allowdupe", s, "non_unique", k.flag("allowdupe", false))
	k.expectSet("groups", s, "groups", k.list("groups")...)
	inclusive := k.text("membership", "minimum") == "inclusive"
	if k.has("groups") {
		k.expectFlag("membership => minimum", s, "append", !inclusive)
	}
	if k.text("expiry", "") == "absent" {
		k.expect("expiry", s, "expire_date", "")
	} else {
		k.same("expiry", s, "expire_date")
	}
	wasSensitive := k.sensitive
	k.sensitive = true
	k.same("password", s, "password")
	k.sensitive = wasSensitive

	// The attributes that these stand for are left unread, and so are reported as not compared.
	k.claimOpaque(k.steps.find("execute", "password ages of "+name))
	if k.resource.get("purge_ssh_keys").Bool() || len(k.resource.get("purge_ssh_keys").List()) > 0 {
		purges := func(s *step) bool { return s.Type == "puppet_ssh_keys" && strings.HasSuffix(s.Name, " of "+name) }
		for _, purge := range k.steps.free(purges) {
			k.claimOpaque(purge)
		}
	} else if slices.Equal(texts(k.resource.get("purge_ssh_keys")), []string{"false"}) {
		k.ignore("purge_ssh_keys")
	}
}

// claimOpaque claims a step, if there is one, whose properties are not compared.
func (k *check) claimOpaque(s *step) {
	if k.claim(s) != nil {
		s.ignore("*")
		k.cannot(verify.Property, "what %s does is not known", s.ID)
	}
}

func compareGroup(k *check) {
	k.ignore("provider", "forcelocal")
	s := k.need("group", k.resource.name())
	if s == nil || k.removed(s, "remove") {
		return
	}
	k.actions(s, "create")
	k.same("gid", s, "gid")
	k.expectFlag("system", s, "system", k.flag("system", false))
	k.expectFlag("allowdupe", s, "non_unique", k.flag("allowdupe", false))
	members := strings.FieldsFunc(strings.Join(k.list("members"), ","), func(r rune) bool { return r == ',' || r == ' ' })
	k.expectSet("members", s, "members", members...)
	exact := k.flag("auth_membership", false)
	s.ignore("append")
	if k.has("members") {
		k.expectFlag("auth_membership => false", s, "append", !exact)
	}
}

// keyType returns OpenSSH's name for a type of key.
func keyType(name string) string {
	long, ok := map[string]string{
		"dsa": "ssh-dss", "rsa": "ssh-rsa", "ed25519": "ssh-ed25519",
		"ecdsa-sk": "sk-ecdsa-sha2-nistp256@openssh.com", "ed25519-sk": "sk-ssh-ed25519@openssh.com",
	}[name]
	if ok {
		return long
	}
	return name
}

func compareAuthorizedKey(k *check) {
	k.ignore("provider", "drop_privileges")
	r := k.resource
	target := slices.DeleteFunc(k.list("target"), func(name string) bool { return name == "absent" })
	var s *step
	if !k.absent() {
		s = k.need("ssh_authorized_key", r.Title)
		if s == nil {
			return
		}
		k.actions(s, "create")
		k.same("user", s, "user")
		k.expect("key", s, "key", keyType(k.text("type", ""))+" "+k.text("key", ""))
		k.expect("name", s, "comment", r.name())
		k.expect("target", s, "path", target...)
		options := slices.DeleteFunc(k.list("options"), func(option string) bool { return option == "absent" })
		k.expect("options", s, "options", options...)
	}

	// Puppet knows a key by its comment, and removes any other that has it.
	others := k.claim(k.steps.find("puppet_ssh_keys", r.Title))
	switch {
	case others != nil:
		k.ignore("type", "options")
		k.same("user", others, "user")
		k.expect("name", others, "comment", r.name())
		k.expect("target", others, "file", append(target, "~/.ssh/authorized_keys")[0])
		if s != nil {
			k.same("key", others, "unless_key")
		}
		k.ignore("key")
	case s == nil:
		compareByTitle(k)
		k.stop()
	}
}

func compareKnownHost(k *check) {
	k.ignore("provider")
	host, typ, _ := strings.Cut(k.resource.Title, "@")
	typ = keyType(k.text("type", typ))
	for _, name := range append([]string{k.text("name", host)}, k.list("host_aliases")...) {
		entries := k.steps.free(func(s *step) bool {
			if s.Type != "ssh_known_hosts_entry" {
				return false
			}
			address := s.prop("host").Str()
			if port := s.prop("port").String(); port != "22" {
				address = "[" + address + "]:" + port
			}
			hasType := strings.HasPrefix(s.prop("key").Str(), typ+" ") || keyType(s.prop("key_type").Str()) == typ
			return address == name && hasType
		})
		if len(entries) == 0 {
			k.differ(verify.Missing, "simmer's plan has no %s key for %s", typ, name)
			continue
		}
		s := k.claim(entries[0])
		s.ignore("key_type")
		k.expect("target", s, "file_location", k.text("target", "/etc/ssh/ssh_known_hosts"))
		key := k.text("key", "")
		if k.absent() {
			k.actions(s, "delete")
			continue
		}
		k.actions(s, "create")
		k.equal("key", []string{key}, []string{strings.TrimPrefix(s.prop("key").Str(), typ+" ")})
	}
}
