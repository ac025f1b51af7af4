package jsonl

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
)

// The limits keep objects whose keys are data, such as IDs, from making endless columns.
const maxKeys, maxPaths, maxPathBytes = 100, 500, 200

// layoutOf takes the keys of some objects for a header.
func layoutOf(head *format.Head, objects [][]byte) (*columns.Layout, error) {
	h := headerOf(head, objects)
	l, err := head.SchemaLayout(slices.Concat(h.Titles[:h.Width], h.Nested))
	if l != nil || err != nil {
		return l, err
	}
	if head.Record {
		h = withWanted(head, h)
	} else if leavesOutZeros(objects, h) {
		return nil, errZerosLeftOut
	}
	return head.EventLayout(h)
}

func checkNoPositions(f *columns.Flags) error {
	for _, name := range f.Wanted() {
		if n, err := strconv.ParseUint(name, 10, 31); err == nil && n > 0 {
			return unpack.Foreign(fault.Errorf("is JSON, whose columns have no positions such as %s; give them by name, in %s too", name, f.Table.Setting()))
		}
	}
	return nil
}

// headerOf gathers the keys of the first objects. A path that the flags name is a column if any object has it.
func headerOf(head *format.Head, objects [][]byte) *columns.Header {
	const maxObjects = 20
	var titles, nested []string
	for _, path := range head.Flags.Wanted() {
		if !slices.Contains(titles, path) && slices.ContainsFunc(objects, func(object []byte) bool { return member(object, path) != nil }) {
			titles = append(titles, path)
		}
	}
	seen, paths := map[string]bool{}, map[string]bool{}
	for _, object := range objects[:min(len(objects), maxObjects)] {
		for key, value := range members(object) {
			title, name := string(key), cell.Name(string(key))
			known := columns.InSchema(title, head.Flags.Table)
			if !seen[name] && !slices.Contains(titles, title) && (known || len(titles) < maxKeys) {
				titles, seen[name] = append(titles, title), known
			}
			nested = appendPaths(nested, paths, title, value)
		}
	}
	h := head.Header(titles)
	h.Nested = slices.DeleteFunc(nested, func(path string) bool { return slices.Contains(titles, path) })
	return h
}

// appendPaths adds those inside the value at a path, unless they are seen.
func appendPaths(paths []string, seen map[string]bool, outer string, value []byte) []string {
	for key, inner := range members(value) {
		if len(paths) == maxPaths || len(outer) > maxPathBytes {
			break
		}
		path := outer + "." + string(key)
		if !seen[path] {
			paths, seen[path] = append(paths, path), true
		}
		paths = appendPaths(paths, seen, path, inner)
	}
	return paths
}

// withWanted gives a lone record every column that the flags name, since another record may have it.
func withWanted(head *format.Head, h *columns.Header) *columns.Header {
	titles := h.Titles[:h.Width:h.Width]
	for _, path := range head.Flags.Wanted() {
		sameName := func(title string) bool { return cell.Name(title) == cell.Name(path) }
		isOptional := path == head.Flags.OtherJob() && path != head.Flags.Mapped[spec.Job]
		if !isOptional && columns.FieldNamed(path) == "" && !slices.ContainsFunc(titles, sameName) {
			titles = append(titles, path)
		}
	}
	wider := head.Header(titles)
	wider.Nested = h.Nested
	return wider
}

// objectsWith returns, for each path, the first valid object in the lines of data that has it.
func objectsWith(paths []string, data []byte) (objects [][]byte) {
	for _, path := range paths {
		lastKey := []byte(path[strings.LastIndexByte(path, '.')+1:] + `"`)
		for line := range bytes.Lines(data) {
			if bytes.Contains(line, lastKey) && member(line, path) != nil && checkObject(line) == nil {
				objects = append(objects, text.Trim(line))
				break
			}
		}
	}
	return objects
}

var errZerosLeftOut = errors.New("seems to leave out fields with the value 0, as Protocol Buffers' JSON does by default, " +
	"so a SUBMIT has no type; write it again with default values included, or map the type's column")

// leavesOutZeros reports whether objects of a trace lack a type, and no value in them is 0.
func leavesOutZeros(objects [][]byte, h *columns.Header) bool {
	ofTrace := h.Name(spec.Job) == "collectionid" || (h.Name(spec.Job) == "jobid" && h.Has(spec.Type))
	inFolder := slices.Contains(h.Titles[h.Width:], h.Title(spec.Type)) && !slices.Contains(h.Titles[:h.Width], h.Title(spec.Type))
	if !ofTrace || h.Flags.MapsAny() || !h.Flags.ReadsCodes() || inFolder {
		return false
	}
	untyped := 0
	for _, object := range objects {
		for _, value := range members(object) {
			if text := string(valueText(value)); text == "0" || strings.EqualFold(text, "submit") {
				return false
			}
		}
		if !h.Has(spec.Type) || member(object, h.Title(spec.Type)) == nil {
			untyped++
		}
	}
	return untyped > 1 || untyped == len(objects)
}
