package webhook

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// maxDrainBytes beyond the body limit are read and discarded, so that the connection can be reused.
const maxDrainBytes = 48 << 10

type response struct {
	status int
	header http.Header
	body   []byte
}

// bodyLimit bounds the size of a response body, and the time to read it after the headers.
type bodyLimit struct {
	maxBytes int64
	timeout  time.Duration
}

// readBody keeps the part of the body that arrives within the limit, and reports whether it reached the end. It ignores
// read errors, because the status decides the result. interrupt must unblock a pending read.
func (l bodyLimit) readBody(source *http.Response, interrupt func()) (resp response, complete bool) {
	resp = response{status: source.StatusCode, header: source.Header}
	if source.ContentLength == 0 {
		return resp, true
	}
	timer := time.AfterFunc(l.timeout, interrupt)
	var err error
	if size := source.ContentLength; size > 0 && size <= l.maxBytes {
		resp.body = make([]byte, size)
		var n int
		n, err = io.ReadFull(source.Body, resp.body)
		resp.body = resp.body[:n]
	} else {
		resp.body, err = io.ReadAll(io.LimitReader(source.Body, l.maxBytes))
	}
	complete = err == nil
	if complete && int64(len(resp.body)) == l.maxBytes {
		_, err = io.CopyN(io.Discard, source.Body, maxDrainBytes)
		complete = errors.Is(err, io.EOF)
	}
	return resp, timer.Stop() && complete
}
