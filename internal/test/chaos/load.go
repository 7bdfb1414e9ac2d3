package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/sdk/client"
)

const (
	senderCount = 4 * tenantCount
	eventType   = "invoice.paid"
	// One call in batchOneIn is a batch.
	batchOneIn = 20
	// keysPerSender is the number of ordering keys per application.
	keysPerSender = 32
	// maxBacklogSeconds × --rate messages may be undelivered. Without this limit, a slow machine would never drain the
	// backlog.
	maxBacklogSeconds = 10
)

// sender makes one request at a time and has its own ordering keys, so each key's order is the order of its requests.
type sender struct {
	*run
	number int
	apps   []*application
	random *rand.Rand
	// lastByKey holds the sequence number of each key's latest message.
	lastByKey map[orderingKey]int
	// apiIndex selects the API process of the current request.
	apiIndex int
}

type orderingKey struct {
	app *application
	key int
}

func (r *run) sendAll(ctx context.Context) error {
	maxBatchSize := min(2+r.Rate/15, 1000)
	limiter := rate.NewLimiter(rate.Limit(r.Rate), maxBatchSize)
	appsPerTenant := len(r.apps) / tenantCount
	group, ctx := errgroup.WithContext(ctx)
	for number := range senderCount {
		s := &sender{
			run: r, number: number, apps: r.apps[number%tenantCount*appsPerTenant:][:appsPerTenant],
			random: r.newRandom(uint64(number) | 1<<62), lastByKey: map[orderingKey]int{},
		}
		group.Go(func() error { return s.runSendLoop(ctx, limiter) })
	}
	return group.Wait()
}

func (s *sender) runSendLoop(ctx context.Context, limiter *rate.Limiter) error {
	for s.tracker.countMessages() < s.Messages {
		size := 1
		if s.random.IntN(batchOneIn) == 0 {
			size = 1 + s.random.IntN(limiter.Burst())
		}
		if err := limiter.WaitN(ctx, size); err != nil {
			return err
		}
		if s.tracker.countUndelivered() > maxBacklogSeconds*s.Rate {
			continue
		}
		if numbers, messages := s.buildMessages(size); len(messages) > 0 {
			if err := s.sendUntilAccepted(ctx, numbers, messages); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sender) buildMessages(size int) (numbers []int, messages []client.BatchMessage) {
	for range size {
		key := orderingKey{s.apps[s.random.IntN(len(s.apps))], s.random.IntN(keysPerSender)}
		previous, found := s.lastByKey[key]
		if !found {
			previous = noMessage
		}
		n, added := s.tracker.addMessage(key.app, previous)
		if !added {
			break
		}
		s.lastByKey[key] = n
		numbers = append(numbers, n)
		messages = append(messages, client.BatchMessage{
			App: key.app.id, EventType: eventType, Payload: s.buildPayload(n), OrderingKey: new(fmt.Sprint(s.number, "-", key.key)),
		})
	}
	return numbers, messages
}

// sendUntilAccepted retries a request with the same Idempotency-Key, alternating between the API processes.
func (s *sender) sendUntilAccepted(ctx context.Context, numbers []int, messages []client.BatchMessage) error {
	key := client.WithIdempotencyKey(fmt.Sprint(numbers[0]))
	for {
		s.apiIndex = (s.apiIndex + 1) % apiRole.countProcesses()
		ids, err := sendMessages(ctx, s.apps[0].clients[s.apiIndex], messages, key)
		if err == nil {
			s.tracker.recordAccepted(numbers, ids)
			return nil
		}
		if rejection, hasResponse := errors.AsType[*client.Error](err); hasResponse && !isRetryable(rejection) {
			s.violations.add(unexpectedResponse, "message %d: %v", numbers[0], err)
		}
		if err := clock.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

func isRetryable(rejection *client.Error) bool {
	return rejection.RetryAfter > 0 && (rejection.StatusCode == http.StatusServiceUnavailable || rejection.StatusCode == http.StatusTooManyRequests)
}

func sendMessages(ctx context.Context, api *client.Client, messages []client.BatchMessage, key client.RequestOption) (ids []string, err error) {
	if m := messages[0]; len(messages) == 1 {
		in := client.MessageIn{EventType: m.EventType, Payload: m.Payload, OrderingKey: m.OrderingKey}
		out, err := api.SendMessage(ctx, m.App, in, &client.SendMessageParams{WithContent: new(false)}, key)
		if err != nil {
			return nil, err
		}
		return []string{out.ID}, nil
	}
	out, err := api.SendBatch(ctx, client.BatchIn{Messages: messages}, key)
	if err != nil {
		return nil, err
	}
	for _, result := range out.Results {
		if result.Status != http.StatusAccepted {
			return nil, &client.Error{StatusCode: result.Status, Detail: "a message of a batch was rejected"}
		}
		ids = append(ids, *result.ID)
	}
	return ids, nil
}
