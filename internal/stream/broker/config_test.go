package broker

import (
	"strings"
	"testing"

	"example.com/jobstages/internal/testenv"
)

const secret = "hunter2"

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v, want an error with %q and without the password", err, text)
	}
}

func TestPropertiesAsPeopleSaveThem(t *testing.T) {
	got, err := parseConfig("\uFEFF# ours\r\nbootstrap.servers=b:1\r\n\r\n security.protocol = sasl_ssl\r\nsasl.mechanisms=PLAIN\r\nsasl.username=me\r\nsasl.password=a=b #c")
	if want := (config{protocol: "sasl_ssl", mechanism: "PLAIN", username: "me", password: "a=b #c"}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if options, err := got.options(); len(options) != 2 || err != nil {
		t.Errorf("%d options, %v; want TLS and SASL", len(options), err)
	}
}

func TestWrongPropertiesAreRefusedWithoutTheirText(t *testing.T) {
	const sasl = "security.protocol=SASL_SSL\nsasl.username=me\nsasl.password=hunter2\n"
	for text, want := range map[string]string{
		"\nhunter2":                     "line 2: it is not NAME=VALUE",
		"s\x00s\x00l\x00=\x00":          "UTF-8",
		"sasl.password: hunter2=":       "line 1: the only security properties",
		"sasl.jaas.config=hunter2":      "the only security properties",
		"security.protocol=hunter2":     "security.protocol must be",
		"sasl.password=hunter2":         "need security.protocol",
		"ssl.ca.location=ca.pem":        "needs security.protocol",
		"security.protocol=SASL_SSL":    "both sasl.username and sasl.password",
		sasl:                            "sasl.mechanism must be",
		sasl + "sasl.mechanism=hunter2": "sasl.mechanism must be",
		sasl + "ssl.ca.location=absent": "no such file",
		sasl + "ssl.ca.location=client": "no certificate",
	} {
		_, err := loadConfig(testenv.WriteFile(t, t.TempDir(), "client", text))
		wantError(t, err, want)
	}
	_, err := loadConfig(t.TempDir())
	wantError(t, err, "not a plain file")
}
