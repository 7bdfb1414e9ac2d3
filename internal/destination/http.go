package destination

import (
	"cmp"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// The proxy and the HTTP-based drivers share these definitions.
const (
	UserAgent = "Surehook"
	// MaxHeaderBytes bounds the headers of a response.
	MaxHeaderBytes = 64 << 10
)

// GetHostPort returns the host and port of an http or https URL, using the scheme's default port if it has none.
func GetHostPort(u *url.URL) string {
	defaultPort := "80"
	if u.Scheme == "https" {
		defaultPort = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))
}

// FormatBasicAuth returns the value of an Authorization header.
func FormatBasicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// FormatStatus returns a status code with its standard text, such as "404 Not Found".
func FormatStatus(status int) string {
	return strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status))
}
