package main

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/surehook/surehook/internal/cli/listen"
)

// listenCommand's variables have a prefix of their own: SUREHOOK_LISTEN is the
// server's address, and both may be started from one shell.
type listenCommand struct {
	Listen string `env:"SUREHOOK_LISTEN_ADDRESS" default:"127.0.0.1:8072" placeholder:"ADDR" help:"Address to receive webhooks on (default: ${default})."`
	listen.Options
}

func (c *listenCommand) Run(ctx context.Context) error {
	receiver, err := listen.New(c.Options, os.Stdout)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	return receiver.Serve(ctx, listener, os.Stderr)
}
