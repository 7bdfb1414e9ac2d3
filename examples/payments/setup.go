package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/sdk/client"
	"github.com/surehook/surehook/sdk/outbox"
)

// The uids in Surehook.
const (
	sourceUID      = "gateway"
	applicationUID = "back-office"
)

// In production, make order_id unique. These tables do not, so that a duplicate would be visible.
const createTables = `
	CREATE TABLE IF NOT EXISTS orders (id text PRIMARY KEY, status text NOT NULL);
	CREATE TABLE IF NOT EXISTS invoices (order_id text NOT NULL, amount bigint NOT NULL);
	CREATE TABLE IF NOT EXISTS notifications (order_id text NOT NULL, email text NOT NULL);`

// setUp makes the tables, the source, the application and the endpoints, and prints the variables that the other
// commands need. It is safe to run again.
func setUp(ctx context.Context) error {
	db, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	if _, err := db.Exec(ctx, createTables+outbox.DefaultTable.Schema()); err != nil {
		return err
	}
	api, err := client.New(cmp.Or(os.Getenv("SUREHOOK_URL"), "http://127.0.0.1:8071"), os.Getenv("SUREHOOK_API_KEY"))
	if err != nil {
		return err
	}
	if err := routePayments(ctx, api); err != nil {
		return err
	}
	return routeOrders(ctx, api)
}

// routePayments creates the gateway's source, with the shop as its endpoint.
func routePayments(ctx context.Context, api *client.Client) error {
	gateway, err := api.PutSource(ctx, sourceUID, client.SourceIn{
		Name: "Gateway", Type: client.SourceTypeGenericWebhook, Provider: new(client.SourceProviderRazorpay),
		Config: &client.SourceConfigIn{Secret: new(os.Getenv("GATEWAY_SECRET"))},
	})
	if err != nil {
		return err
	}
	if _, err := api.PutSourceEndpoint(ctx, sourceUID, shop.name, client.EndpointPut{URL: "http://" + shop.getAddress()}); err != nil {
		return err
	}
	secret, err := api.GetSourceEndpointSecret(ctx, sourceUID, shop.name)
	if err != nil {
		return err
	}
	fmt.Printf("export INGEST_URL=%s\nexport %s=%s\n", *gateway.IngestURL, shop.envName("SECRET"), secret.Key)
	return nil
}

// routeOrders creates the application for the shop's outbox, with the other two services as its endpoints.
func routeOrders(ctx context.Context, api *client.Client) error {
	if _, err := api.PutApplication(ctx, applicationUID, client.ApplicationIn{Name: "Back office"}); err != nil {
		return err
	}
	for _, s := range []service{invoicing, notifications} {
		if _, err := api.PutEndpoint(ctx, applicationUID, s.name, client.EndpointPut{URL: "http://" + s.getAddress()}); err != nil {
			return err
		}
		secret, err := api.GetEndpointSecret(ctx, applicationUID, s.name)
		if err != nil {
			return err
		}
		fmt.Printf("export %s=%s\n", s.envName("SECRET"), secret.Key)
	}
	return nil
}
