package mq_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/sluicemq/sluice/mq"
	"github.com/sluicemq/sluice/server"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A request is answered in one unit of work, on a temporary queue of its sender's.
func Example_requestAndReply() {
	ctx, data := context.Background(), must(os.MkdirTemp("", "sluice"))
	defer os.RemoveAll(data)
	running := must(server.Start(ctx, server.Config{Data: data, Logger: slog.New(slog.DiscardHandler)}))
	defer running.Close()
	const requests = "SYSTEM.DEFAULT.LOCAL.QUEUE"

	client := must(running.Connect(mq.ConnectOptions{}))
	replies := must(client.Open(ctx, "SYSTEM.DEFAULT.MODEL.QUEUE", mq.OpenInput))
	request := mq.NewMessage([]byte("balance?"))
	request.Type, request.ReplyToQueue = mq.Request, replies.Names().Name
	request.Properties.Set("account", int64(4711))
	must(0, client.Put1(ctx, mq.ObjectDescriptor{Name: requests}, request, mq.PutOptions{}))

	bank := must(running.Connect(mq.ConnectOptions{}))
	inbox := must(bank.OpenObject(ctx, mq.ObjectDescriptor{Name: requests, Selector: "account < 5000"}, mq.OpenInput))
	asked := must(inbox.Get(ctx, mq.GetOptions{Syncpoint: true, Properties: mq.PropertiesApart}))
	account, _ := asked.Properties.Get("account")
	sender := mq.ObjectDescriptor{Name: asked.ReplyToQueue, QueueManager: asked.ReplyToQueueManager}
	must(0, bank.Put1(ctx, sender, asked.NewReply(fmt.Appendf(nil, "%d has 12.50", account)), mq.PutOptions{Syncpoint: true}))
	must(0, bank.Commit(ctx))

	reply := must(replies.Get(ctx, mq.GetOptions{CorrelationID: request.MessageID, Wait: 5 * time.Second}))
	fmt.Println(string(reply.Body))
	// Output: 4711 has 12.50
}
