package providers

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// verifyMeta returns the updates of a signed body. An event that is not a batch is returned as one update.
func verifyMeta(t *testing.T, body string) []Update {
	t.Helper()
	config := Config{Provider: Meta, Secret: secret}
	event, err := config.Verify(newRequest(body, "X-Hub-Signature-256", "sha256="+hexMAC(secret, body)))
	require.NoError(t, err)
	if event.Updates == nil {
		return []Update{{ID: event.ID, Type: event.Type, Body: []byte(body)}}
	}
	return event.Updates
}

func buildNotification(object string, entries ...string) string {
	return `{"object":"` + object + `","entry":[` + strings.Join(entries, ",") + `]}`
}

func buildWhatsAppNotification(changes ...string) string {
	return buildNotification("whatsapp_business_account", `{"id":"7","changes":[`+strings.Join(changes, ",")+`]}`)
}

func buildMessagesChange(members ...string) string {
	return `{"value":{"metadata":{"phone_number_id":"9"},` + strings.Join(members, ",") + `},"field":"messages"}`
}

func TestMetaBatchSplitsIntoTheUpdatesAsSentAlone(t *testing.T) {
	t.Parallel()
	const (
		first, second  = `{"wa_id":"1","profile":{"name":"\u00c4"}}`, `{"user_id":"US.2"}`
		text, image    = `{"from":"1","id":"a","n":9007199254740993}`, `{"from_user_id":"US.2","id":"b","text":"\ud83d"}`
		status         = `"statuses":[{"id":"c","status":"read","recipient_id":"3"}]`
		templateChange = `{"field":"message_template_status_update","value":{"event":"APPROVED"}}`
	)
	buildWhatsAppUpdate := func(members ...string) string { return buildWhatsAppNotification(buildMessagesChange(members...)) }
	for batch, expected := range map[string][]string{
		buildWhatsAppNotification(buildMessagesChange(`"contacts":[`+second+`,`+first+`]`, `"messages":[`+text+`,`+image+`]`, status), templateChange): {
			buildWhatsAppUpdate(`"contacts":[`+first+`]`, `"messages":[`+text+`]`),
			buildWhatsAppUpdate(`"contacts":[`+second+`]`, `"messages":[`+image+`]`),
			buildWhatsAppUpdate(status), buildWhatsAppNotification(templateChange),
		},
		buildWhatsAppUpdate(`"contacts":[`+first+`,{"wa_id":"5215"}]`, `"messages":[`+text+`,{"from":"525"}]`): {
			buildWhatsAppUpdate(`"contacts":[`+first+`]`, `"messages":[`+text+`]`),
			buildWhatsAppUpdate(`"contacts":[{"wa_id":"5215"}]`, `"messages":[{"from":"525"}]`),
		},
		buildNotification("page", `{"id":"1","time":5,"messaging":[{"timestamp":1},{"timestamp":2}]}`, `{"id":"2","changed_fields":["feed"]}`): {
			buildNotification("page", `{"id":"1","time":5,"messaging":[{"timestamp":1}]}`),
			buildNotification("page", `{"id":"1","time":5,"messaging":[{"timestamp":2}]}`),
			buildNotification("page", `{"id":"2","changed_fields":["feed"]}`),
		},
	} {
		updates := verifyMeta(t, batch)
		require.Len(t, updates, len(expected))
		for i, body := range expected {
			assert.Equal(t, body, string(updates[i].Body))
			assert.Equal(t, verifyMeta(t, body)[0], updates[i])
		}
	}
	assert.Equal(t, "whatsapp_business_account.messages", verifyMeta(t, buildWhatsAppUpdate(status))[0].Type)
	assert.Equal(t, "whatsapp_business_account.odd", verifyMeta(t, buildWhatsAppNotification(`{"field":"odd","value":1}`))[0].Type)
}

func TestMetaIdentityCoversTheWholeUpdate(t *testing.T) {
	t.Parallel()
	getID := func(body string) string { return verifyMeta(t, body)[0].ID }
	buildStatus := func(members string) string {
		return buildWhatsAppNotification(buildMessagesChange(`"statuses":[{"id":"a",` + members + `}]`))
	}
	read := buildStatus(`"status":"read"`)
	change, message := `{"id":"1","time":5,"changes":[{"field":"feed"}]}`, `{"id":"1","time":5,"messaging":[{"timestamp":1}]}`
	bodiesByID := map[string]string{}
	for _, body := range []string{
		read, buildStatus(`"status":"sent"`), buildStatus(`"status":"read","unknown":{"field":1}`),
		buildStatus(`"n":9007199254740992`), buildStatus(`"n":9007199254740993`), buildStatus(`"s":"\ud83d"`), buildStatus(`"s":"\ud83e"`),
		strings.Replace(read, `"7"`, `"8"`, 1), strings.Replace(read, `"9"`, `"8"`, 1), strings.Replace(read, "statuses", "messages", 1),
		buildNotification("page", change), buildNotification("page", strings.Replace(change, "5", "6", 1)), buildNotification("page", message),
		buildNotification("page"), "not JSON",
	} {
		updateID := getID(body)
		assert.NotEmpty(t, updateID, body)
		assert.Empty(t, bodiesByID[updateID], body)
		bodiesByID[updateID] = body
	}
	assert.Equal(t, getID(read), getID(buildWhatsAppNotification(buildMessagesChange(`"contacts":[{}]`, `"statuses":[ {"status": "re\u0061d", "id":"a"} ]`))))
	assert.Equal(t, getID(buildNotification("page", message)), getID(buildNotification("page", strings.Replace(message, "5", "6", 1))))

	const errorsMember = `"errors":[{"code":130429}]`
	assert.Empty(t, getID(buildWhatsAppNotification(buildMessagesChange(errorsMember))), "an error can recur with the same bytes")
	assert.NotEmpty(t, verifyMeta(t, buildWhatsAppNotification(buildMessagesChange(`"statuses":[{}]`, errorsMember)))[1].ID)
}

func TestMetaBatchOverTheSplitLimitsIsOneEvent(t *testing.T) {
	t.Parallel()
	largeEnvelope := buildMessagesChange(`"padding":"`+strings.Repeat("x", 10_000)+`"`, `"statuses":[`+strings.Repeat(`{},`, 100)+`{}]`)
	body := buildWhatsAppNotification(largeEnvelope, `{"field":"other"}`)
	assert.Equal(t, []Update{{ID: deriveBodyID([]byte(body)), Type: "whatsapp_business_account.mixed", Body: []byte(body)}}, verifyMeta(t, body))
}

func TestMetaHandshakeRejectsAnEmptyVerifyToken(t *testing.T) {
	t.Parallel()
	config := Config{Provider: Meta, Secret: secret}
	_, err := config.HandleMetaHandshake(url.Values{"hub.mode": {"subscribe"}})
	assert.ErrorIs(t, err, ErrVerifyToken)
}
