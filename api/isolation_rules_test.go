package api_test

import (
	"slices"
	"strings"
)

// principal is a bit set of the kinds of caller that may send a request about one application.
type principal uint16

const (
	fullKey principal = 1 << iota
	readOnlyKey
	sendOnlyKey
	ownPortal
	readOnlyPortal
	// siblingPortal belongs to another application of the same tenant.
	siblingPortal
	otherTenantKey
	revokedKey
	revokedPortal
	noToken
	operatorToken

	anyone        = operatorToken<<1 - 1
	managers      = fullKey | ownPortal
	senders       = fullKey | sendOnlyKey
	tenantReaders = fullKey | readOnlyKey
	readers       = tenantReaders | ownPortal | readOnlyPortal
)

// accessRule lists the principals that may call an operation. Its body may contain the same parameters as a path.
type accessRule struct {
	operation string
	allowed   principal
	success   int
	body      string
}

// getExpectedStatus returns the status code that caller must receive.
func (r accessRule) getExpectedStatus(caller principal, path string) int {
	switch {
	case r.allowed&caller != 0:
		return r.success
	case r.allowed == operatorToken || caller&(revokedKey|revokedPortal|noToken|operatorToken) != 0:
		return 401
	case caller == otherTenantKey && r.operation == "putEventType":
		return 201 // event types are addressed by name, so this creates its own
	case caller == otherTenantKey && strings.Contains(path, "{"):
		return 404
	case caller == otherTenantKey:
		return r.getExpectedStatus(fullKey, path) // about its own tenant
	case caller&(ownPortal|readOnlyPortal|siblingPortal) != 0 && strings.Contains(path, "{source}"):
		return 404
	case caller == siblingPortal && (strings.Contains(path, "{app}") || strings.Contains(path, "{task}")):
		return 404
	case caller == siblingPortal:
		return r.getExpectedStatus(ownPortal, path) // about its own application
	default:
		return 403
	}
}

