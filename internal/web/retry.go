package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// These limits are listed in docs/reference/limits.md.
const (
	maxRetries = 3
	firstPause = 250 * time.Millisecond // each later one is three times as long
	maxPause   = time.Minute            // that a server may ask for
)

// A passingError is a failure that another try may not meet.
type passingError struct {
	error
	pause time.Duration // what the server asked for
}

func (e passingError) Unwrap() error { return e.error }

// Passing marks err, which stands for resp's status, if that status is one that passes.
func Passing(err error, resp *http.Response) error {
	passes := []int{
		http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}
	if !slices.Contains(passes, resp.StatusCode) {
		return err
	}
	passing := passingError{error: err}
	asked := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 32); err == nil {
		passing.pause = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(asked); err == nil {
		passing.pause = time.Until(until)
	}
	return passing
}

// IsPassing reports whether trying again soon may mend err: it is marked by Passing, or the
// connection was dropped, or a name server failed. A timeout has been waited for already.
func IsPassing(err error) bool {
	if passing, ok := errors.AsType[passingError](err); ok {
		return passing.pause <= maxPause
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.IsTemporary && !lookup.IsTimeout
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

// A Backoff paces the tries of one download. Its zero value is ready for use.
type Backoff struct{ retries int }

// Wait pauses before another try after failures, for at least as long as their servers asked.
// It returns false if the tries are used up, or ctx has ended.
func (b *Backoff) Wait(ctx context.Context, failures ...error) bool {
	if b.retries == maxRetries {
		return false
	}
	pause := firstPause
	for range b.retries {
		pause *= 3
	}
	b.retries++
	for _, err := range failures {
		if passing, ok := errors.AsType[passingError](err); ok {
			pause = max(pause, passing.pause)
		}
	}
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
