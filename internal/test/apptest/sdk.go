package apptest

import (
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/sdk/client"
)

// SDK returns the Go client for the same server and token.
func (c *Client) SDK(options ...client.Option) *client.Client {
	c.t.Helper()
	sdk, err := client.New(c.URL, c.Token, options...)
	require.NoError(c.t, err)
	return sdk
}
