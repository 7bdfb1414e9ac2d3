package erasure_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestRepeatedSendExampleDoesNotReturnAnErasedPayload(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	s.Post("/event-type", `{"name":"paid","description":"Paid","schemas":{"1":{"examples":[{"email":"a@example.com"}]}}}`).Expect(201)
	endpoint := s.NewApp().NewEndpoint("https://example.com")
	keyed, path, body := s.With("Idempotency-Key", "k"), endpoint.Path+"/send-example", JSON{"eventType": "paid"}
	message := keyed.Post(path, body).Expect(202).String("id")
	assert.Equal(t, "a@example.com", keyed.Post(path, body).Expect(202).String("payload.email"))

	s.Delete(endpoint.App.Path + "/msg/" + message + "/content").Expect(204)
	repeated := keyed.Post(path, body).Expect(202)
	assert.Equal(t, message, repeated.String("id"))
	assert.JSONEq(t, `{"expired":true}`, repeated.Get("payload").Raw)
	assert.Equal(t, 1, s.NewInspector(s.Client).Count(`messages`))
}
