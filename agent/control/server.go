package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"simmer/runner/history"
	"simmer/runner/stream"
)

const mostRequest = 64 << 10

// Routes returns the socket's API, which docs/operating/agent.md describes.
func Routes(agent Agent, files Files, metrics http.Handler) http.Handler {
	s := server{agent, files}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/status", func(w http.ResponseWriter, _ *http.Request) { s.status(w, nil) })
	mux.HandleFunc("GET /v1/history", s.history)
	mux.HandleFunc("POST /v1/trigger", s.trigger)
	mux.HandleFunc("POST /v1/pause", s.pause)
	mux.HandleFunc("POST /v1/resume", s.resume)
	mux.HandleFunc("POST /v1/pin", s.pin)
	mux.Handle("GET /metrics", metrics)
	return mux
}

type server struct {
	agent Agent
	files Files
}

func reply(w http.ResponseWriter, code int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(v) // the client has gone
}

// accept reads a request's body, which may be empty, or else refuses it.
func accept(w http.ResponseWriter, r *http.Request, v any) bool {
	body := http.MaxBytesReader(w, r.Body, mostRequest)
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields() // a misspelt dry_run must not start a real one
	if err := decoder.Decode(v); err != nil && !errors.Is(err, io.EOF) {
		reply(w, http.StatusBadRequest, refusal{Error: "cannot read the request: " + err.Error()})
		return false
	}
	_, _ = io.Copy(io.Discard, body) // the server notices a client's leaving only after this
	deadline, err := time.Parse(time.RFC3339Nano, r.Header.Get(deadlineHeader))
	if err == nil && time.Now().After(deadline) {
		reply(w, http.StatusRequestTimeout, refusal{Error: "the agent was too slow to answer, and has changed nothing; try again"})
		return false
	}
	return true
}

func (s server) status(w http.ResponseWriter, err error) {
	if err != nil {
		reply(w, http.StatusInternalServerError, refusal{Error: err.Error()})
		return
	}
	status, _ := s.agent.Status()
	reply(w, http.StatusOK, status)
}

func (s server) pause(w http.ResponseWriter, r *http.Request) {
	if p := new(Pause); accept(w, r, p) {
		p.Kind = ByNode
		s.status(w, s.agent.Pause(*p))
	}
}

type resumeRequest struct {
	All bool `json:"all,omitempty"`
}

func (r resumeRequest) kind() PauseKind {
	if r.All {
		return AnyKind
	}
	return ByNode
}

func (s server) resume(w http.ResponseWriter, r *http.Request) {
	var request resumeRequest
	if accept(w, r, &request) {
		s.status(w, s.agent.Resume(request.kind()))
	}
}

func (s server) pin(w http.ResponseWriter, r *http.Request) {
	var pin struct {
		Revision string `json:"revision"`
	}
	if accept(w, r, &pin) {
		s.status(w, s.agent.Pin(pin.Revision))
	}
}

func (s server) history(w http.ResponseWriter, r *http.Request) {
	q := history.Query{Path: r.FormValue("path"), Limit: 20}
	for name, n := range map[string]*int{"run": &q.ID, "limit": &q.Limit} {
		var err error
		if text := r.FormValue(name); text != "" {
			if *n, err = strconv.Atoi(text); err != nil || *n < 0 {
				reply(w, http.StatusBadRequest, refusal{Error: name + " must be a whole number"})
				return
			}
		}
	}
	if records, _, err := (history.Store{StateDir: string(s.files)}).Find(q); err != nil {
		reply(w, http.StatusInternalServerError, refusal{Error: err.Error()})
	} else {
		reply(w, http.StatusOK, records)
	}
}

func (s server) trigger(w http.ResponseWriter, r *http.Request) {
	var request Request
	if !accept(w, r, &request) {
		return
	}
	out := stream.NewOutbox()
	go func(ctx context.Context) { out.Finish(s.agent.Trigger(ctx, request, out.Event)) }(r.Context())
	w.Header().Set("Content-Type", "application/x-ndjson")
	for done := false; !done; {
		var lines []byte
		lines, done = out.Take()
		if _, err := w.Write(lines); err != nil {
			return
		}
		_ = http.NewResponseController(w).Flush() // the next write fails too
	}
}

// A refusal is the body of an answer that is an error.
type refusal struct {
	Error string `json:"error,omitempty"`
}
