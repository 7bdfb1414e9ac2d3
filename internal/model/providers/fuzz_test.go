package providers

import (
	"encoding/json"
	"encoding/json/jsontext"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// Every signed request must yield an event that passes message validation.
func FuzzSignedRequests(f *testing.F) {
	f.Add(`{"id": "evt_1", "type": "a.b", "event": "c", "action": "d"}`, "orders/paid")
	f.Add(`payload=%7B%22action%22%3A%22opened%22%7D&%zz`, "msg_1")
	f.Add(`{"object": "whatsapp_business_account", "entry": [{"changes": [{"field": "messages", "value": {"statuses": [{"id": "a"}, {"id": "b"}]}}]}]}`, "\xff")
	f.Add(`{"id": {"a": [`, strings.Repeat(".", 300))
	f.Fuzz(func(t *testing.T, body, header string) {
		for _, s := range listSchemes() {
			r := s.newSignedRequest(secret, body)
			for _, name := range []string{"X-GitHub-Event", "X-GitHub-Delivery", "X-Razorpay-Event-Id", "X-Shopify-Topic", "X-Shopify-Shop-Domain"} {
				r.Header.Set(name, header)
			}
			event, err := s.config.Verify(r)
			require.NoError(t, err)
			require.NoError(t, model.CheckUID(event.ID, id.Message))
			require.NoError(t, model.CheckName(event.Type))
			require.NoError(t, model.CheckChannels(event.Channels))
			require.Error(t, model.CheckName(event.Fingerprint))
			for _, update := range event.Updates {
				require.NoError(t, model.CheckUID(update.ID, id.Message))
				require.NoError(t, model.CheckName(update.Type))
				require.True(t, jsontext.Value(update.Body).IsValid(jsontext.AllowInvalidUTF8(true)), "%s", update.Body)
			}
		}
	})
}

func FuzzSignatureHeaders(f *testing.F) {
	for _, s := range listSchemes() {
		f.Add(s.sign(otherSecret, "{}"))
	}
	f.Add("t=,v1=,=,, v1, sha256= v0=")
	f.Fuzz(func(t *testing.T, header string) {
		for _, s := range listSchemes() {
			_, err := s.config.Verify(newRequest("{}", append([]string{s.header, header}, s.otherHeaders...)...))
			require.Error(t, err)
		}
	})
}

func FuzzEventIDsStayDistinct(f *testing.F) {
	for _, seed := range []string{"msg_1", "_", "a=", "sha256.a", "..", strings.Repeat("_", 256)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, providerID string) {
		// A collision is possible only between an id and the normalized form of another.
		normalized := normalizeEventID(providerID)
		require.NoError(t, model.CheckUID(normalized, id.Message))
		require.Equal(t, providerID == "", normalized == "")
		if normalized != providerID {
			require.NotEqual(t, normalized, normalizeEventID(normalized))
		}
	})
}

func FuzzPointersFindAnyKey(f *testing.F) {
	for _, key := range []string{"id", "a.b", "a/b~", "#", "*", "@this", "!true", `\`, "[a]", "0", "..", "₹|"} {
		f.Add(key, key+"2")
	}
	f.Fuzz(func(t *testing.T, key, other string) {
		pointer := string(jsontext.Pointer("").AppendToken(key).AppendToken(key))
		if !utf8.ValidString(key+" "+other) || key == other || checkPointer(pointer) != nil {
			return
		}
		body, err := json.Marshal(map[string]map[string]string{key: {key: "right", other: "wrong"}, other: {key: "wrong"}})
		require.NoError(t, err)
		require.Equal(t, "right", readPointer(body, pointer))
	})
}
