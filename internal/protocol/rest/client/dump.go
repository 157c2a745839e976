package client

import (
	"context"
	"io"
	"net/http"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
)

// Dump writes the queue manager's definitions as an MQSC script.
func (c *Client) Dump(ctx context.Context, out io.Writer, options mqsc.DumpOptions) error {
	q := query{}.set("all", options.All).set("oneLine", options.OneLine).set("type", options.Type).set("name", options.Name)
	response, err := c.send(ctx, request{method: http.MethodGet, path: "/dump" + q.String()})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(out, response.Body)
	return err
}
