package submit

import "golang.org/x/sys/unix"

// bindToLoopback needs no privilege since Linux 5.7.
func bindToLoopback(fd int) error { return unix.BindToDevice(fd, "lo") }
