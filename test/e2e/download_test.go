package e2e

import "testing"

func TestADownloadFollowsARollback(t *testing.T) {
	for _, path := range []string{"/sized", "/python"} { // the shorter body has the earlier time
		t.Run(path[1:], func(t *testing.T) {
			k, s := newKitchen(t), serve(t, "the newer")
			k.cook(`remote_file("@OUT@/f", source = "%s")`, s.URL+path)
			k.converges()
			s.mu.Lock()
			s.body = "older"
			s.mu.Unlock()
			k.converges()
			k.holds("f", "older")
		})
	}
}

func TestADownloadRetriesWhatPasses(t *testing.T) {
	k, s := newKitchen(t), serve(t, "here")
	for _, path := range []string{"/busy", "/dropped"} {
		k.cook(`remote_file("@OUT@%s", source = "%s%[1]s")`, path, s.URL)
		k.changes()
		k.holds(path[1:], "here")
		s.saw(t, "GET "+path, "GET "+path)
	}
	k.cook(`remote_file("@OUT@/f", source = ["%[1]s/closed", "%[1]s/gone"])`, s.URL)
	k.fails("503 Service Unavailable")
	s.saw(t, "GET /closed", "GET /gone")
}

func TestADownloadThatIsEncoded(t *testing.T) {
	packed := compressed(t, "gzip", "text")
	k, s := newKitchen(t), serve(t, packed)
	for _, c := range []struct{ name, path, more, want string }{
		{"a", "/encoded?gzip", "", "text"},
		{"b", "/encoded?gzip", `checksum = "` + sum("text") + `"`, "text"},
		{"c", "/encoded?gzip", `checksum = "` + sum(packed) + `"`, packed},
		{"d.tgz", "/encoded?gzip", "", packed},
		{"e", "/encoded.gz?gzip", "", packed},
	} {
		k.cook(`remote_file("@OUT@/%s", source = "%s", %s)`, c.name, s.URL+c.path, c.more)
		k.changes()
		k.holds(c.name, c.want)
	}
	k.cook(`remote_file("@OUT@/f", source = "%s/encoded?br")`, s.URL)
	k.fails(`Content-Encoding "br"`)
}

func TestRedirectsOnOneHost(t *testing.T) {
	k, s := newKitchen(t), serve(t, "here")
	away := "/away?to=" + s.URL + "/plain"
	k.cook(`remote_file("@OUT@/f", source = "http://ann:sesame-open@%s%s")`, s.Listener.Addr(), away)
	k.changes()
	s.saw(t, "GET "+away+" sesame-open", "GET /plain sesame-open")

	k.cook(`wait_for("it", url = "%[1]s", status = 302, timeout = 5)
http_request("it", url = "%[1]s", status = [302])`, s.URL+away)
	k.changes()
	s.saw(t, "GET "+away, "GET "+away)
}
