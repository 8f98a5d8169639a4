package probe

import (
	"encoding/binary"
	"encoding/hex"

	"golang.org/x/sys/unix"
)

// rulesetGeneration returns the number that nftables raises with each change to any table, or "".
func rulesetGeneration() string {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_NETFILTER)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()

	const headers = unix.SizeofNlMsghdr + 4 // netlink's, and netfilter's own
	request := make([]byte, headers)
	binary.NativeEndian.PutUint32(request, headers)
	binary.NativeEndian.PutUint16(request[4:], unix.NFNL_SUBSYS_NFTABLES<<8|unix.NFT_MSG_GETGEN)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST)
	if unix.Sendto(fd, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil {
		return ""
	}

	// The kernel has answered by the time that the request is sent. The generation is the first attribute.
	const start = headers + unix.SizeofNlAttr
	reply := make([]byte, 256)
	n, _, err := unix.Recvfrom(fd, reply, unix.MSG_DONTWAIT)
	if err != nil || n < start+4 || binary.NativeEndian.Uint16(reply[4:]) == unix.NLMSG_ERROR {
		return ""
	}
	return hex.EncodeToString(reply[start : start+4])
}
