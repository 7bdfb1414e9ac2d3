package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestLoneSurrogates(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app := s.NewApp()
	raw := func(text string) string {
		return `"eventType":"a","transformationsParams":{"rawPayload":"` + text + `"}`
	}

	for _, lone := range []string{`\ud83d`, `a\uDE00b`, `\ude00\ud83d`, `\ud83d\u0041`} {
		rejection := s.Post(app.Path+"/msg", "{"+raw(lone)+"}").ExpectInvalid("body.transformationsParams.rawPayload")
		assert.Contains(t, rejection.String("detail.0.msg"), "surrogate")
	}
	s.Post(app.Path+"/msg", `{"eventType":"a","payload":"\ud83d","orderingKey":"\ud83d"}`).ExpectInvalid("body.orderingKey")
	s.Patch(app.Path, `{"metadata":{"note":"\ud83d"}}`).ExpectInvalid("body.metadata.note")
	s.Patch(app.Path, `{"metadata":{"\ud83d":"note"}}`).ExpectInvalid("body.metadata")
	for _, broken := range []string{`{"name":"\ud83d\ude00`, `{"\ud83d`, `{"name":"\ud83d\ude00",`, `"\ud83d`} {
		s.Patch(app.Path, broken).ExpectInvalid("body")
	}

	assert.Equal(t, `😀\ud83d`, s.Post(app.Path+"/msg", "{"+raw(`\ud83d\ude00\\ud83d`)+"}").Expect(202).String("payload"))
	assert.Equal(t, `"\ud83d"`, s.Post(app.Path+"/msg", `{"eventType":"a","payload":"\ud83d"}`).Expect(202).Get("payload").Raw)

	item := `{"app":"` + app.ID + `",`
	batch := s.Post("/msg/batch", `{"messages":[`+item+raw(`\ud83d`)+`},`+item+`"eventType":"a","payload":"\ud83d"}]}`).Expect(200)
	assert.Equal(t, []string{"422", "202"}, batch.Strings("results.#.status"))
}
