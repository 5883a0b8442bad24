// Package loopback serves HTTP without authentication to this machine's own programs, and to no web page.
package loopback

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// IP is the address that everything listens on.
const IP = "127.0.0.1"

// Address joins IP and a port.
func Address(port int) string { return net.JoinHostPort(IP, strconv.Itoa(port)) }

// Is reports whether a host, given without a port, can only mean this machine.
func Is(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// ErrBusy is the cause when a port is in use.
var ErrBusy = errors.New("already in use")

// Listen opens a port, or a free one for 0.
func Listen(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", Address(port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("port %d is %w", port, ErrBusy)
	}
	return listener, err
}

// Serve answers on the listener until it is closed. It refuses a browser's cross-site writes, and any request
// for a foreign host, which is what a page sends after rebinding its own name to this machine.
func Serve(listener net.Listener, handler http.Handler) error {
	sameSite := http.NewCrossOriginProtection().Handler(handler)
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !Is((&url.URL{Host: r.Host}).Hostname()) {
				http.Error(w, "this server answers only as localhost or "+IP, http.StatusForbidden)
				return
			}
			sameSite.ServeHTTP(w, r)
		}),
	}
	return server.Serve(listener)
}
