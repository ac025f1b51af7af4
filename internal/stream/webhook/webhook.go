// Package webhook posts JSON to an address that is a secret, and so is in none of its errors.
package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"example.com/jobstages/internal/sdk/fault"
)

const (
	timeout               = 10 * time.Second
	firstPause, lastPause = 500 * time.Millisecond, 5 * time.Minute
	longestAskedPause     = time.Hour
)

// Hook is an address to post to.
type Hook struct {
	address *url.URL
}

// Open takes a URL, or @FILE for a file that holds one.
func Open(given string) (*Hook, error) {
	if file, inFile := strings.CutPrefix(given, "@"); inFile {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, fault.Errorf("cannot read the file of {webhook}: %w", errors.Unwrap(err))
		}
		given = strings.TrimPrefix(string(content), "\ufeff")
	}
	address, err := url.Parse(strings.TrimSpace(given))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fault.Configf("{webhook} takes an http:// or https:// address, or @FILE for a file that holds one")
	}
	return &Hook{address}, nil
}

// client follows no redirect, which would turn the POST into a GET, and lose its body.
var client = http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post tries until the hook has taken the body, or ctx ends. It tells failed of each try that fails.
func (h *Hook) Post(ctx context.Context, body []byte, failed func(error)) error {
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		asked, err := h.try(ctx, body)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			failed(err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(pause, min(asked, longestAskedPause))):
		}
	}
}

// try also returns how long the server asks to be left alone.
func (h *Hook) try(ctx context.Context, body []byte) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return 0, withoutAddress(err)
	}
	_ = response.Body.Close() // It could repeat the address.
	if response.StatusCode/100 == 2 {
		return 0, nil
	}
	var asked time.Duration
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		asked = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(response.Header.Get("Retry-After")); err == nil {
		asked = time.Until(at)
	}
	return asked, fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

// withoutAddress keeps only the kind of a failure, since Go's own words name the host.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*os.SyscallError](err); ok {
		return failure.Err
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host's name cannot be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted")
	}
	if os.IsTimeout(err) {
		return fmt.Errorf("it does not answer within %v", timeout)
	}
	return errors.New("the connection broke, or its answer is not HTTP")
}
