// Command payments turns a gateway's "payment captured" webhook into exactly one invoice and one notification. See
// README.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/surehook/surehook/sdk/receiver"
)

// service is one of the three receivers.
type service struct {
	name, defaultAddress string
	handle               receiver.Handler
}

var (
	shop          = service{"shop", "127.0.0.1:9001", recordPayment}
	invoicing     = service{"invoicing", "127.0.0.1:9002", issueInvoice}
	notifications = service{"notifications", "127.0.0.1:9003", notifyCustomer}
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 3 && args[0] == "pay" {
		return simulatePayments(ctx, args[1], args[2])
	}
	switch strings.Join(args, " ") {
	case "setup":
		return setUp(ctx)
	case shop.name:
		return shop.serve(ctx)
	case invoicing.name:
		return invoicing.serve(ctx)
	case notifications.name:
		return notifications.serve(ctx)
	default:
		return errors.New("usage: payments setup | shop | invoicing | notifications | pay FIRST LAST")
	}
}

func (s service) envName(suffix string) string { return strings.ToUpper(s.name) + "_" + suffix }
func (s service) getAddress() string {
	return cmp.Or(os.Getenv(s.envName("ADDRESS")), s.defaultAddress)
}

// serve stores incoming webhooks, and runs the handler once for each.
func (s service) serve(ctx context.Context) error {
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	// The services share a database here, so each needs a schema of its own for the events that it has seen.
	hooks, err := receiver.New(ctx, pool, receiver.Config{Secrets: []string{os.Getenv(s.envName("SECRET"))}, Schema: s.name + "_webhooks"})
	if err != nil {
		return err
	}

	server := &http.Server{Addr: s.getAddress(), Handler: hooks, ReadTimeout: 10 * time.Second}
	defer server.Close()
	stopped := make(chan error, 2)
	go func() { stopped <- server.ListenAndServe() }()
	go func() { stopped <- hooks.Run(ctx, s.handle) }()
	log.Printf("%s is at http://%s", s.name, server.Addr)
	return <-stopped
}
