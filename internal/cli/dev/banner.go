package dev

import (
	"context"
	"fmt"
	"net/netip"
	"os"

	"al.essio.dev/pkg/shellescape"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/portalaccess"
)

const bannerText = `
Surehook is running at %s, with its data in %s.

%s

For the other commands and the manual's examples, set up a shell with:

  %s

Ctrl-C stops Surehook.

`

const demoText = `  API key   %[1]s
  Portal    %[2]s
  Console   %[3]s

To see a webhook arrive, start a receiver in a second terminal:

  %[4]s listen --listen %[5]s --secret %[6]s

and send it a message from a third:

  curl %[7]s/api/v1/app/demo/msg -H 'Authorization: Bearer %[1]s' -H 'Content-Type: application/json' -d '{"eventType":"invoice.paid","payload":{"amount":4200}}'`

// printBanner prints the server's URL and the getting-started instructions.
func printBanner(ctx context.Context, server *app.Server, saved *state, databaseURL string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	demo, err := setUpDemo(ctx, server, saved, program)
	if apperr.Is(err, apperr.Forbidden) {
		// Startup continues, because resuming the tenant requires the database to be running.
		demo = "The tenant Development is suspended. To end that, run: surehook tenant resume ID"
	} else if err != nil {
		return err
	}
	loadEnv, err := saved.writeEnv(program, server.URL, databaseURL)
	if err != nil {
		return err
	}
	_, err = fmt.Printf(bannerText, server.URL, saved.dir, demo, loadEnv)
	return err
}

// setUpDemo creates the demo application and endpoint if missing, and returns the instructions for a first delivery.
func setUpDemo(ctx context.Context, server *app.Server, saved *state, program string) (string, error) {
	caller, err := getOrCreateTenant(ctx, server, saved)
	if err != nil {
		return "", err
	}
	app, _, err := server.Services.Applications.CreateOrGet(ctx, caller, model.ApplicationFields{Name: "Demo", UID: "demo"})
	if err != nil {
		return "", err
	}
	// The receiver is on the next port, so that several copies can run side by side.
	receiver := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), server.Address.Port()+1)
	endpoint := model.EndpointRef{App: app.Ref(), Name: "local"}
	setURL := func(fields *endpoints.Fields) {
		fields.URL, fields.Description = "http://"+receiver.String()+"/webhook", "surehook listen, on this machine"
	}
	if _, _, err := server.Services.Endpoints.Put(ctx, caller, endpoint, endpoint.Name, setURL); err != nil {
		return "", err
	}
	secret, err := server.Services.Endpoints.GetSecret(ctx, caller, endpoint)
	if err != nil {
		return "", err
	}
	portal, err := server.Services.PortalAccess.CreateToken(ctx, caller, app.Ref(), portalaccess.Request{})
	if err != nil {
		return "", err
	}
	link := model.ConsoleLink{Name: "surehook dev", Role: model.RoleAdmin, ExpiresAt: server.Services.Clock.Now().AddDate(0, 0, 7)}
	_, console, err := server.Services.Tenants.CreateLink(ctx, caller, link)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(demoText, saved.apiKey, portal.URL, console, shellescape.Quote(program), receiver, secret.Reveal(), server.URL), nil
}

// getOrCreateTenant returns the caller for the API key in the data directory, and creates a tenant if that key is
// invalid.
func getOrCreateTenant(ctx context.Context, server *app.Server, saved *state) (access.Caller, error) {
	caller, err := server.Services.Auth.Authenticate(ctx, saved.apiKey)
	if !apperr.Is(err, apperr.Unauthenticated) {
		return caller, err
	}
	_, saved.apiKey, err = server.Services.Tenants.Create(ctx, model.Tenant{Name: "Development", Environment: model.Staging})
	if err != nil {
		return caller, err
	}
	if err := saved.write(apiKeyFile, saved.apiKey); err != nil {
		return caller, err
	}
	return server.Services.Auth.Authenticate(ctx, saved.apiKey)
}
