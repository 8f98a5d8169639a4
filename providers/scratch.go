package providers

import (
	"io"

	"simmer/providers/host"
)

// Scratch is where a provider may work while it only inspects, as by downloading.
type Scratch interface {
	// NewFile returns an empty file with no name. It lasts for as long as the
	// turn's proposals need it, and the runner closes it.
	NewFile() (ScratchFile, error)
	// Recall returns what an earlier run gave Remember for key, if anything.
	Recall(key string) []byte
	// Remember keeps a note for later runs, such as what an archive has unpacked. It may be
	// lost, as it is in a dry run, so a provider that finds none must take the safe way. It must be true whether or not the proposals are carried out.
	Remember(key string, note []byte)
	// Progress tells people how long work is going. It is not recorded, and is shown
	// for a sensitive resource too.
	Progress(text string)
}

// A ScratchFile grows at its end, and is read anywhere.
type ScratchFile interface {
	io.Writer
	io.ReaderAt
}

// Section returns a part of f as Content. The hash, if given, is that part's.
func Section(f io.ReaderAt, offset, size int64, hash string) host.Content {
	return host.Content{Size: size, Hash: hash, Stream: func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(f, offset, size)), nil
	}}
}
