package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestSvixBatchRouteDoesNotShadowEventID(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app := s.NewApp()
	sent := s.Post(app.Path+"/msg", JSON{"eventType": "a.b", "eventId": "batch", "payload": JSON{}}).Expect(202)

	assert.Equal(t, sent.String("id"), s.Get(app.Path+"/msg/batch").Expect(200).String("id"))
	s.Delete(app.Path + "/msg/batch/content").Expect(204)
	assert.Contains(t, s.Post(app.Path+"/msg/batch", JSON{}).Expect(404).String("detail"), "use /api/v1/msg/batch")
}
