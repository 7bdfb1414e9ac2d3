package api

import (
	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/model/apperr"
)

// addUnsupportedRoutes registers an error for each Svix route that Surehook does not implement.
func (a *API) addUnsupportedRoutes() {
	for _, path := range []string{endpointPath + "/oauth", endpointPath + "/mtls"} {
		a.router.Any(path, newUnsupportedHandler("; use the endpoint's /auth"))
	}
	// Other methods on this path address the message whose eventId is "batch".
	a.router.POST(appPath+"/msg/batch", newUnsupportedHandler("; use "+basePath+"/msg/batch, which returns a result for each message"))

	paths := []string{endpointPath + "/transformation", endpointPath + "/auto-config", basePath + "/auth/stream-logout",
		sourcePath + "/endpoint/:endpoint/transformation"}
	for _, tree := range []string{
		basePath + "/stream", basePath + "/auth/stream", basePath + "/auth/stream-portal-access", basePath + "/connector",
		basePath + "/environment", basePath + "/stats", appPath + "/autoconfig", appPath + "/destination",
		appPath + "/integration", appPath + "/mcp-events", appPath + "/poller", appPath + "/polling-endpoint",
	} {
		paths = append(paths, tree, tree+"/*")
	}
	for _, path := range paths {
		a.router.Any(path, newUnsupportedHandler(""))
	}
}

func newUnsupportedHandler(hint string) echo.HandlerFunc {
	return func(echo.Context) error {
		return apperr.New(apperr.Unsupported, "this Svix route is not supported by Surehook%s", hint)
	}
}
