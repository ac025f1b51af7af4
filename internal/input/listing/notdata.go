package listing

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

var (
	// companionName matches what downloads and tools leave beside data. A log may have such a name too.
	companionName = regexp.MustCompile(`(?i)^(_|readme|licen[cs]e|(sha\d+|md5|check)sum|schema\.csv$|thumbs\.db$|desktop\.ini$)|` +
		`\.(md|pdf|crc|md5|sha\d+(sum)?|schema\.json)$|:zone\.identifier$`)
	// tableName matches one that could have been meant for a table, so that skipping it is worth a warning.
	tableName = regexp.MustCompile(`(?i)\.(csv|tsv|psv|jsonl|ndjson|parquet|pq|swf|log|acct|gz|zst|bz2)$`)
)

// NotData reports whether a file is a README, a list of checksums or the like: it has such a name, is in no
// format that we know, and was not named by the user.
func NotData(ctx context.Context, f store.File, o input.Options) bool {
	notData, _ := probeCompanion(ctx, f, o)
	return notData
}

// probeCompanion is [NotData] with what the file is instead. That is nil if it is empty.
func probeCompanion(ctx context.Context, f store.File, o input.Options) (notData bool, cause error) {
	if f.Named || !companionName.MatchString(path.Base(f.Name)) || store.IsStream(f.Path) {
		return false, nil
	}
	// Under the header of the flags, any text would be a table, if only one of bad rows.
	asItIs := o
	asItIs.Spec.Layout.Header = ""
	report, err := input.Probe(ctx, f, asItIs)
	_, isForeign := errors.AsType[*unpack.ForeignError](err)
	if isForeign && o.Spec.Layout.Header != "" {
		underHeader, _ := input.Probe(ctx, f, o) // Reading it will report an error.
		isForeign = underHeader.Form == "" && !hasTableName(f)
	}
	return isForeign || (err == nil && report.Form == "" && report.RejectCount() == 0), err
}

func hasTableName(f store.File) bool {
	return tableName.MatchString(f.Name) && path.Base(f.Name) != "schema.csv"
}

// dropNotData refuses an input that is left with no file. doubts says why those with a table's name went.
func dropNotData(ctx context.Context, files []store.File, o input.Options) (kept []store.File, doubts []string, err error) {
	hasData := map[string]bool{}
	for _, f := range files {
		notData, cause := probeCompanion(ctx, f, o)
		switch {
		case !notData:
			kept = append(kept, f)
			hasData[f.Input] = true
		case cause != nil && hasTableName(f):
			doubts = append(doubts, fault.Of(cause).AsFlags())
		}
	}
	for _, f := range files {
		if !hasData[f.Input] {
			return nil, nil, fmt.Errorf("%w are in %s (skipped as no data: %s)", store.ErrNoFiles, f.Input, f.Name)
		}
	}
	return kept, doubts, nil
}
