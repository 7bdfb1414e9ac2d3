package client_test

import (
	"encoding/json"
	"testing"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestAgainstTheServer(t *testing.T) {
	t.Parallel()
	ctx, surehook, receiver := t.Context(), apptest.Start(t).SDK(), testkit.NewReceiver(t, nil)

	_, err := surehook.PutApplication(ctx, "acme", client.ApplicationIn{Name: "Acme"})
	require.NoError(t, err)
	endpoint, err := surehook.CreateEndpoint(ctx, "acme", client.EndpointIn{URL: receiver.URL, Description: new("Main"), ThrottleRate: new(1)})
	require.NoError(t, err)
	endpoint, err = surehook.PatchEndpoint(ctx, "acme", endpoint.ID, client.EndpointPatch{ThrottleRate: nullable.NewNullNullable[int]()})
	require.NoError(t, err)
	assert.Nil(t, endpoint.ThrottleRate)
	assert.Equal(t, "Main", endpoint.Description)
	secret, err := surehook.GetEndpointSecret(ctx, "acme", endpoint.ID)
	require.NoError(t, err)

	const payload = "{\"z\": 1.0,\n \"z\": 9007199254740993, \"a\": \"<₹>&\"}"
	message := client.MessageIn{EventType: "invoice.paid", EventID: new("first"), Payload: json.RawMessage(payload)}
	sent, err := surehook.SendMessage(ctx, "acme", message, nil, client.WithIdempotencyKey("key"))
	require.NoError(t, err)
	assert.Equal(t, payload, string(sent.Payload))
	delivery := receiver.Wait(t, 1)[0]
	assert.Equal(t, payload, string(delivery.Body))
	assert.NoError(t, delivery.Verify(secret.Key))

	repeated, err := surehook.SendMessage(ctx, "acme", message, nil, client.WithIdempotencyKey("key"))
	require.NoError(t, err)
	assert.Equal(t, sent.ID, repeated.ID)
	var apiErr *client.Error
	_, err = surehook.SendMessage(ctx, "acme", message, nil)
	require.ErrorAs(t, err, &apiErr)
	assert.Equal(t, []string{"conflict", sent.ID}, []string{apiErr.Code, apiErr.ID})
	_, err = surehook.CreateEndpoint(ctx, "acme", client.EndpointIn{URL: "nowhere"})
	require.ErrorAs(t, err, &apiErr)
	assert.Equal(t, []string{"body", "url"}, apiErr.Fields[0].Loc)

	batch, err := surehook.SendBatch(ctx, client.BatchIn{Messages: []client.BatchMessage{
		{App: "acme", EventType: "a", Payload: []byte("1")}, {App: "nobody", EventType: "a", Payload: []byte("2")},
		{App: "acme", EventType: "b", Payload: []byte("3")},
	}})
	require.NoError(t, err)
	assert.Equal(t, 404, batch.Results[1].Status)

	var listed []string
	for message, err := range client.All(func(iterator *string) (*client.MessageList, error) {
		return surehook.ListMessages(ctx, "acme", &client.ListMessagesParams{
			Iterator: iterator, Limit: new(1), After: &sent.Timestamp, EventTypes: []string{"invoice.paid", "b"},
		})
	}) {
		require.NoError(t, err)
		listed = append(listed, string(message.Payload))
	}
	assert.Equal(t, []string{"3", payload}, listed)
}
