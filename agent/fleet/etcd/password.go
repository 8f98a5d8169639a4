package etcd

// ReadPassword reads a file as a Config's PasswordFile is read.
func ReadPassword(file string) (string, error) { return Config{PasswordFile: file}.password() }
