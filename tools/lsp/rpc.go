package lsp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"
)

// The few messages that the server needs are declared here, since a library of the
// whole protocol would slow the start of every run.

type message struct {
	ID     json.RawMessage `json:"id"` // absent from a notification
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

// params holds the fields of all the messages that the server reads.
type params struct {
	TextDocument struct {
		URI  string `json:"uri"`
		Text string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Text string `json:"text"`
	} `json:"contentChanges"`
	Position position `json:"position"`
}

// A position counts from zero, and its characters are UTF-16 code units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type object = map[string]any

// JSON-RPC's error codes.
const (
	parseError     = -32700
	methodNotFound = -32601
	invalidParams  = -32602
)

// maxMessage is twice the largest file, which a message holds in quotes.
const maxMessage = 64 << 20

// read returns the body of the next message.
func read(in *bufio.Reader) ([]byte, error) {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	length, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || length < 0 || length > maxMessage {
		return nil, fmt.Errorf("a message has the Content-Length %q", header.Get("Content-Length"))
	}
	body, err := io.ReadAll(io.LimitReader(in, int64(length)))
	if err == nil && len(body) < length {
		err = io.ErrUnexpectedEOF
	}
	return body, err
}

type writer struct {
	mu  sync.Mutex
	out io.Writer
}

// send leaves a failure to the reading side, which ends when the editor has gone.
func (w *writer) send(m object) {
	m["jsonrpc"] = "2.0"
	body, _ := json.Marshal(m) // it is made of plain data
	w.mu.Lock()
	defer w.mu.Unlock()
	fmt.Fprintf(w.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (w *writer) refuse(id json.RawMessage, code int, text string) {
	w.send(object{"id": id, "error": object{"code": code, "message": text}})
}
