package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
)

// Dump writes the queue manager's definitions as an MQSC script.
func (c *Client) Dump(ctx context.Context, out io.Writer, options mqsc.DumpOptions) error {
	query := url.Values{"all": {strconv.FormatBool(options.All)}, "oneLine": {strconv.FormatBool(options.OneLine)}}
	for name, value := range map[string]string{"type": options.Type, "name": options.Name} {
		if value != "" {
			query.Set(name, value)
		}
	}
	response, err := c.send(ctx, request{method: http.MethodGet, path: "/dump?" + query.Encode()})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(out, response.Body)
	return err
}
