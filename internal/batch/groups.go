package batch

import (
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/store"
)

func init() {
	coders.RegisterJSON[Group]()
}

// Group is what one call of a reader takes: some files, or a share of one.
type Group struct {
	Files []store.File
	Share input.Share `json:",omitzero"`
}

// Divide deals files out to the readers. With no cluster, one reader takes them all and uses every core,
// since the direct runner has one thread. On a cluster, neighbours stay together, as they fold best, and a
// file that is much of the input is read in shares.
func Divide(files []store.File, workers, maxFiles int) (groups []Group) {
	const maxBytes, groupsPerWorker, minShareBytes = 64 << 20, 8, 4 << 20
	if len(files) == 0 || (workers == 0 && maxFiles == 0) {
		return []Group{{Files: files}}
	}
	if maxFiles == 0 {
		maxFiles = max(1, len(files)/(groupsPerWorker*workers))
	}
	var total int64
	for _, f := range files {
		total += f.Size
	}
	shareBytes := max(minShareBytes, total/int64(groupsPerWorker*max(workers, 1)))

	for len(files) > 0 {
		n, bytes := 1, files[0].Size
		if shares := int(bytes / shareBytes); workers > 1 && shares > 1 {
			for i := range shares {
				groups = append(groups, Group{files[:1], input.Share{Index: i, Count: shares}})
			}
		} else {
			for ; n < min(len(files), maxFiles) && bytes+files[n].Size <= maxBytes; n++ {
				bytes += files[n].Size
			}
			groups = append(groups, Group{Files: files[:n]})
		}
		files = files[n:]
	}
	return groups
}
