package host

// Private reports whether other users are kept from reading the file at path, by its own
// mode or by that of a folder on the way. One that cannot be looked at counts as private.
func (v *View) Private(path string) bool {
	found, info, err := v.Follow(path)
	if err != nil || info.Exists() && info.Mode&0o004 == 0 {
		return true
	}
	for found != "/" && found != "" {
		found, _ = Split(found)
		info, err = v.Stat(found)
		if err != nil || info.Exists() && info.Mode&0o001 == 0 {
			return true
		}
	}
	return false
}
