package facts

import (
	"encoding/binary"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// readSpace returns zeros for a file system that refuses to answer.
func readSpace(path string) space {
	var s unix.Statfs_t
	if unix.Statfs(path, &s) != nil {
		return space{}
	}
	bytes := func(blocks uint64) int64 { return max(0, int64(blocks*uint64(s.Frsize))) }
	return space{size: bytes(s.Blocks), used: bytes(s.Blocks - s.Bfree), available: bytes(s.Bavail)}
}

// readLinks asks the kernel over netlink, which sends no packet.
func readLinks() []link {
	var links []link
	byIndex := map[uint32]int{}
	for header, attrs := range dump(unix.RTM_GETLINK, unix.RTM_NEWLINK, unix.SizeofIfInfomsg) {
		l := link{name: unix.ByteSliceToString(attrs[unix.IFLA_IFNAME])}
		if mtu := attrs[unix.IFLA_MTU]; len(mtu) == 4 {
			l.mtu = int64(binary.NativeEndian.Uint32(mtu))
		}
		if mac := attrs[unix.IFLA_ADDRESS]; slices.ContainsFunc(mac, func(b byte) bool { return b != 0 }) {
			l.mac = strings.ReplaceAll(fmt.Sprintf("% x", mac), " ", ":")
		}
		byIndex[binary.NativeEndian.Uint32(header[4:])] = len(links)
		links = append(links, l)
	}
	for header, attrs := range dump(unix.RTM_GETADDR, unix.RTM_NEWADDR, unix.SizeofIfAddrmsg) {
		raw := attrs[unix.IFA_LOCAL] // on a point-to-point link, IFA_ADDRESS is the peer's
		if raw == nil {
			raw = attrs[unix.IFA_ADDRESS]
		}
		address, valid := netip.AddrFromSlice(raw)
		if i, ok := byIndex[binary.NativeEndian.Uint32(header[4:])]; ok && valid {
			links[i].addresses = append(links[i].addresses, netip.PrefixFrom(address, int(header[1])))
		}
	}
	return links
}

// dump yields the fixed header and the attributes of each reply to a request.
func dump(request int, reply uint16, headerSize int) iter.Seq2[[]byte, map[uint16][]byte] {
	return func(yield func([]byte, map[uint16][]byte) bool) {
		data, _ := syscall.NetlinkRIB(request, unix.AF_UNSPEC)
		messages, _ := syscall.ParseNetlinkMessage(data)
		for _, message := range messages {
			if message.Header.Type != reply || len(message.Data) < headerSize {
				continue
			}
			list, _ := syscall.ParseNetlinkRouteAttr(&message)
			attrs := make(map[uint16][]byte, len(list))
			for _, attr := range list {
				attrs[attr.Attr.Type] = attr.Value
			}
			if !yield(message.Data[:headerSize], attrs) {
				return
			}
		}
	}
}
