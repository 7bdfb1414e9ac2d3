package bench

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/model/clock"
)

const retryDelay = 100 * time.Millisecond

// sendMessages sends messages [first, end) and returns when all are accepted. If perSecond is positive, the load is
// open-loop: latency is measured from a message's scheduled time, even if every client is busy then.
func (s *stream) sendMessages(ctx context.Context, first, end, perSecond int) error {
	step := max(1, s.batchSize)
	queue := make(chan int, (end-first)/step+1)
	group, ctx := errgroup.WithContext(ctx)
	for range s.clients {
		group.Go(func() error {
			c := &loadClient{stream: s}
			defer c.closeConnection()
			for from := range queue {
				to := min(from+step, end)
				for message := from; message < to && perSecond == 0; message++ {
					s.tracker.recordSend(message)
				}
				if err := c.sendWithRetries(ctx, from, to); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(queue)
		start := time.Now()
		for message := first; message < end; message += step {
			if perSecond > 0 {
				due := start.Add(time.Duration(message-first) * time.Second / time.Duration(perSecond))
				if err := clock.Sleep(ctx, time.Until(due)); err != nil {
					return err
				}
				s.tracker.recordSend(message)
			}
			queue <- message
		}
		return nil
	})
	return group.Wait()
}

// loadClient is one keep-alive connection to the API. It avoids http.Client, whose CPU use would compete with the target.
type loadClient struct {
	stream        *stream
	conn          net.Conn
	stopAfterFunc func() bool
	reader        *bufio.Reader
	header, body  []byte
	responseBody  bytes.Buffer
}

// sendWithRetries sends messages [first, end) in one request, and repeats it after a 429 or 503.
func (c *loadClient) sendWithRetries(ctx context.Context, first, end int) error {
	path := c.buildRequest(first, end)
	for {
		status, err := c.roundTrip(ctx)
		if c.stream.connectionPerRequest {
			c.closeConnection()
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && !c.stream.connectionPerRequest:
			return fmt.Errorf("POST %s: %w", path, err)
		case err != nil || status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
			c.stream.retried.Add(1)
			if err := clock.Sleep(ctx, retryDelay); err != nil {
				return fmt.Errorf("POST %s last returned %d: %w", path, status, err)
			}
		case status/100 != 2:
			return fmt.Errorf("POST %s returned %d: %.500s", path, status, c.responseBody.Bytes())
		case c.stream.batchSize > 0:
			return checkBatch(c.responseBody.Bytes(), end-first)
		default:
			return nil
		}
	}
}

func (c *loadClient) buildRequest(first, end int) (path string) {
	s := c.stream
	key := s.id + "-" + strconv.Itoa(first)
	if s.ingested {
		return c.buildIngestRequest(first, key)
	}
	if s.batchSize == 0 {
		app := s.apps[first%len(s.apps)]
		path = app.sendPath
		c.body = append(s.payloads.append(s.tenant.beginMessage(c.body[:0], app, key), first), '}')
	} else {
		path = batchPath
		c.body = append(c.body[:0], `{"messages":[`...)
		for message := first; message < end; message++ {
			c.body = append(s.payloads.append(beginBatchMessage(c.body, s.apps[message%len(s.apps)]), message), "},"...)
		}
		c.body = append(c.body[:len(c.body)-1], "]}"...)
	}
	api := s.tenant.getAPIClient()
	c.header = fmt.Appendf(c.header[:0], "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nIdempotency-Key: %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n", path, api.address, api.key, key, len(c.body))
	return path
}

func (c *loadClient) roundTrip(ctx context.Context) (status int, err error) {
	if c.conn == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.stream.tenant.getAPIClient().address)
		if err != nil {
			return 0, err
		}
		c.conn, c.reader = conn, bufio.NewReader(conn)
		c.stopAfterFunc = context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	if _, err := (&net.Buffers{c.header, c.body}).WriteTo(c.conn); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	c.responseBody.Reset()
	_, err = c.responseBody.ReadFrom(response.Body)
	if response.Close {
		c.closeConnection()
	}
	return response.StatusCode, err
}

func (c *loadClient) closeConnection() {
	if c.conn != nil {
		c.stopAfterFunc()
		_ = c.conn.Close()
		c.conn = nil
	}
}

func checkBatch(response []byte, messages int) error {
	var batch batchOut
	if err := json.Unmarshal(response, &batch); err != nil {
		return fmt.Errorf("decode the batch response: %w", err)
	}
	if len(batch.Results) != messages {
		return fmt.Errorf("a batch of %d messages got %d results", messages, len(batch.Results))
	}
	for _, result := range batch.Results {
		if result.Status/100 != 2 {
			return fmt.Errorf("a message in a batch has status %d: %s", result.Status, result.Detail)
		}
	}
	return nil
}
