package spec

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
)

// AlertRule fires once for a stage that has Submits SUBMITs: in all or, if Within is set, within that time.
type AlertRule struct {
	Submits int64
	Within  datatypes.Micros `json:",omitempty"`
	// Name is the rule as it was typed. It is empty for a size that is the only rule.
	Name string `json:",omitempty"`
}

// ParseAlertRules reads a list such as "200/10m,2000".
func ParseAlertRules(list string) (rules []AlertRule, err error) {
	if list == "" {
		return nil, nil
	}
	for text := range strings.SplitSeq(list, ",") {
		r := AlertRule{Name: strings.TrimSpace(text)}
		count, length, isRate := strings.Cut(r.Name, "/")
		if r.Submits, err = strconv.ParseInt(count, 10, 64); err != nil || r.Submits < 1 {
			return nil, fault.Configf("{alert_at} has %q, which is neither a number of SUBMITs from 1 up nor a rate such as 200/10m", r.Name)
		}
		within, err := ParseDuration(length)
		if r.Within = datatypes.MicrosOf(within); isRate && (err != nil || within < time.Microsecond) {
			return nil, fault.Configf("{alert_at} has %q, where a length of time such as 10m must follow the slash", r.Name)
		}
		if slices.ContainsFunc(rules, func(o AlertRule) bool { return o.Submits == r.Submits && o.Within == r.Within }) {
			return nil, fault.Configf("{alert_at} has the rule %q twice", r.Name)
		}
		rules = append(rules, r)
	}
	if len(rules) == 1 && rules[0].Within == 0 {
		rules[0].Name = ""
	}
	return rules, nil
}

// NamesRules reports whether the table of alerts has the column rule.
func (s *Spec) NamesRules() bool { return len(s.AlertRules) > 0 && s.AlertRules[0].Name != "" }
