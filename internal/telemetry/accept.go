package telemetry

import (
	"github.com/surehook/surehook/internal/model"
)

// CountAccepted counts the results of accepting submissions. Call it after their transaction commits.
func (t *Telemetry) CountAccepted(submissions []*model.Submission, results []model.AcceptResult) {
	for i, result := range results {
		switch result.Status {
		case model.AcceptStored:
			t.metrics.accepted.Inc()
			for _, recipient := range submissions[i].Recipients {
				if recipient.FailureReason != "" {
					incrementSeries(t.metrics.deliveries, recipient.FailureReason)
				}
			}
		case model.AcceptReplayed:
			t.CountIdempotentReplay()
		case model.AcceptEventIDTaken:
			t.metrics.duplicateEvents.Inc()
		default:
		}
	}
}

// CountIdempotentReplay counts a request that received the response stored for its Idempotency-Key.
func (t *Telemetry) CountIdempotentReplay() { t.metrics.duplicateKeys.Inc() }

// CountSignatureFailure counts a request to an inbound source that failed verification.
func (t *Telemetry) CountSignatureFailure() { t.metrics.signatureFailures.Inc() }

// CountInboundTooLarge counts a request to an inbound source that was rejected with 413.
func (t *Telemetry) CountInboundTooLarge() { t.metrics.inboundTooLarge.Inc() }
