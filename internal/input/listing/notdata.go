package listing

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
)

var (
	// companionName matches what downloads and tools leave beside data. A log may have such a name too.
	companionName = regexp.MustCompile(`(?i)^(readme|licen[cs]e|(sha\d+|md5|check)sum|schema\.csv$|thumbs\.db$|desktop\.ini$)|` +
		`\.(md|pdf|crc|md5|sha\d+(sum)?|schema\.json)$|:zone\.identifier$`)
	// backupName does not match a partition's folder, such as user=a.old.
	backupName = regexp.MustCompile(`(?i)^[^=]*\.(bak|bk|bkp|backup|old|orig|save)\d*$`)
	tableName  = regexp.MustCompile(`(?i)\.(csv|tsv|psv|jsonl?|ndjson|parquet|pq|swf|log|acct|gz|zst|bz2)$`)
	// logLikeName is that of a text file whose name only starts like a companion's, such as license-server.txt.
	logLikeName = regexp.MustCompile(`^(readme|licen[cs]e|checksum)[-_].*\.(txt|out|dat)$`)
)

// isUsualCompanion reports whether a file that holds no data is not worth a warning.
func isUsualCompanion(name string) bool {
	base := strings.ToLower(path.Base(name))
	if logLikeName.MatchString(base) {
		return false
	}
	return strings.HasSuffix(base, "schema.csv") || strings.HasSuffix(base, ".schema.json") || !tableName.MatchString(base) && !backupName.MatchString(base)
}

// NotData reports whether a file that the user did not name is a README, a list of checksums or the like.
func NotData(ctx context.Context, f store.File, o input.Options) bool {
	return whyNotData(ctx, f, o) != nil && ctx.Err() == nil
}

// whyNotData reads the start of a file whose name is in doubt. It returns nil if that may be data: it
// has no more bad rows than good ones, or it is an archive that was cut short.
func whyNotData(ctx context.Context, f store.File, o input.Options) error {
	typed := strings.Split(f.Input, "/")
	inDoubt := slices.ContainsFunc(strings.Split(f.Name, "/"), func(name string) bool {
		return (companionName.MatchString(name) || backupName.MatchString(name)) && !slices.Contains(typed, name)
	})
	if !inDoubt || store.IsStream(f.Path) {
		return nil
	}
	const enoughRows = 1000
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	seen := 0
	reports, err := input.Read(ctx, []store.File{f}, allRows(o), func(b *rows.Block) {
		seen += b.Len()
		if seen >= enoughRows {
			stop()
		}
	})
	switch {
	case err != nil && seen == 0 && !errors.Is(err, input.ErrCutShort):
		return err
	case err == nil && reports[0].RejectCount() > reports[0].Rows:
		return fmt.Errorf("most lines of %s are no rows", f.Name)
	}
	return nil
}

// allRows returns the options that read a table's events as o does, but select and demand nothing.
func allRows(o input.Options) input.Options {
	return input.Options{Spec: spec.Spec{Settings: spec.Settings{Year: o.Spec.Year, Layout: o.Spec.Layout}, Mappings: o.Spec.Mappings, EventTypes: o.Spec.EventTypes}, Needs: input.Needs{Table: o.Table, NegativeTimes: true}, KeepGoing: true}
}
