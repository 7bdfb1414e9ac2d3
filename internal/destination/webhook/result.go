package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/retry"
)

// maxQuotedRunes bounds the text from a receiver that a cause includes.
const maxQuotedRunes = 300

func newResult(resp response, duration time.Duration, now func() time.Time) destination.Result {
	result := destination.Result{Class: classifyStatus(resp.status), Duration: duration, StatusCode: resp.status, Response: resp.body}
	if result.Class == model.ResultSuccess {
		return result
	}
	if location := resp.header.Get("Location"); location != "" && resp.status/100 == 3 {
		result.Failure = model.FailureRedirect
		result.Cause = fmt.Sprintf("The endpoint answered %s, pointing to %s. Redirects are not followed.",
			destination.FormatStatus(resp.status), formatLocation(location))
		return result
	}
	result.Failure = model.FailureStatus
	result.Cause = "The endpoint answered " + destination.FormatStatus(resp.status) + "."
	result.RetryAfter = parseRetryAfter(resp.status, resp.header.Get("Retry-After"), now())
	return result
}

func isSuccessStatus(status int) bool { return status/100 == 2 }

func formatLocation(location string) string {
	if !strings.Contains(location, "@") {
		return sanitizeText(location)
	}
	u, err := url.Parse(location)
	if err != nil {
		return "a malformed URL"
	}
	u.User = maskUserinfo(u.User)
	return sanitizeText(u.String())
}

// sanitizeText truncates text to maxQuotedRunes and replaces unprintable characters.
func sanitizeText(text string) string {
	runes := []rune(text)
	if len(runes) > maxQuotedRunes {
		runes = append(runes[:maxQuotedRunes], '…')
	}
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	return string(runes)
}

func classifyStatus(status int) model.ResultClass {
	switch {
	case isSuccessStatus(status):
		return model.ResultSuccess
	case status == http.StatusGone:
		return model.ResultGone
	case status == http.StatusTooManyRequests:
		return model.ResultThrottled
	case status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		return model.ResultUnavailable
	case status == 0 || status >= http.StatusInternalServerError:
		return model.ResultRetryable
	default:
		return model.ResultRejected
	}
}

// parseRetryAfter returns the delay that the Retry-After header of a 429 or 503 response requests, or zero.
func parseRetryAfter(status int, header string, now time.Time) time.Duration {
	if status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable {
		return 0
	}
	header = strings.TrimSpace(header)
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, retry.MaxRetryAfter)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(date.Sub(now), 0), retry.MaxRetryAfter)
	}
	return 0
}
