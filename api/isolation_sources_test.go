package api_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// listSourceAccessRules covers sources, which no application's portal token may see.
func listSourceAccessRules() []accessRule {
	const (
		source   = `{"name": "Another", "type": "stripe", "config": {"secret": "whsec_another"}}`
		endpoint = `{"url": "{receiver}/moved"}`
		headers  = `{"headers": {"X-Team": "billing"}}`
		since    = `{"since": "{hourAgo}"}`
	)
	return []accessRule{
		{"listSources", tenantReaders, 200, ""},
		{"getSource", tenantReaders, 200, ""},
		{"listSourceEndpoints", tenantReaders, 200, ""},
		{"getSourceEndpoint", tenantReaders, 200, ""},
		{"getSourceEndpointSecret", fullKey, 200, ""},
		{"getSourceEndpointHeaders", tenantReaders, 200, ""},
		{"getSourceEndpointAuth", tenantReaders, 200, ""},
		{"getSourceEndpointStats", tenantReaders, 200, ""},
		{"listSourceMessages", tenantReaders, 200, ""},
		{"getSourceMessage", tenantReaders, 200, ""},
		{"listSourceEndpointMessages", tenantReaders, 200, ""},
		{"listSourceMessageEndpoints", tenantReaders, 200, ""},
		{"listSourceEndpointAttempts", tenantReaders, 200, ""},
		{"listSourceMessageAttempts", tenantReaders, 200, ""},
		{"getSourceAttempt", tenantReaders, 200, ""},
		{"listSourceBlockedKeys", tenantReaders, 200, ""},
		{"listSourceDeadLetters", tenantReaders, 200, ""},

		{"skipSourceDelivery", fullKey, 204, ""},
		{"resendSourceMessage", fullKey, 202, ""},
		{"recoverSourceFailed", fullKey, 202, since},
		{"replaySourceMissing", fullKey, 202, since},
		{"bulkReplaySource", fullKey, 202, since},
		{"createSource", fullKey, 201, source},
		{"rotateSourceSecret", fullKey, 204, `{"secret": "next"}`},
		{"putSource", fullKey, 200, source},
		{"rotateSourceToken", fullKey, 200, ""},
		{"createSourcePortalAccess", fullKey, 200, ""},
		{"expireSourcePortalTokens", fullKey, 204, ""},
		{"createSourceEndpoint", fullKey, 201, endpoint},
		{"putSourceEndpoint", fullKey, 200, endpoint},
		{"patchSourceEndpoint", fullKey, 200, endpoint},
		{"rotateSourceEndpointSecret", fullKey, 200, ""},
		{"deletePreviousSourceEndpointSecrets", fullKey, 204, ""},
		{"putSourceEndpointHeaders", fullKey, 204, headers},
		{"patchSourceEndpointHeaders", fullKey, 204, headers},
		{"putSourceEndpointAuth", fullKey, 200, `{"oauth2": {"tokenUrl": "{receiver}/token", "clientId": "id", "clientSecret": "secret"}}`},
		{"deleteSourceEndpointAuth", fullKey, 204, ""},

		{"expungeSourceMessage", fullKey, 204, ""},
		{"deleteSourceEndpoint", fullKey, 204, ""},
		{"deleteSource", fullKey, 204, ""},
	}
}

// addSource creates a source with a message whose delivery fails.
func (a *appFixture) addSource(receiver string) {
	marker, secret := rand.Text(), rand.Text()
	source := a.tenant.NewSource(JSON{"name": marker})
	a.sourceEndpoint = source.NewEndpoint(receiver+"/"+marker, JSON{"ordering": "strict"})
	a.source, a.sourceSecret = source, secret
	message := source.Ingest(nil, marker).Expect(200).String("id")
	// Reading the source saves its counts, which would otherwise change its row later.
	a.tenant.Get(source.Path).Expect(200)
	a.tenant.Put(source.Path, JSON{"name": marker, "type": "github", "config": JSON{"secret": secret}}).Expect(200)

	a.values["source"], a.values["sourceEndpoint"], a.values["sourceMessage"] = source.ID, a.sourceEndpoint.ID, message
	a.sourceMarkers = []string{marker, source.ID, a.sourceEndpoint.ID, message}
	a.secrets = append(a.secrets, secret, a.sourceEndpoint.Secret)
}

func (a *appFixture) waitForSourceAttempt() {
	a.sourceEndpoint.WaitStatus(a.values["sourceMessage"], "fail")
	a.values["sourceAttempt"] = a.tenant.Get(a.expand("/ingest/api/v1/source/{source}/attempt/msg/{sourceMessage}")).Expect(200).String("data.0.id")
}

// addPendingSourceMessage requires that no worker is running.
func (a *appFixture) addPendingSourceMessage() {
	body, mac := rand.Text(), hmac.New(sha256.New, []byte(a.sourceSecret))
	mac.Write([]byte(body))
	a.values["sourcePending"] = a.source.Ingest(map[string]string{
		"X-Hub-Signature-256": "sha256=" + hex.EncodeToString(mac.Sum(nil)), "X-GitHub-Event": "push", "X-GitHub-Delivery": body,
	}, body).Expect(200).String("id")
	a.tenant.Get(a.source.Path).Expect(200) // saves its counts
}
