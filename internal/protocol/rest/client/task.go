package client

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluicemq/sluice/internal/admin/deadletter"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// follow runs a task on the server, and hands see each of its results. The task
// stops when see fails or ctx ends, but perhaps after a result that see never has.
func follow[T any](ctx context.Context, c *Client, r request, see func(T) error) error {
	response, err := c.send(ctx, r)
	if err != nil {
		return interrupted(ctx, err)
	}
	defer response.Body.Close()
	for lines := jsontext.NewDecoder(response.Body); ; {
		var end wire.End
		var result T
		line, err := lines.ReadValue()
		if err == nil {
			err = json.Unmarshal(line, &end)
		}
		if err == nil && !end.End {
			err = json.Unmarshal(line, &result)
		}
		switch {
		case err != nil:
			return interrupted(ctx, c.broken(err))
		case end.Problem != nil:
			return end.Problem
		case end.End:
			return nil
		}
		if err := see(result); err != nil {
			return err
		}
	}
}

// A Move says which messages to move, and where.
type Move struct {
	From  string
	To    mq.Destination
	Match GetOptions // its ids and selector
	Most  int        // 0 for all
	Copy  bool
}

// Move returns how many messages it knows to have been moved. Whatever happens,
// each message is on one queue or the other.
func (c *Client) Move(ctx context.Context, m Move) (moved int, err error) {
	q := query{}.set("to", m.To.Queue).set("queueManager", m.To.QueueManager).set("copy", m.Copy).set("max", m.Most).
		set("selector", m.Match.Selector).set("messageId", m.Match.MessageID).set("correlationId", m.Match.CorrelationID)
	err = follow(ctx, c, request{method: http.MethodPost, path: queuePath(m.From, "moves") + q.String()}, func(count wire.Count) error {
		moved = count.Committed
		return nil
	})
	return moved, err
}

// DeadLetters lists, replays or discards messages on a dead-letter queue.
func (c *Client) DeadLetters(ctx context.Context, action deadletter.Action, which wire.DeadLetters, see func(deadletter.Outcome) error) error {
	body, err := json.Marshal(which)
	if err != nil {
		return err
	}
	return follow(ctx, c, request{http.MethodPost, "/dead-letters/" + string(action), wire.JSONType, body}, see)
}

// FollowRules has the server follow a rules table, until its WAIT is over or ctx ends.
func (c *Client) FollowRules(ctx context.Context, table []byte, queue string, dryRun bool, see func(deadletter.Outcome) error) error {
	path := "/dead-letters/rules" + query{}.set("queue", queue).set("dryRun", dryRun).String()
	return follow(ctx, c, request{http.MethodPost, path, "text/plain; charset=utf-8", table}, see)
}
