package main

import (
	"errors"

	"github.com/surehook/surehook/sdk/client"
)

// clientFlags belong to the commands that work through the API.
type clientFlags struct {
	URL    string `env:"SUREHOOK_URL" name:"url" default:"http://127.0.0.1:8071" placeholder:"URL" help:"The Surehook server (default: ${default})."`
	APIKey string `env:"SUREHOOK_API_KEY" name:"api-key" secret:"" placeholder:"KEY" help:"The tenant's API key. The variable keeps it out of the process list."`
}

func (f *clientFlags) newClient(options ...client.Option) (*client.Client, error) {
	if f.APIKey == "" {
		return nil, errors.New("no API key: set SUREHOOK_API_KEY or pass --api-key")
	}
	return client.New(f.URL, f.APIKey, options...)
}
