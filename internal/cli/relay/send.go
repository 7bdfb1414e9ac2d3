package relay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/sdk/client"
	"github.com/surehook/surehook/sdk/client/rawjson"
)

// The API's limits on a batch.
const (
	maxBatchRows  = 1000
	maxBatchBytes = 16 << 20
)

type outcome string

const (
	sent outcome = "sent"
	// duplicate means that the eventId had already been accepted.
	duplicate outcome = "duplicate"
	setAside  outcome = "set_aside"
)

// rowResult is the final outcome of a row.
type rowResult struct {
	row     *row
	outcome outcome
	reason  string
}

// sendRows sends as many of rows as fit in one request. Rows without a result must be sent again.
func (r *relay) sendRows(ctx context.Context, rows []row) ([]rowResult, error) {
	batchRows, messages, results := buildBatch(rows)
	if len(batchRows) == 0 {
		return results, nil
	}
	response, err := r.API.SendBatch(ctx, client.BatchIn{Messages: messages})
	if err == nil && len(response.Results) != len(batchRows) {
		err = fmt.Errorf("%d messages got %d results; check the server's URL", len(batchRows), len(response.Results))
	}
	if err != nil {
		rejected, err := r.handleBatchError(batchRows, err)
		return append(results, rejected...), err
	}
	r.batchRows = min(r.batchRows+r.batchRows/4+1, maxBatchRows)

	for i, result := range response.Results {
		switch result.Status {
		case http.StatusAccepted:
			results = append(results, rowResult{row: batchRows[i], outcome: sent})
		case http.StatusConflict:
			results = append(results, rowResult{row: batchRows[i], outcome: duplicate})
		case http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
			results = append(results, rowResult{batchRows[i], setAside, strings.ReplaceAll(toAPIError(result).Error(), "\x00", "")})
		default: // a suspended tenant or a full backlog, which the row did not cause
			err = cmp.Or(err, toAPIError(result))
		}
	}
	return results, err
}

func toAPIError(result client.BatchResult) error {
	return &client.Error{StatusCode: result.Status, Detail: cli.ValueOf(result.Detail)}
}

// handleBatchError shrinks the next batch after a whole request failed with err, and sets aside a single row that
// caused the failure.
func (r *relay) handleBatchError(rows []*row, err error) ([]rowResult, error) {
	apiErr := &client.Error{} // stays empty if there was no response
	errors.As(err, &apiErr)
	status := apiErr.StatusCode
	if status != http.StatusTooManyRequests { // smaller batches would make a 429 more frequent
		r.batchRows = max(1, len(rows)/2)
	}
	// The body was rejected as too large, possibly by a proxy, or as invalid. Any other status, including 400 and 404,
	// may result from a wrong URL.
	isBodyError := status == http.StatusRequestEntityTooLarge || len(apiErr.Fields) > 0
	switch {
	case isBodyError && len(rows) == 1:
		return []rowResult{{rows[0], setAside, err.Error()}}, nil
	case isBodyError:
		return nil, nil
	case len(rows) == 1 && (status == http.StatusBadRequest || status == http.StatusForbidden):
		// A firewall may have rejected the row's content. A wrong URL or key causes the same statuses, so the row must
		// be set aside manually.
		return nil, fmt.Errorf("send the row with id %d by itself: %w", rows[0].ID, err)
	default:
		return nil, fmt.Errorf("send a batch: %w", err)
	}
}

// buildBatch converts the leading rows to the messages of one request, and rejects those that cannot be sent.
func buildBatch(rows []row) (batchRows []*row, messages []client.BatchMessage, rejected []rowResult) {
	remainingBytes := maxBatchBytes
	for i := range rows {
		message, size, err := rows[i].buildMessage()
		if err != nil {
			rejected = append(rejected, rowResult{&rows[i], setAside, err.Error()})
			continue
		}
		remainingBytes -= size
		if remainingBytes < 0 {
			break
		}
		batchRows = append(batchRows, &rows[i])
		messages = append(messages, message)
	}
	return batchRows, messages, rejected
}

// buildMessage also returns an upper bound of the message's encoded size.
func (r *row) buildMessage() (message client.BatchMessage, size int, err error) {
	// A byte of a string may be escaped as \u0001, and the overhead covers the field names.
	const escapeFactor, overhead = 6, 512
	size = overhead
	for _, text := range slices.Concat([]string{r.App, r.EventType, r.EventID, r.ContentType, r.OrderingKey}, r.Channels, r.Tags) {
		size += escapeFactor * (len(text) + 1)
	}
	message = client.BatchMessage{
		App: r.App, EventType: r.EventType, EventID: &r.EventID, Channels: r.Channels, Tags: r.Tags, OrderingKey: cli.Optional(r.OrderingKey),
	}
	if r.DeliverAt.Valid {
		message.DeliverAt = new(r.DeliverAt.Time.UTC())
	}
	// An embedded JSON payload would lose its surrounding whitespace.
	if r.ContentType != "" || len(bytes.TrimSpace(r.Payload)) < len(r.Payload) {
		message.TransformationsParams = &client.RawBody{
			RawPayload: new(string(r.Payload)), Headers: map[string]string{"content-type": cmp.Or(r.ContentType, "application/json")},
		}
		size += escapeFactor * len(r.Payload)
	} else {
		message.Payload = r.Payload
		size += len(r.Payload)
	}

	switch {
	case r.PayloadBytes > model.MaxPayloadBytes:
		err = fmt.Errorf("the payload has %d bytes, and at most %d are accepted", r.PayloadBytes, model.MaxPayloadBytes)
	case size > maxBatchBytes:
		err = errors.New("a column other than payload is far too long")
	case r.ContentType == "" && !rawjson.Valid(r.Payload):
		err = errors.New("the payload is not JSON; set content_type to send other text")
	case r.DeliverAt.Valid && (r.DeliverAt.InfinityModifier != pgtype.Finite || message.DeliverAt.Year() < 0 || message.DeliverAt.Year() > 9999):
		err = errors.New("deliver_at is out of range")
	}
	return message, size, err
}
