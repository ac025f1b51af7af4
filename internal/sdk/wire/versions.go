package wire

import "fmt"

// Read has decode take apart a record of any version up to f's, all of which it must know. It returns an
// error unless decode took just the record's values.
func (f Format) Read(record []byte, decode func(version byte, b *Buffer)) error {
	if len(record) == 0 || record[0] == 0 {
		return f.Damaged()
	}
	if record[0] > f.Version {
		return fmt.Errorf("the stored %s has version %d, and this build reads up to version %d", f.Name, record[0], f.Version)
	}
	b := Buffer{Data: record[1:]}
	decode(record[0], &b)
	if b.Err() != nil {
		return f.Damaged()
	}
	return nil
}
