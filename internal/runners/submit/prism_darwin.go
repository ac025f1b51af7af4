package submit

import (
	"net"

	"golang.org/x/sys/unix"
)

// bindToLoopback is for Prism's sockets, which take both IPv6 and IPv4.
func bindToLoopback(fd int) error {
	loopback, err := net.InterfaceByName("lo0")
	if err != nil {
		return err
	}
	return unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_BOUND_IF, loopback.Index)
}
