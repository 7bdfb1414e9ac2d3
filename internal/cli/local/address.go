package local

import (
	"errors"
	"net"
	"syscall"
)

// ReserveAddress returns a loopback host:port that refuses connections until a server binds it explicitly. The kernel
// does not assign it to a listener on port 0 before release is called. It is the local address of an idle connection: a
// closed listener's port would not work, because a forked child keeps the listener open until it calls exec.
func ReserveAddress() (address string, release func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	defer listener.Close()

	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, Control: setReuseAddr}
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	if err != nil {
		return "", nil, err
	}
	accepted, err := listener.Accept()
	if err != nil {
		return "", nil, errors.Join(err, conn.Close())
	}
	// The end that closes first goes to TIME_WAIT, which on Linux keeps the port from others for another minute.
	return conn.LocalAddr().String(), func() { _, _ = conn.Close(), accepted.Close() }, nil
}

// setReuseAddr lets a server listen on the socket's port.
func setReuseAddr(_, _ string, socket syscall.RawConn) (sockoptErr error) {
	err := socket.Control(func(fd uintptr) {
		sockoptErr = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	})
	return errors.Join(err, sockoptErr)
}
