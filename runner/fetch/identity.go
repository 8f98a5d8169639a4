package fetch

// Identity returns what tells one repo from another, whatever revision of it is asked for.
// It holds no credentials, and is empty for an address that cannot be read.
func Identity(repo string) string {
	a, err := parseAddress(repo)
	switch {
	case err != nil:
		return ""
	case a.dir != "":
		return a.place + "#dir=" + a.dir
	}
	return a.place
}
