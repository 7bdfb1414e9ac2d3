package sources_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestSourceWithoutSecretRejectsEveryRequest(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	for name, setSecret := range map[string]func(apptest.Source){
		"rotate": func(source apptest.Source) { s.Post(source.Path+"/secret/rotate", JSON{"secret": secret}).Expect(204) },
		"put": func(source apptest.Source) {
			s.Put(source.Path, JSON{"name": "Stripe", "type": "stripe", "config": JSON{"secret": secret}}).Expect(200)
		},
	} {
		source := s.NewSource(JSON{"type": "stripe"})
		assert.Equal(t, "false", s.Put(source.Path, JSON{"name": "Renamed", "type": "stripe"}).Expect(200).Get("hasSecret").Raw, name)
		source.Ingest(nil, buildStripeEvent("evt_1")).Expect(401)
		for _, key := range []string{"", "placeholder", secret} {
			assert.Contains(t, postAsStripe(source, key, buildStripeEvent("evt_1")).Expect(401).String("detail"), "has no secret", name)
		}

		setSecret(source)
		stored := s.Get(source.Path).Expect(200)
		assert.True(t, stored.Get("hasSecret").Bool(), name)
		assert.Empty(t, stored.String("oldSecretsUntil"), name)
		postAsStripe(source, "", buildStripeEvent("evt_1")).Expect(401)
		assert.False(t, postAsStripe(source, secret, buildStripeEvent("evt_1")).Expect(200).Get("repeat").Bool(), name)
	}

	meta := s.NewSource(JSON{"type": "meta", "config": JSON{"verifyToken": "token"}})
	meta.Call("GET", "?hub.mode=subscribe&hub.verify_token=token&hub.challenge=1", nil, nil).Expect(403)
	postHubSigned(meta, "", "{}").Expect(401)
}
