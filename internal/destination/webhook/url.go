package webhook

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/surehook/surehook/internal/destination"
)

const (
	maxURLBytes = 2048
	mask        = "xxxxx"
)

// URL is an endpoint's address, split so that its credentials can be stored
// apart from the rest.
type URL struct {
	// Display is normalized, and safe to store and show: a password, or a lone
	// user name (which is then a token), reads xxxxx.
	Display string
	// Userinfo is the real, escaped text before the @, or "" if there is none.
	Userinfo string
}

// No error quotes the input, which may hold a password in any position.
var (
	errURLEmpty     = errors.New("the URL is empty")
	errURLTooLong   = fmt.Errorf("the URL is longer than %d bytes", maxURLBytes)
	errURLSpace     = errors.New("the URL contains a space or an invisible character; percent-encode it")
	errURLMalformed = errors.New("the URL is malformed; check its host and port, and percent-encode special characters in a user name or password")
	errURLScheme    = errors.New("the URL must start with https://")
	errURLAnyScheme = errors.New("the URL must start with https:// or http://")
	errURLPlainHTTP = errors.New("the URL must start with https://, as this server does not allow plain HTTP")
	errURLNoHost    = errors.New("the URL has no host")
	errURLHost      = errors.New("the URL's host is neither a valid name nor an IP address in its usual form")
	errURLPort      = errors.New("the URL's port must be between 1 and 65535")
	errURLPrivate   = errors.New("the URL points to an address that is not public, which this server does not allow")
	errURLMasked    = errors.New("the URL holds " + mask + " in place of its credentials; enter the real ones")
)

// ParseURL normalizes a URL and checks it against the policy. Its errors
// may be shown to the user. A host name is not resolved here:
// its addresses are checked each time it is dialled.
func ParseURL(policy destination.Policy, raw string) (URL, error) {
	u, err := normalizeURL(policy, raw)
	if err != nil {
		return URL{}, err
	}
	userinfo := u.User.String()
	u.User = maskUserinfo(u.User)
	display := u.String()
	if len(display) > maxURLBytes {
		return URL{}, errURLTooLong
	}
	return URL{Display: display, Userinfo: userinfo}, nil
}

// Unmask handles a URL that was read back, perhaps edited, and saved again. If
// u still holds the mask, it inherits the credentials of previous, provided
// that they would go to the same server as before. Any other u is returned as
// it is.
func (u URL) Unmask(previous URL) (URL, error) {
	if u.Userinfo != mask && !strings.HasSuffix(u.Userinfo, ":"+mask) {
		return u, nil
	}
	if trimPath(u.Display) != trimPath(previous.Display) {
		return URL{}, errURLMasked
	}
	return URL{Display: u.Display, Userinfo: previous.Userinfo}, nil
}

// trimPath returns a normalized URL up to its path, masked credentials included.
func trimPath(display string) string {
	scheme, rest, _ := strings.Cut(display, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority
}

func maskUserinfo(user *url.Userinfo) *url.Userinfo {
	if user == nil {
		return nil
	}
	if password, _ := user.Password(); password == "" {
		return url.User(mask)
	}
	return url.UserPassword(user.Username(), mask)
}

func normalizeURL(policy destination.Policy, raw string) (*url.URL, error) {
	raw = strings.TrimFunc(raw, isInvisible)
	switch {
	case raw == "":
		return nil, errURLEmpty
	case len(raw) > maxURLBytes:
		return nil, errURLTooLong
	case !utf8.ValidString(raw) || strings.ContainsFunc(raw, isInvisible):
		return nil, errURLSpace
	}
	if err := checkScheme(policy, raw); err != nil {
		return nil, err
	}
	raw, _, _ = strings.Cut(raw, "#") // a fragment is never sent
	u, err := url.Parse(raw)
	if err != nil {
		return nil, errURLMalformed
	}
	u.Host, err = normalizeAuthority(policy, u)
	if err != nil {
		return nil, err
	}
	if userinfo := u.User.String(); userinfo == "" || userinfo == ":" {
		u.User = nil
	}
	if u.Path == "" {
		u.Path = "/"
	}
	// net/url re-encodes a path that has any of these, which would turn a %2F
	// beside them into a slash.
	u.RawPath = percentEncode(u.RawPath, "\"<>\\^`{|}")
	u.RawQuery = percentEncode(u.RawQuery, "")
	return u, nil
}

func isInvisible(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }

func checkScheme(policy destination.Policy, raw string) error {
	scheme, _, found := strings.Cut(raw, "://")
	scheme = strings.ToLower(scheme)
	switch {
	case found && (scheme == "https" || scheme == "http" && policy.AllowHTTP):
		return nil
	case found && scheme == "http":
		return errURLPlainHTTP
	case policy.AllowHTTP:
		return errURLAnyScheme
	default:
		return errURLScheme
	}
}

func normalizeAuthority(policy destination.Policy, u *url.URL) (string, error) {
	host, err := normalizeHost(policy, u.Hostname())
	if err != nil || u.Port() == "" {
		return host, err
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", errURLPort
	}
	return host + ":" + strconv.FormatUint(port, 10), nil
}

var (
	// Underscores and doubled hyphens are common in real host names.
	hostProfile     = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostNamePattern = regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?$`)
	// Some resolvers read 2130706433, 127.1 and 0x7f.0.0.1 as addresses.
	numericNamePattern = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)\.?$`)
)

func normalizeHost(policy destination.Policy, host string) (string, error) {
	const maxNameBytes = 253
	if host == "" {
		return "", errURLNoHost
	}
	addr, err := netip.ParseAddr(host)
	switch {
	case err == nil && !policy.Permits(addr):
		return "", errURLPrivate
	case err == nil && addr.Is6():
		return "[" + addr.String() + "]", nil
	case err == nil:
		return addr.String(), nil
	}

	name, err := hostProfile.ToASCII(host)
	if err != nil || len(name) > maxNameBytes || !hostNamePattern.MatchString(name) || numericNamePattern.MatchString(name) {
		return "", errURLHost
	}
	// Invalid UTF-8 produces a name that fails a second conversion.
	if reencoded, err := hostProfile.ToASCII(name); err != nil || reencoded != name {
		return "", errURLHost
	}
	isLocalhost := strings.HasSuffix("."+strings.TrimSuffix(name, "."), ".localhost")
	if isLocalhost && !policy.Permits(netip.AddrFrom4([4]byte{127, 0, 0, 1})) && !policy.Permits(netip.IPv6Loopback()) {
		return "", errURLPrivate
	}
	return name, nil
}

// percentEncode escapes the bytes of s that are not ASCII or are in reserved.
func percentEncode(s, reserved string) string {
	var out strings.Builder
	for _, b := range []byte(s) {
		if b >= utf8.RuneSelf || strings.IndexByte(reserved, b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}
