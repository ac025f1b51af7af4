package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// reshaper writes one table's parts into dir in another shape.
type reshaper func(parts []string, dir string) error

var reshapers = map[string]reshaper{
	"joined": func(parts []string, dir string) error {
		return join(parts, filepath.Join(dir, "all.csv.gz"), os.ReadFile)
	},
	"plain":    func(parts []string, dir string) error { return join(parts, filepath.Join(dir, "all.csv"), readPart) },
	"tiny":     splitSmall,
	"shuffled": shuffle,
	"skewed":   skew,
	"2019":     convertTo2019,
}

// reshape writes the tables of the trace in source into the empty ones in dir.
func (s setup) reshape(kind, source, dir string) error {
	if kind == "parquet" {
		return s.writeWithSQL("to_parquet.sql", source, dir)
	}
	for i, table := range tables {
		parts, _ := filepath.Glob(filepath.Join(source, table, "*.csv.gz"))
		target := filepath.Join(dir, table)
		if kind == "2019" {
			renamed := filepath.Join(dir, []string{"instance_events", "collection_events"}[i])
			if err := os.Rename(target, renamed); err != nil {
				return err
			}
			target = renamed
		}
		if err := reshapers[kind](parts, target); err != nil {
			return err
		}
	}
	return nil
}

func join(parts []string, path string, read func(string) ([]byte, error)) (err error) {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	for _, part := range parts {
		data, err := read(part)
		if err != nil {
			return err
		}
		if _, err := f.Write(data); err != nil {
			return err
		}
	}
	return nil
}

func splitSmall(parts []string, dir string) error {
	const rowsPerFile = 1300
	return inParallel(len(parts), func(n int) error {
		text, err := readPart(parts[n])
		for i, rows := range slices.Collect(slices.Chunk(slices.Collect(bytes.Lines(text)), rowsPerFile)) {
			err = errors.Join(err, writePart(filepath.Join(dir, fmt.Sprintf("%05d.%04d.csv.gz", n, i)), bytes.Join(rows, nil)))
		}
		return err
	})
}

// shuffle holds the whole table in memory: about 4 GB for 10 copies.
func shuffle(parts []string, dir string) error {
	var rows [][]byte
	for _, part := range parts {
		text, err := readPart(part)
		if err != nil {
			return err
		}
		rows = slices.AppendSeq(rows, bytes.Lines(bytes.Clone(text)))
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return inParallel(len(parts), func(n int) error {
		return writePart(partPath(dir, n, len(parts)), bytes.Join(rows[n*len(rows)/len(parts):(n+1)*len(rows)/len(parts)], nil))
	})
}

// skew gives nine rows in ten to job 1, in both tables, so that it also finishes.
func skew(parts []string, dir string) error {
	return inParallel(len(parts), func(n int) error {
		row := 0
		text, err := rewrite(parts[n], func(out []byte, cells [][]byte) ([]byte, error) {
			row++
			if row%10 != 0 {
				cells[2] = []byte("1")
			}
			return appendRow(out, cells), nil
		})
		return cmp.Or(err, writePart(partPath(dir, n, len(parts)), text))
	})
}

// convertTo2019 writes the rows with the fields, quoting and nesting of the 2019 trace.
func convertTo2019(parts []string, dir string) error {
	codes := strings.Fields("0 3 4 5 6 7 8 9 10")
	or := func(cell []byte, otherwise string) string { return cmp.Or(string(cell), otherwise) }
	return inParallel(len(parts), func(n int) error {
		text, err := rewrite(parts[n], func(out []byte, c [][]byte) ([]byte, error) {
			if len(c) == 8 {
				return fmt.Appendf(out, `{"time":"%s","type":"%s","collection_id":"%s","scheduling_class":"%s","collection_type":"0",`+
					`"user":"%s","collection_name":"%s","collection_logical_name":"%s","start_after_collection_ids":[]}`+"\n",
					c[0], codes[c[3][0]-'0'], c[2], c[5], c[4], c[6], c[7]), nil
			}
			return fmt.Appendf(out, `{"time":"%s","type":"%s","collection_id":"%s","scheduling_class":"%s","collection_type":"0",`+
				`"priority":"%s","alloc_collection_id":"0","instance_index":"%s","machine_id":"%s",`+
				`"resource_request":{"cpus":%s,"memory":%s},"constraint":[]}`+"\n",
				c[0], codes[c[5][0]-'0'], c[2], c[7], c[8], c[3], or(c[4], "0"), or(c[9], "null"), or(c[10], "null")), nil
		})
		return cmp.Or(err, writePart(filepath.Join(dir, fmt.Sprintf("%s-%012d.json.gz", filepath.Base(dir), n)), text))
	})
}
