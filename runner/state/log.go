package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
)

// A log is a file of JSON records, one a line, that grows at its end. Adding to
// it costs one write, however much it holds. A crash can tear only the last line.
type log struct {
	store *store
	name  string
	file  *host.File // open once something has been added
	size  int64
	torn  bool         // the file may end in the middle of a line
	lines bytes.Buffer // what is being added
}

// readLog returns the records of l, oldest first. A torn last line was never
// relied on, so it is dropped in silence. Other damage is reported.
func readLog[R any](l *log) (records []R, damaged bool, err error) {
	data, err := l.store.machine.ReadFile(l.store.file(l.name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		var record R
		switch whole := bytes.HasSuffix(line, []byte("\n")); {
		case len(bytes.TrimSpace(line)) == 0:
		case json.Unmarshal(line, &record) == nil:
			records = append(records, record)
		case whole:
			l.store.damaged(fmt.Sprintf("%s:%d is damaged, and what it recorded is lost", l.store.file(l.name), number))
			fallthrough
		default:
			damaged = true
		}
	}
	return records, damaged, err
}

func encodeLines[R any](records []R) ([]byte, error) {
	var lines bytes.Buffer
	err := writeLines(&lines, records)
	return lines.Bytes(), err
}

func writeLines[R any](lines *bytes.Buffer, records []R) error {
	enc := json.NewEncoder(lines)
	enc.SetEscapeHTML(false)
	for _, record := range records {
		if err := enc.Encode(record); err != nil {
			return err
		}
	}
	return nil
}

// appendLog adds records to l. They survive the process at once, and a power cut
// after l.sync.
func appendLog[R any](l *log, records ...R) error {
	if l.store.dry {
		return nil
	}
	l.lines.Reset()
	err := writeLines(&l.lines, records)
	if err == nil && l.file == nil {
		err = l.open()
	}
	if err == nil {
		lines := l.lines.Bytes()
		if l.torn {
			lines = append([]byte("\n"), lines...)
		}
		var n int
		n, err = l.file.Write(lines)
		l.size, l.torn = l.size+int64(n), err != nil
	}
	if err != nil {
		return fmt.Errorf("cannot add to %s: %w", l.store.file(l.name), err)
	}
	return nil
}

func (l *log) open() error {
	path := l.store.file(l.name)
	info, err := l.store.machine.Stat(path)
	if err == nil && !info.Exists() {
		err = l.store.write(path, host.Content{}) // so that its name is durable
	}
	if err != nil {
		return err
	}
	if l.file, err = l.store.machine.OpenFile(path, unix.O_RDWR, private); err != nil {
		return err
	}
	l.size, l.torn = info.Size, false
	if l.size > 0 {
		last := make([]byte, 1)
		l.file.MoveTo(l.size - 1)
		_, err = l.file.Read(last)
		l.torn = last[0] != '\n'
		l.file.MoveTo(l.size)
	}
	return err
}

func (l *log) sync() error {
	if l.file == nil {
		return nil
	}
	if err := l.file.Sync(); err != nil {
		return fmt.Errorf("cannot sync %s: %w", l.store.file(l.name), err)
	}
	return nil
}

// rewriteLog replaces all of l, atomically. With no records, it removes the file.
func rewriteLog[R any](l *log, records []R) error {
	if l.store.dry {
		return nil
	}
	l.close()
	if len(records) == 0 {
		return l.store.apply(host.Remove{Path: l.store.file(l.name)})
	}
	lines, err := encodeLines(records)
	if err != nil {
		return err
	}
	return l.store.write(l.store.file(l.name), host.Content{Text: string(lines)})
}

func (l *log) close() {
	if l.file != nil {
		_ = l.file.Close() // what had to be durable has been synced
		l.file = nil
	}
}

// A Name is a path or a link's target. JSON would replace bytes that are not
// UTF-8, so such a name is stored as a quoted Go string after a NUL byte.
type Name string

// MarshalText implements encoding.TextMarshaler.
func (n Name) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(n)) {
		return []byte(n), nil
	}
	return strconv.AppendQuote([]byte{0}, string(n)), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(text []byte) (err error) {
	name, quoted := strings.CutPrefix(string(text), "\x00")
	if quoted {
		name, err = strconv.Unquote(name)
	}
	*n = Name(name)
	return err
}
