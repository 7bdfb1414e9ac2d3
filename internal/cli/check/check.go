// Package check implements `surehook check`: it sends a receiver the deliveries that it must accept, reject or
// deduplicate, and reports the results.
package check

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/alecthomas/kong"
)

const maxCopies = 500

// Options configures Run. Its fields are the command's flags.
type Options struct {
	URL       string               `arg:"" help:"The receiver to check. It is sent made-up events, and acts on them."`
	Secret    string               `env:"SUREHOOK_CHECK_SECRET" required:"" secret:"" placeholder:"whsec_..." help:"The signing secret that the receiver verifies with."`
	Headers   []string             `env:"SUREHOOK_CHECK_HEADER" name:"header" sep:"none" placeholder:"'NAME: VALUE'" help:"A header to send with every delivery. Repeat it for several."`
	EventType string               `env:"SUREHOOK_CHECK_EVENT_TYPE" default:"surehook.check" placeholder:"NAME" help:"The events' type (default: ${default})."`
	Payload   kong.FileContentFlag `env:"SUREHOOK_CHECK_PAYLOAD" placeholder:"FILE" help:"A JSON object to send as the body, with {{id}} wherever a value must differ between events."`
	Copies    int                  `env:"SUREHOOK_CHECK_COPIES" default:"20" help:"How many copies of one event to send at once."`
	MaxAnswer time.Duration        `env:"SUREHOOK_CHECK_MAX_ANSWER" default:"3s" help:"The longest response time that passes."`
	Timeout   time.Duration        `env:"SUREHOOK_CHECK_TIMEOUT" default:"15s" help:"The timeout of each request and each count."`

	CountCommand string        `env:"SUREHOOK_CHECK_COUNT_COMMAND" placeholder:"COMMAND" help:"A shell command that prints the number of side effects so far. {{id}} in it becomes the event's id."`
	CountURL     string        `env:"SUREHOOK_CHECK_COUNT_URL" name:"count-url" placeholder:"URL" help:"A URL that answers GET with that number."`
	Wait         time.Duration `env:"SUREHOOK_CHECK_WAIT" default:"10s" help:"How long a side effect may take to appear."`
	Settle       time.Duration `env:"SUREHOOK_CHECK_SETTLE" default:"1s" help:"How long to wait for a duplicate side effect."`
}

func (o Options) validate() error {
	switch {
	case !isHTTP(o.URL):
		return errors.New("the receiver's URL must start with http:// or https:// and name a host")
	case o.CountURL != "" && !isHTTP(o.CountURL):
		return errors.New("--count-url must start with http:// or https:// and name a host")
	case o.CountURL != "" && o.CountCommand != "":
		return errors.New("give --count-command or --count-url, not both")
	case o.Copies < 2 || o.Copies > maxCopies:
		return fmt.Errorf("--copies must be from 2 to %d", maxCopies)
	case min(o.MaxAnswer, o.Timeout, o.Wait, o.Settle) <= 0:
		return errors.New("--max-answer, --timeout, --wait and --settle must be more than zero")
	}
	return nil
}

func isHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Hostname() != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// Run checks a receiver and passes each result to progress. It returns an error only if the check could not run; the
// receiver's failures are in the report.
func Run(ctx context.Context, options Options, progress func(Result)) (Report, error) {
	if err := options.validate(); err != nil {
		return Report{}, err
	}
	sender, err := newSender(options)
	if err != nil {
		return Report{}, err
	}
	payload, err := newPayload(options)
	if err != nil {
		return Report{}, err
	}
	c := &checker{options: options, sender: sender}
	if options.CountCommand == "" && options.CountURL == "" {
		c.skipCountReason = "no --count-command or --count-url was given"
	}

	var report Report
	add := func(result Result) {
		report.Results = append(report.Results, result)
		progress(result)
	}
	all := buildScenarios(payload, options.Copies)
	for i, s := range all {
		result, err := c.runScenario(ctx, s)
		if ctx.Err() != nil {
			return Report{}, fmt.Errorf("the check was stopped: %w", ctx.Err())
		}
		if err != nil {
			return Report{}, fmt.Errorf("count side effects: %w", err)
		}
		add(result)

		// Later checks would pass vacuously if the receiver rejected everything or the count never changed.
		if i == 0 && result.Response.Status == Failed {
			const reason = "the valid event was not accepted"
			for _, s := range all[1:] {
				add(newSkippedResult(s, reason))
			}
			add(Result{Name: speedName, Response: newNotRun(reason)})
			return report, nil
		}
		if i == 0 && result.Effects.Status == Failed {
			c.skipCountReason = "the valid event did not count as one side effect"
		}
	}
	add(c.checkSpeed())
	return report, nil
}

type checker struct {
	options Options
	sender  *sender
	// skipCountReason is empty if side effects are counted.
	skipCountReason string
	responses       []response
	// wronglyAccepted holds the ids of accepted events that should have been rejected.
	wronglyAccepted []string
}

// runScenario sends s and evaluates the result. It returns only the counter's errors.
func (c *checker) runScenario(ctx context.Context, s scenario) (result Result, err error) {
	if slices.Contains(c.wronglyAccepted, s.delivery.id) {
		return newSkippedResult(s, "the event to retry was never refused"), nil
	}
	var before int64
	if c.skipCountReason == "" {
		before, err = c.readCount(ctx, s.delivery.id)
		if err != nil {
			return Result{}, err
		}
	}
	responses := c.sender.sendConcurrently(ctx, s.delivery, max(s.copies, 1))
	c.responses = append(c.responses, responses...)
	if s.expected == expectRejected && responses[0].isAccepted() {
		c.wronglyAccepted = append(c.wronglyAccepted, s.delivery.id)
	}
	effects := newNotRun(c.skipCountReason)
	result = Result{Name: s.name, Response: s.evaluateResponses(responses), Effects: &effects, Milliseconds: toMilliseconds(getMaxDuration(responses))}

	switch {
	case c.skipCountReason != "":
	case s.expected == expectProcessed && !slices.ContainsFunc(responses, response.isAccepted):
		effects = newNotRun("an event was not accepted")
	default:
		added, err := c.measureDelta(ctx, s.delivery.id, before, s.expected.countEffects())
		if err != nil {
			return Result{}, err
		}
		effects = s.evaluateEffects(added, c.options.Wait)
	}
	return result, nil
}

func newSkippedResult(s scenario, reason string) Result {
	outcome := newNotRun(reason)
	return Result{Name: s.name, Response: outcome, Effects: &outcome}
}

const speedName = "speed"

func (c *checker) checkSpeed() Result {
	duration := getMaxDuration(c.responses)
	result := Result{Name: speedName, Response: Outcome{Status: Passed}, Milliseconds: toMilliseconds(duration)}
	if duration > c.options.MaxAnswer {
		result.Response = newFailure("The slowest answer took %s, and the limit is %s. A sender gives up on a slow answer and sends the event again. "+
			"Store the event, answer, and do the work afterwards.", duration.Round(time.Millisecond), c.options.MaxAnswer)
	}
	return result
}

func getMaxDuration(responses []response) (duration time.Duration) {
	for _, a := range responses {
		duration = max(duration, a.duration)
	}
	return duration
}

func toMilliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
