package portal

import (
	"fmt"
	"net/http"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/web/ui"
)

// isPaused is false for a disabled endpoint, whose deliveries fail instead of waiting.
func isPaused(e model.Endpoint, now time.Time) bool { return !e.Disabled() && e.Pause.Active(now) }

func newEndpointBadge(e model.Endpoint, attempts int64, now time.Time) ui.Badge {
	switch {
	case e.DisabledReason == model.DisabledManually:
		return ui.Badge{Label: "Disabled", Tone: ui.ToneNeutral}
	case e.Disabled():
		return ui.Badge{Label: "Disabled", Tone: ui.ToneDanger}
	case isPaused(e, now):
		return ui.Badge{Label: "Paused", Tone: ui.ToneWarning}
	case e.Health.Down:
		return ui.Badge{Label: "Down", Tone: ui.ToneDanger}
	case e.Health.Failing():
		return ui.Badge{Label: "Failing", Tone: ui.ToneDanger}
	case attempts == 0:
		return ui.Badge{Label: "Idle", Tone: ui.ToneNeutral}
	default:
		return ui.Badge{Label: "Healthy", Tone: ui.ToneSuccess}
	}
}

func newDeliveryBadge(status model.Status) ui.Badge {
	return [...]ui.Badge{
		model.StatusSucceeded: {Label: "Delivered", Tone: ui.ToneSuccess}, model.StatusPending: {Label: "Pending", Tone: ui.ToneNeutral},
		model.StatusFailed: {Label: "Failed", Tone: ui.ToneDanger}, model.StatusSending: {Label: "Retrying", Tone: ui.ToneWarning},
		model.StatusCanceled: {Label: "Canceled", Tone: ui.ToneNeutral},
	}[status]
}

// summarizeDeliveries returns the most severe status among a message's deliveries, and how many have it.
func summarizeDeliveries(deliveries model.DeliveryCounts) (ui.Badge, string) {
	counts := [...]int64{deliveries.Succeeded, deliveries.Pending, deliveries.Failed, deliveries.Sending, deliveries.Canceled}
	total := deliveries.Succeeded + deliveries.Pending + deliveries.Failed + deliveries.Sending + deliveries.Canceled
	for _, status := range []model.Status{model.StatusFailed, model.StatusSending, model.StatusPending, model.StatusSucceeded, model.StatusCanceled} {
		if counts[status] == total && total > 0 {
			return newDeliveryBadge(status), ui.FormatPlural(total, "endpoint", "endpoints")
		} else if counts[status] > 0 {
			return newDeliveryBadge(status), fmt.Sprintf("%d of %d endpoints", counts[status], total)
		}
	}
	return ui.Badge{Label: "Not sent", Tone: ui.ToneNeutral}, "No endpoint"
}

var reasonTexts = map[model.Reason]string{
	model.ReasonExhausted:        "No retries left",
	model.ReasonEndpointDisabled: "The endpoint was disabled",
	model.ReasonFilterError:      "The filter gave an error",
	model.ReasonPayloadCorrupt:   "The stored payload is corrupt",
	model.ReasonSkipped:          "Skipped by hand",
	model.ReasonEndpointDeleted:  "The endpoint was deleted",
	model.ReasonPayloadErased:    "The payload was erased",
}

func DescribeReason(reason model.Reason) string { return reasonTexts[reason] }

// AttemptView is an attempt with its badge and, if it failed, a troubleshooting hint.
type AttemptView struct {
	model.Attempt
	Badge ui.Badge
	Hint  string
}

func NewAttemptView(a model.Attempt) AttemptView {
	view := AttemptView{Attempt: a, Badge: ui.Badge{Label: fmt.Sprint(a.StatusCode, " ", http.StatusText(a.StatusCode)), Tone: ui.ToneSuccess}}
	if a.Succeeded() {
		return view
	}
	label, hint := describeFailure(a)
	view.Badge.Tone = ui.ToneDanger
	view.Hint = hint
	if a.StatusCode == 0 {
		view.Badge.Label = label
	}
	return view
}

func describeFailure(a model.Attempt) (label, hint string) {
	switch a.Failure {
	case model.FailureDNS:
		return "DNS error", "Check the spelling of the host name, and that it has a public DNS record."
	case model.FailureRefused:
		return "Refused", "Check that your server is running, that the port is right, and that no firewall rejects the connection."
	case model.FailureConnection:
		return "Connection error", "Look in your server’s and load balancer’s logs for a crash or a restart at this time."
	case model.FailureTLS:
		return "TLS error", "Serve a current certificate for this host name, with its whole chain. If a private authority signed it, add that under Advanced."
	case model.FailureTimeout:
		return "Timed out", "Answer 2xx as soon as you have stored the event, and do the slow work afterwards."
	case model.FailureBlocked:
		return "Blocked", "Use an address that can be reached from the public internet. For a local server, use a tunnel."
	case model.FailureRedirect:
		return "Redirect", "Change the endpoint’s URL to the address that it redirects to. A missing slash or “www” is the usual cause."
	case model.FailureAuth:
		return "OAuth2 error", "Check the token URL, client ID and client secret under Advanced."
	case model.FailureStatus:
		return "Error", getStatusHint(a.StatusCode)
	default:
		return "Not sent", "This was no fault of your endpoint, and does not count against it."
	}
}

func getStatusHint(code int) string {
	switch code {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return "Your server rejected the request. If it checks signatures, see that it uses the current secret and the raw body, before any JSON parsing."
	case http.StatusUnauthorized, http.StatusForbidden:
		return "Check that your server has the current signing secret, and that no login, CSRF check or firewall stands in front of this path."
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return "Check the path in the URL, and that your server accepts POST there."
	case http.StatusGone:
		return "A 410 asks for no more webhooks, and disables the endpoint. If you did not mean that, fix the route and enable it again."
	case http.StatusRequestEntityTooLarge:
		return "Let your server and any proxy in front of it accept bodies of up to 1 MiB, or 25 MiB from an inbound source."
	case http.StatusTooManyRequests:
		return "Your server asked for fewer requests. Set a rate limit under Advanced to stay below its own."
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return "Your server is probably down or overloaded behind its proxy. Check that it is running, and any recent deploy."
	default:
		return "Look in your server’s logs for an error at this time. Only a 2xx status counts as delivered."
	}
}