// listAccessRules has a rule for every operation of the contract. They run in order, so deletions come last.
func listAccessRules() []accessRule {
	const (
		endpoint  = `{"url": "{receiver}/moved"}`
		headers   = `{"headers": {"X-Team": "billing"}}`
		eventType = `{"description": "Changed"}`
		since     = `{"since": "{hourAgo}"}`
		named     = `{"name": "Another"}`
	)
	return slices.Concat(listSourceAccessRules(), []accessRule{
		{"checkHealth", anyone, 204, ""},
		{"getContract", anyone, 200, ""},

		{"listApplications", tenantReaders, 200, ""},
		{"getApplication", readers, 200, ""},
		{"listEndpoints", readers, 200, ""},
		{"getEndpoint", readers, 200, ""},
		{"getEndpointSecret", managers, 200, ""},
		{"getEndpointHeaders", readers, 200, ""},
		{"getEndpointAuth", readers, 200, ""},
		{"getEndpointStats", readers, 200, ""},
		{"getEndpointAttemptStats", readers, 200, ""},
		{"listEventTypes", readers, 200, ""},
		{"getEventType", readers, 200, ""},
		{"listMessages", readers, 200, ""},
		{"getMessage", readers, 200, ""},
		{"listEndpointMessages", readers, 200, ""},
		{"listMessageEndpoints", readers, 200, ""},
		{"listEndpointAttempts", readers, 200, ""},
		{"listMessageAttempts", readers, 200, ""},
		{"getAttempt", readers, 200, ""},
		{"listDeadLetters", tenantReaders, 200, ""},
		{"listApplicationDeadLetters", readers, 200, ""},
		{"listLedger", tenantReaders, 200, ""},
		{"listApplicationLedger", readers, 200, ""},
		{"listBlockedKeys", readers, 200, ""},
		{"listTasks", readers, 200, ""},
		{"getTask", readers, 200, ""},
		{"listOperationalEndpoints", tenantReaders, 200, ""},
		{"getOperationalEndpoint", tenantReaders, 200, ""},
		{"getOperationalEndpointSecret", fullKey, 200, ""},
		{"getOperationalEndpointHeaders", tenantReaders, 200, ""},
		{"listOperationalEndpointMessages", tenantReaders, 200, ""},
		{"getSettings", tenantReaders, 200, ""},
		{"getBranding", tenantReaders, 200, ""},
		{"listApiKeys", tenantReaders, 200, ""},
		{"getUsage", tenantReaders, 200, ""},
		{"listAuditLog", tenantReaders, 200, ""},
		{"exportAuditLog", tenantReaders, 200, ""},
		{"testFilter", readers, 200, `{"filter": "true", "eventType": "a", "payload": 1}`},
		{"precheckMessage", readers | senders, 200, `{"eventType": "a"}`},
		{"countRecoverFailed", managers, 200, since},
		{"countReplayMissing", managers, 200, since},
		{"countBulkReplay", managers, 200, since},

		{"sendMessage", senders, 202, `{"eventType": "a", "payload": 1}`},
		{"sendBatch", senders, 200, `{"messages": [{"app": "{app}", "eventType": "a", "payload": 1}]}`},
		{"sendExample", managers, 202, `{"eventType": "surehook.ping"}`},
		{"skipDelivery", managers, 204, ""},
		{"resendMessage", managers, 202, ""},
		{"recoverFailed", managers, 202, since},
		{"recoverOperationalFailed", fullKey, 202, since},
		{"replayMissing", managers, 202, since},
		{"bulkReplay", managers, 202, since},

		{"createApplication", fullKey, 201, named},
		{"putApplication", fullKey, 200, named},
		{"patchApplication", fullKey, 200, named},
		{"createEndpoint", managers, 201, endpoint},
		{"putEndpoint", managers, 200, `{"url": "{endpointURL}", "description": "Replaced"}`},
		{"patchEndpoint", managers, 200, `{"description": "Patched"}`},
		{"verifyEndpoint", managers, 200, ""},
		{"rotateEndpointSecret", managers, 200, ""},
		{"deletePreviousEndpointSecrets", managers, 204, ""},
		{"putEndpointHeaders", managers, 204, headers},
		{"patchEndpointHeaders", managers, 204, headers},
		{"putEndpointAuth", managers, 200, `{"oauth2": {"tokenUrl": "{receiver}/token", "clientId": "id", "clientSecret": "secret"}}`},
		{"deleteEndpointAuth", managers, 204, ""},
		{"createOperationalEndpoint", fullKey, 201, endpoint},
		{"putOperationalEndpoint", fullKey, 200, endpoint},
		{"patchOperationalEndpoint", fullKey, 200, endpoint},
		{"rotateOperationalEndpointSecret", fullKey, 200, ""},
		{"deletePreviousOperationalEndpointSecrets", fullKey, 204, ""},
		{"putOperationalEndpointHeaders", fullKey, 204, headers},
		{"patchOperationalEndpointHeaders", fullKey, 204, headers},
		{"createEventType", fullKey, 201, `{"name": "made", "description": "Made"}`},
		{"patchEventType", fullKey, 200, eventType},
		{"deleteEventType", fullKey, 204, ""}, // only archives it
		{"putEventType", fullKey, 200, eventType},
		{"importEventTypes", fullKey, 200, `{"spec": {"openapi": "3.1.0", "webhooks": {"imported": {"post": {"description": "Imported"}}}}}`},
		{"patchBranding", fullKey, 200, `{"color": "#0f766e"}`},
		{"patchSettings", fullKey, 200, `{"svixHeaders": true}`},
		{"createApiKey", fullKey, 201, named},
		{"createPortalAccess", fullKey, 200, ""},

		{"listTenants", operatorToken, 200, ""},
		{"createTenant", operatorToken, 201, named},
		{"getTenant", operatorToken, 200, ""},
		{"patchTenant", operatorToken, 200, named},
		{"getTenantUsage", operatorToken, 200, ""},
		{"listTenantApiKeys", operatorToken, 200, ""},
		{"createTenantApiKey", operatorToken, 201, named},

		{"expungeAttempt", fullKey, 204, ""},
		{"expungeMessage", fullKey, 204, ""},
		{"expungeMessages", fullKey, 200, `{"ids": ["{message}"]}`},
		{"expungeAllMessages", fullKey, 202, ""},
		{"expirePortalTokens", fullKey, 204, ""},
		{"revokeApiKey", fullKey, 204, ""},
		{"revokeTenantApiKey", operatorToken, 204, ""},
		{"deleteOperationalEndpoint", fullKey, 204, ""},
		{"deleteEndpoint", managers, 204, ""},
		{"deleteApplication", fullKey, 204, ""},
		{"deleteTenant", operatorToken, 204, ""},
		{"logout", ownPortal | readOnlyPortal, 204, ""},
	})
}
