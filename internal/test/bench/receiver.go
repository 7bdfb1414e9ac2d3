package bench

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// One message in this many has its signature verified. It is prime, so the
// sample reaches every application.
const verifyOneIn = 17

// receiver is one endpoint with its own loopback port. It avoids http.Server, whose CPU use would compete with the target.
type receiver struct {
	url, secret string

	stream        *stream
	app, endpoint int
	verifier      *standardwebhooks.Webhook
}

// startReceiver serves until ctx ends.
func startReceiver(ctx context.Context, s *stream, app, endpoint int) (*receiver, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	verifier, err := standardwebhooks.NewWebhookRaw(key)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	scheme := "http://"
	if s.tlsConfig != nil {
		scheme, listener = "https://", tls.NewListener(listener, s.tlsConfig)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	r := &receiver{
		url: scheme + listener.Addr().String() + "/" + s.id, secret: "whsec_" + base64.StdEncoding.EncodeToString(key),
		stream: s, app: app, endpoint: endpoint, verifier: verifier,
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				s.abort(err)
				return
			}
			go r.serve(ctx, conn)
		}
	}()
	return r, nil
}

func (r *receiver) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	reader, response := bufio.NewReader(conn), []byte("HTTP/1.1 204 No Content\r\n\r\n")
	path := "/" + r.stream.id
	var body bytes.Buffer
	for {
		request, err := http.ReadRequest(reader)
		// A different path is a late request for a previous listener on this port.
		if err != nil || request.RequestURI != path {
			return
		}
		body.Reset()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return
		}
		r.recordRequest(request.Header, body.Bytes())
		if r.stream.hung {
			_, _ = io.Copy(io.Discard, reader)
			return
		}
		time.Sleep(r.stream.responseDelay)
		if _, err := conn.Write(response); err != nil {
			return
		}
	}
}

func (r *receiver) recordRequest(header http.Header, body []byte) {
	tracker := r.stream.tracker
	message, ok := parseSequence(body)
	if !ok {
		tracker.invalid.Add(1)
		return
	}
	tracker.recordReceipt(message, r.app, r.endpoint)
	if message%verifyOneIn != 0 {
		return
	}
	if r.verifier.Verify(body, header) == nil {
		tracker.verified.Add(1)
	} else {
		tracker.invalid.Add(1)
	}
}
