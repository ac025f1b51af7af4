package broker

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"example.com/jobstages/internal/sdk/fault"
)

// maxConfigBytes is far above any file of properties or of certificates.
const maxConfigBytes = 4 << 20

// config is the content of a file of properties. It never leaves the process that read it, and no
// error holds any of the file's text: a password may stand where it should not.
type config struct {
	protocol, mechanism, username, password, authority string
	allowCompacted                                     string
}

// securityProperty matches the properties that it would be unsafe to pass over.
var securityProperty = regexp.MustCompile(`^(security|sasl|ssl)\b`)

// CheckConfig refuses a file of properties that [Connect] could not use.
func CheckConfig(path string) error {
	_, err := loadConfig(path)
	return err
}

// AllowCompacted is the property with which a user accepts a compacted topic.
const AllowCompacted = "jobstages.allow.compacted"

// AllowsCompacted reports whether a file of properties sets [AllowCompacted].
func AllowsCompacted(path string) (bool, error) {
	c, err := readConfig(path)
	return strings.EqualFold(c.allowCompacted, "true"), err
}

// readConfig takes an empty path for an empty file.
func readConfig(path string) (config, error) {
	if path == "" {
		return config{}, nil
	}
	text, err := readSmallFile(path)
	if err != nil {
		return config{}, fault.Errorf("cannot read {kafka_config}: %w", err)
	}
	c, err := parseConfig(string(text))
	if err != nil {
		return config{}, fmt.Errorf("%s, %w", path, err)
	}
	if c.authority != "" && !filepath.IsAbs(c.authority) {
		c.authority = filepath.Join(filepath.Dir(path), c.authority) // Workers have working folders of their own.
	}
	return c, nil
}

// loadConfig returns the client's options for TLS and SASL.
func loadConfig(path string) ([]kgo.Opt, error) {
	c, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	options, err := c.options()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return options, nil
}

// readSmallFile refuses a pipe, which could be read only once.
func readSmallFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxConfigBytes) {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, maxConfigBytes>>20)
	}
	return os.ReadFile(path)
}

func parseConfig(text string) (c config, err error) {
	fields := map[string]*string{
		"security.protocol": &c.protocol, "ssl.ca.location": &c.authority,
		"sasl.mechanism": &c.mechanism, "sasl.mechanisms": &c.mechanism, "sasl.username": &c.username, "sasl.password": &c.password,
		AllowCompacted: &c.allowCompacted,
	}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		line = strings.TrimSpace(line)
		name, value, isProperty := strings.Cut(line, "=")
		switch field := fields[strings.TrimSpace(name)]; {
		case line == "" || line[0] == '#':
		case !isProperty || strings.ContainsRune(line, 0):
			return c, fmt.Errorf("line %d: it is not NAME=VALUE in UTF-8", i+1)
		case field != nil:
			*field = strings.TrimSpace(value)
		case securityProperty.MatchString(strings.ToLower(name)):
			return c, fmt.Errorf("line %d: the only security properties are security.protocol, "+
				"sasl.mechanism, sasl.username, sasl.password and ssl.ca.location", i+1)
		}
	}
	return c, nil
}

func (c config) options() (options []kgo.Opt, err error) {
	var withTLS, withSASL bool
	switch strings.ToUpper(c.protocol) {
	case "", "PLAINTEXT":
	case "SSL":
		withTLS = true
	case "SASL_PLAINTEXT":
		withSASL = true
	case "SASL_SSL":
		withTLS, withSASL = true, true
	default:
		return nil, errors.New("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	if withTLS {
		settings, err := c.tls()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(settings))
	} else if c.authority != "" {
		return nil, errors.New("ssl.ca.location needs security.protocol SSL or SASL_SSL")
	}
	if withSASL {
		mechanism, err := c.sasl()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	} else if c.mechanism+c.username+c.password != "" {
		return nil, errors.New("the sasl properties need security.protocol SASL_SSL or SASL_PLAINTEXT")
	}
	return options, nil
}

func (c config) tls() (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.authority == "" {
		return settings, nil
	}
	certificates, err := readSmallFile(c.authority)
	if err != nil {
		return nil, fmt.Errorf("ssl.ca.location: %w", err)
	}
	settings.RootCAs = x509.NewCertPool()
	if !settings.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("ssl.ca.location: %s holds no certificate in PEM form", c.authority)
	}
	return settings, nil
}

func (c config) sasl() (sasl.Mechanism, error) {
	if c.username == "" || c.password == "" {
		return nil, errors.New("SASL needs both sasl.username and sasl.password")
	}
	switch strings.ToUpper(c.mechanism) {
	case "PLAIN":
		return plain.Auth{User: c.username, Pass: c.password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: c.username, Pass: c.password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: c.username, Pass: c.password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("sasl.mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
}
