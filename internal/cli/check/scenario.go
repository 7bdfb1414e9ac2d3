package check

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"time"
)

// scenario is one delivery and what a correct receiver does with it.
type scenario struct {
	name     string
	delivery delivery
	copies   int
	expected expectation
	// responseHint explains a wrong response, and effectHint an excess of side effects.
	responseHint, effectHint string
}

type expectation int

const (
	expectProcessed    expectation = iota // 2xx and one side effect
	expectDeduplicated                    // 2xx and none
	expectRejected                        // 4xx and none
)

func (o expectation) countEffects() int64 {
	if o == expectProcessed {
		return 1
	}
	return 0
}

const (
	verifyHint = "Verify webhook-signature with a Standard Webhooks library, and answer 401 if that fails: " +
		"otherwise anyone who learns the URL can forge events."
	timestampHint = "Refuse a webhook-timestamp that is over 5 minutes from your clock, or a captured request stays valid. " +
		"Retries are signed afresh, so this refuses none of them."
	rotationHint  = "During a secret's rotation webhook-signature holds several signatures, separated by spaces. Accept a match with any of them."
	duplicateHint = "Answer a repeat with 2xx. To the sender anything else is a failure, which it retries for days."
	rejectionHint = "Verify a request before acting on it."
)

// buildScenarios returns the scenarios in order. The first is the basic valid event.
func buildScenarios(payload payload, copies int) []scenario {
	event := func(change func(*delivery)) delivery {
		d := delivery{id: "msg_check" + rand.Text(), keys: []key{validKey}}
		d.body = payload.buildASCII(d.id)
		change(&d)
		return d
	}
	// Signed a little early, so that its replay has another timestamp and signature.
	first := event(func(d *delivery) { d.age = 2 * time.Second })
	replay := first
	replay.age = 0
	stale := event(func(d *delivery) { d.age = 10 * time.Minute })
	retry := stale
	retry.age = 0

	return []scenario{{
		name: "valid event", delivery: first, expected: expectProcessed,
		responseHint: "Check the URL and --secret, that the signature is verified over the raw body, and that both clocks are right. " +
			"If the receiver takes only its own events, give one with --payload.",
		effectHint: "If other events are arriving, or one makes several rows, count this event's with {{id}} in the counter.",
	}, {
		name: "wrong signature", expected: expectRejected,
		delivery:     event(func(d *delivery) { d.keys = []key{invalidKey} }),
		responseHint: verifyHint, effectHint: rejectionHint,
	}, {
		name: "no signature", expected: expectRejected,
		delivery:     event(func(d *delivery) { d.keys = nil }),
		responseHint: verifyHint, effectHint: rejectionHint,
	}, {
		name: "stale timestamp", delivery: stale, expected: expectRejected,
		responseHint: timestampHint, effectHint: rejectionHint,
	}, {
		name: "retry of a refused event", delivery: retry, expected: expectProcessed,
		responseHint: "Remember a webhook-id only once its request is verified and stored.",
	}, {
		name: "future timestamp", expected: expectRejected,
		delivery:     event(func(d *delivery) { d.age = -10 * time.Minute }),
		responseHint: timestampHint, effectHint: rejectionHint,
	}, {
		name: "two signatures, first valid", expected: expectProcessed,
		delivery:     event(func(d *delivery) { d.keys = []key{validKey, invalidKey} }),
		responseHint: rotationHint,
	}, {
		name: "two signatures, second valid", expected: expectProcessed,
		delivery:     event(func(d *delivery) { d.keys = []key{invalidKey, validKey} }),
		responseHint: rotationHint,
	}, {
		name: "non-ASCII bytes", expected: expectProcessed,
		delivery:     event(func(d *delivery) { d.body = payload.buildNonASCII(d.id) }),
		responseHint: "Verify the body's bytes as they came, before any decoding, and then read them as UTF-8.",
	}, {
		name: "unusual spacing", expected: expectProcessed,
		delivery:     event(func(d *delivery) { d.body = addWhitespace(d.body) }),
		responseHint: "Verify the body's bytes as they came. JSON that was trimmed, or parsed and written again, has other bytes.",
	}, {
		name: "many copies at once", delivery: event(func(*delivery) {}), copies: copies, expected: expectProcessed,
		responseHint: duplicateHint,
		effectHint: "Insert the webhook-id under a unique constraint, in the transaction that acts, and act only if the row is new. " +
			"Looking the id up first lets copies race.",
	}, {
		name: "old event again", delivery: replay, expected: expectDeduplicated,
		responseHint: duplicateHint,
		effectHint: "A retry or a replay keeps its webhook-id, with a new timestamp and signature. " +
			"Remember every id, for longer than the sender keeps its messages.",
	}}
}

func addWhitespace(body []byte) []byte {
	return slices.Concat([]byte("{\n\t "), bytes.TrimPrefix(body, []byte("{")), []byte(" \n"))
}

func (s scenario) evaluateResponses(responses []response) Outcome {
	isExpected, expected := response.isAccepted, "2xx"
	if s.expected == expectRejected {
		isExpected, expected = response.isRejected, "a refusal such as 401"
	}
	wrong := slices.DeleteFunc(slices.Clone(responses), isExpected)
	if len(wrong) == 0 {
		return Outcome{Status: Passed}
	}
	copyCount := ""
	if len(responses) > 1 {
		copyCount = fmt.Sprintf(" for %d of %d copies", len(wrong), len(responses))
	}
	hint := s.responseHint
	switch status := wrong[0].status; {
	case status == 0:
		hint = "Check that the receiver is running at this URL, and see its log."
	case status/100 == 3:
		hint = "Senders do not follow redirects: use the final URL."
	case status >= 500 && s.expected == expectRejected:
		hint = "Catch the verification error and answer 401, so that a wrong secret does not look like an outage."
	}
	return newFailure("Expected %s, but%s got %s. %s", expected, copyCount, wrong[0], hint)
}

func (s scenario) evaluateEffects(added int64, waited time.Duration) Outcome {
	switch expected := s.expected.countEffects(); {
	case added == expected:
		return Outcome{Status: Passed}
	case added < 0:
		return newFailure("The count of side effects fell by %d. It must be a running total.", -added)
	case added < expected:
		return newFailure("The event was accepted, but had no side effect within %s. Either the receiver dropped it (as a repeat, "+
			"or as a kind that it ignores: see --payload), or the counter does not see it.", waited)
	default:
		return newFailure("Expected the count of side effects to rise by %d, but it rose by %d. %s", expected, added, s.effectHint)
	}
}
