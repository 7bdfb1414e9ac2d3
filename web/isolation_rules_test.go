package web_test

// accessLevel is the permission that a route requires.
type accessLevel int

const (
	readAccess accessLevel = iota
	replayAccess
	writeAccess
)

// accessRule is a route's required access level, with form values for which it succeeds.
type accessRule struct {
	required accessLevel
	values   string
	// consumesFixture is set if a successful request makes the appFixture unusable.
	consumesFixture bool
	// appKind, if set, is the only application kind for which the route succeeds.
	appKind string
}

// getApplicationRules are for the routes below an application, in the portal and in the console.
func getApplicationRules() map[string]accessRule {
	const endpoint = "/endpoints/:endpoint"
	return map[string]accessRule{
		"GET ": {}, "GET /endpoints": {}, "GET /endpoints/new": {}, "GET /messages": {}, "GET /catalog": {}, "GET /catalog/:type": {},
		"GET /messages/:message": {}, "GET /messages/:message/payload": {},
		"GET " + endpoint: {}, "GET " + endpoint + "/attempts": {}, "GET " + endpoint + "/settings": {}, "GET " + endpoint + "/secret": {},
		"GET " + endpoint + "/advanced": {}, "GET " + endpoint + "/test": {}, "GET " + endpoint + "/test/:message": {},
		"GET " + endpoint + "/replay": {}, "GET " + endpoint + "/replay/:task": {},

		"POST " + endpoint + "/advanced/filter/try":      {values: "filter=true&eventType=a&payload=1"},
		"GET " + endpoint + "/replay/count":              {required: replayAccess},
		"POST " + endpoint + "/replay":                   {required: replayAccess},
		"POST " + endpoint + "/test":                     {required: replayAccess, values: "eventType=surehook.ping"},
		"POST " + endpoint + "/messages/:message/resend": {required: replayAccess},
		"POST " + endpoint + "/messages/:message/skip":   {required: replayAccess, consumesFixture: true},

		"POST /endpoints":                         {required: writeAccess, values: "url=:receiver"},
		"POST " + endpoint + "/settings":          {required: writeAccess, values: "url=:receiver"},
		"POST " + endpoint + "/headers":           {required: writeAccess, values: "name=A&value=b"},
		"POST " + endpoint + "/headers/remove":    {required: writeAccess, values: "name=A"},
		"POST " + endpoint + "/pause":             {required: writeAccess},
		"POST " + endpoint + "/resume":            {required: writeAccess},
		"POST " + endpoint + "/disable":           {required: writeAccess, consumesFixture: true},
		"POST " + endpoint + "/enable":            {required: writeAccess},
		"POST " + endpoint + "/enable-and-replay": {required: writeAccess},
		"POST " + endpoint + "/delete":            {required: writeAccess, consumesFixture: true},
		"POST " + endpoint + "/secret/reveal":     {required: writeAccess},
		"POST " + endpoint + "/secret/rotate":     {required: writeAccess},
		"POST " + endpoint + "/secret/end-old":    {required: writeAccess},
		"POST " + endpoint + "/advanced/delivery": {required: writeAccess},
		"POST " + endpoint + "/advanced/filter":   {required: writeAccess},
		"POST " + endpoint + "/advanced/auth":     {required: writeAccess},
		"POST " + endpoint + "/advanced/verify":   {required: writeAccess},

		"GET /settings":              {},
		"POST /settings":             {required: writeAccess, values: "name=Renamed"},
		"POST /portal-link":          {required: writeAccess},
		"POST /delete":               {required: writeAccess, consumesFixture: true},
		"GET /ingest":                {appKind: "source"},
		"POST /ingest/reveal":        {required: writeAccess, appKind: "source"},
		"POST /ingest/rotate-token":  {required: writeAccess, appKind: "source"},
		"POST /ingest/rotate-secret": {required: writeAccess, appKind: "source", values: "secret=another"},
	}
}

func getConsoleRules() map[string]accessRule {
	return map[string]accessRule{
		"GET ": {}, "GET /start": {}, "GET /overview": {}, "GET /failing": {}, "GET /dead-letters": {}, "GET /search": {values: "q=Owner"},
		"GET /apps": {}, "GET /sources": {}, "GET /event-types": {}, "GET /new-event-type": {}, "GET /event-types/:type": {},
		"GET /keys": {}, "GET /links": {}, "GET /settings": {}, "GET /audit": {}, "GET /audit.csv": {},

		"POST /start/application":   {required: writeAccess, values: "name=First"},
		"POST /start/:app/endpoint": {required: writeAccess, values: "url=:receiver"},
		"POST /start/:app/message":  {required: writeAccess},
		"POST /apps":                {required: writeAccess, values: "name=Another"},
		"POST /sources":             {required: writeAccess, values: "name=Another&provider=hmac&config.secret=s&config.signatureHeader=X-Sig"},
		"POST /event-types":         {required: writeAccess, values: "name=another&schemas={}"},
		"POST /event-types/:type":   {required: writeAccess, values: "description=Changed"},
		"POST /keys":                {required: writeAccess, values: "name=Another"},
		"POST /keys/:key/revoke":    {required: writeAccess},
		"POST /links":               {required: writeAccess, values: "name=Another&role=viewer"},
		"POST /links/:link/revoke":  {required: writeAccess},
		"POST /settings/delivery":   {required: writeAccess},
		"POST /settings/branding":   {required: writeAccess, values: "color=%23112233"},
	}
}
