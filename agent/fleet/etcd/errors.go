package etcd

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"simmer/internal/terminal"
)

// The errors that callers tell apart, with errors.Is.
var (
	// ErrDown means that no endpoint served a call in time. A write may still have happened.
	ErrDown = errors.New("etcd is unavailable")
	// ErrDenied means that the credentials are wrong, missing or not enough.
	ErrDenied = errors.New("etcd denies access")
	// ErrGap means that a revision is compacted, or is one that the store has not reached.
	ErrGap = errors.New("etcd does not have that revision")
	// ErrNoLease means that a lease has lapsed or was revoked.
	ErrNoLease = errors.New("the etcd lease has lapsed")
)

var (
	errClosed   = errors.New("the etcd client is closed")
	errSilent   = errors.New("no answer in time")
	errMoved    = errors.New("the connection was given up")
	errNotEtcd  = errors.New("the answer is not etcd's; check the scheme and port")
	errTooLarge = errors.New("etcd's answer is too large; ask for less at once")
)

// The gRPC status codes that matter here. All but codeInvalid put the fault in the member.
const (
	codeCanceled      = 1
	codeUnknown       = 2 // raft's own errors, such as a dropped proposal
	codeInvalid       = 3
	codeDeadline      = 4
	codeUnimplemented = 12
	codeInternal      = 13
	codeUnavailable   = 14
)

// A refusal is a gRPC status other than OK. etcd's codes are coarse and vary by release,
// so most are known by their text.
type refusal struct {
	code int
	text string
}

func (r *refusal) Error() string { return terminal.Safe(strings.TrimPrefix(r.text, "etcdserver: ")) }

// says reports whether err is a refusal with one of the phrases in it.
func says(err error, phrases ...string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(r.text, p) })
}

// unless returns err, or nil if it says phrase.
func unless(phrase string, err error) error {
	if says(err, phrase) {
		return nil
	}
	return err
}

// stale reports whether err blames credentials that a change or the clock has overtaken.
func stale(err error) bool {
	return says(err, "invalid auth token", "revision of auth store is old", "revision in header is old")
}

// verdict returns the error for the caller if err would be the same on any member, and
// nil if another attempt may do better.
func verdict(err error) error {
	r, refused := errors.AsType[*refusal](err)
	switch {
	case errors.Is(err, errTooLarge), errors.Is(err, errClosed), errors.Is(err, ErrDenied):
		return err
	case !refused, stale(err), says(err, "too many requests", "not leader", "not capable", "for learner"):
		return nil
	case says(err, "user name is empty"):
		return fmt.Errorf("%w: %w; give a client certificate, or a user and a password file", ErrDenied, err)
	case says(err, "authentication failed", "user name not found"):
		return fmt.Errorf("%w: %w; check the user and password, or the certificate's common name", ErrDenied, err)
	case says(err, "permission denied"):
		return fmt.Errorf("%w: %w; check that the etcd user exists and has the right roles", ErrDenied, err)
	case says(err, "required revision"):
		return fmt.Errorf("%w: %w", ErrGap, err)
	case says(err, "lease not found"):
		return ErrNoLease
	case says(err, "database space exceeded"):
		return fmt.Errorf("etcd refuses writes: %w; run etcdctl compact, defrag and alarm disarm, and then set --auto-compaction-retention or raise --quota-backend-bytes", err)
	}
	switch r.code {
	case codeCanceled, codeUnknown, codeDeadline, codeUnimplemented, codeInternal, codeUnavailable:
		return nil
	}
	return fmt.Errorf("etcd refuses the request: %w", err)
}

// A fault is why an endpoint did not serve a call, in plain words.
type fault struct {
	reason  string
	lasting bool // waiting out an election would not cure it
}

func diagnose(err error) fault {
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault{terminal.Safe(e.Err.Error()) + "; give the CA that signed etcd's certificate, and a host name that is in it", true}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fault{"it does not speak TLS; check the scheme and port", true}
	}
	op, network := errors.AsType[*net.OpError](err)
	switch {
	case network && op.Op == "remote error":
		return fault{op.Err.Error() + "; give a current client certificate, signed by a CA that etcd trusts", true}
	case network && op.Timeout():
		return fault{reason: errSilent.Error()}
	case network && op.Op == "dial":
		if call, ok := errors.AsType[*os.SyscallError](err); ok {
			return fault{call.Err.Error(), true}
		}
		return fault{op.Err.Error(), true}
	// net/http has words of its own, and no exported error, for a connection that closes while it is being set up.
	case network, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), strings.Contains(err.Error(), "http2: client conn "):
		return fault{reason: "it closed the connection; if etcd is running, check the scheme and the client certificate"}
	}
	return fault{terminal.Safe(err.Error()), errors.Is(err, errNotEtcd)}
}

// down makes an ErrDown of the last fault of each endpoint, giving each reason once.
func down(endpoints []endpoint, faults []fault) error {
	var parts []string
	for i, f := range faults {
		if f.reason == "" || slices.Index(faults, f) < i {
			continue
		}
		var names []string
		for j, e := range endpoints {
			if faults[j] == f {
				names = append(names, e.String())
			}
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", strings.Join(names, ", "), f.reason))
	}
	return fmt.Errorf("%w at %s", ErrDown, strings.Join(parts, " and "))
}
