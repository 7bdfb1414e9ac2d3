package testkit

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
)

// IssueTokens returns an OAuth2 token endpoint. It issues t1, t2, ... to requests with these credentials and exactly this
// form body.
func IssueTokens(clientID, clientSecret, form string, lifetimeSeconds int) http.HandlerFunc {
	var issued atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, secret, _ := r.BasicAuth()
		if r.ParseForm() != nil || id != clientID || secret != clientSecret || r.PostForm.Encode() != form {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token":"t%d","token_type":"Bearer","expires_in":%d}`, issued.Add(1), lifetimeSeconds)
	}
}

// NewConnectProxy returns a CONNECT proxy that requires credentials ("user:password") and allows only targets. If onOpen is
// not nil, it is called with the local address of each upstream connection.
func NewConnectProxy(credentials string, onOpen func(from string), targets ...string) http.HandlerFunc {
	authorization := "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != authorization {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		target := slices.Index(targets, r.RequestURI)
		if r.Method != http.MethodConnect || target < 0 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		upstream, err := new(net.Dialer).DialContext(r.Context(), "tcp", targets[target])
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer upstream.Close()
		downstream, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		defer downstream.Close()
		if onOpen != nil {
			onOpen(upstream.LocalAddr().String())
		}
		_, _ = io.WriteString(downstream, "HTTP/1.1 200 Connection established\r\n\r\n")
		go func() { _, _ = io.Copy(downstream, upstream) }()
		_, _ = io.Copy(upstream, downstream)
	}
}
