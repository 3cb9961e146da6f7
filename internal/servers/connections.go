package servers

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

const (
	// connectTimeout lets the kernel send its request three times.
	connectTimeout = 5 * time.Second
	// connectionsAtOnce is high, since a firewall that drops packets makes each one wait for the timeout.
	connectionsAtOnce = 128
)

// tryConnections opens each connection and closes it again, without sending anything.
func tryConnections(ctx context.Context, connections []installer.Connection) facts.ServerAnswers {
	if len(connections) == 0 {
		return nil
	}
	rejected := watchRejections()
	failures := parallel.Map(connectionsAtOnce, connections, func(connection installer.Connection) error {
		dialer := net.Dialer{Timeout: connectTimeout}
		opened, err := dialer.DialContext(ctx, "tcp", connection.Address())
		if err == nil {
			_ = opened.Close() // nothing was sent
		}
		return err
	})
	answers, wasRejected := make(facts.ServerAnswers, len(connections)), rejected()
	for i, err := range failures {
		answers[i] = facts.ServerAnswer{Question: connections[i].Question(), Outcome: outcomeOfDial(err, wasRejected)}
		if errno, found := errors.AsType[syscall.Errno](err); found {
			answers[i].Cause = errno.Error()
		}
	}
	return answers
}

func outcomeOfDial(err error, rejected map[string]bool) facts.Outcome {
	dial, failed := errors.AsType[*net.OpError](err)
	switch {
	case !failed:
		return facts.Accepted
	case is[*net.DNSError](err):
		return facts.UnknownName
	case dial.Timeout():
		return facts.TimedOut
	case errors.Is(err, syscall.ECONNREFUSED) && rejected[dial.Addr.String()]:
		return facts.Rejected
	case errors.Is(err, syscall.ECONNREFUSED):
		return facts.PortClosed
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EPERM), errors.Is(err, syscall.EACCES):
		return facts.NoRoute
	}
	return facts.NotTested
}

// watchRejections starts to collect ICMP's "destination unreachable", and returns the function that lists their addresses and ports.
// A firewall's REJECT and a port on which nothing listens both give "connection refused", but only the firewall answers by ICMP.
// It takes root and IPv4. Without them the list is empty.
func watchRejections() (stop func() map[string]bool) {
	socket, err := net.ListenPacket("ip4:icmp", "0.0.0.0")
	if err != nil {
		return func() map[string]bool { return nil }
	}
	done := make(chan map[string]bool)
	go func() {
		rejected, message := map[string]bool{}, make([]byte, 1500)
		for {
			size, _, err := socket.ReadFrom(message)
			if err != nil {
				done <- rejected
				return
			}
			if to, found := unreachableIn(message[:size]); found {
				rejected[to.String()] = true
			}
		}
	}()
	return func() map[string]bool {
		defer socket.Close()
		_ = socket.SetReadDeadline(time.Now().Add(50 * time.Millisecond)) // fails only on a closed socket
		return <-done
	}
}

// unreachableIn returns the destination of the TCP packet that an ICMP "destination unreachable" quotes (RFC 792).
func unreachableIn(message []byte) (to netip.AddrPort, found bool) {
	const destinationUnreachable, icmpHeader, ipHeader = 3, 8, 20
	if len(message) < icmpHeader+ipHeader || message[0] != destinationUnreachable {
		return to, false
	}
	packet := message[icmpHeader:]
	tcp := int(packet[0]&0x0f) * 4
	if packet[9] != syscall.IPPROTO_TCP || len(packet) < tcp+4 {
		return to, false
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(packet[16:20])), binary.BigEndian.Uint16(packet[tcp+2:])), true
}
