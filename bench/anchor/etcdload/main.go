// Command etcdload takes leases from etcd as its users do, by compare-and-put on
// a reused lease through its gRPC client, and prints the figures as JSON. It is
// a program apart because that client cannot be linked with gossipsub.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/qedmesh/qedmesh/bench/anchor/load"
	"github.com/qedmesh/qedmesh/bench/must"
)

func main() {
	address := flag.String("address", "", "the member's HOST:PORT")
	connections := flag.Int("connections", 1, "how many connections the clients share")
	first, end := flag.Int("first", 0, "the first lease's number"), flag.Int("end", 1, "one past the last")
	flag.Parse()
	if err := must.Try(func() { run(*address, *connections, *first, *end) }); err != nil {
		log.Fatal(err)
	}
}

func run(address string, connections, first, end int) {
	const day = 24 * 60 * 60
	ctx := context.Background()
	clients, leases := make([]*etcd.Client, connections), make([]etcd.LeaseID, load.Clients)
	for i := range clients {
		clients[i] = must.Get(etcd.New(etcd.Config{Endpoints: []string{address}}))
	}
	for i := range leases {
		granted := must.Get(clients[i%connections].Grant(ctx, day))
		leases[i] = granted.ID
	}
	result := must.Get(load.Run(first, end, func(client, lease int) error {
		key := fmt.Sprintf("/leases/goal-%06d", lease)
		reply, err := clients[client%connections].Txn(ctx).
			If(etcd.Compare(etcd.CreateRevision(key), "=", 0)).
			Then(etcd.OpPut(key, fmt.Sprint("client", client), etcd.WithLease(leases[client]))).Commit()
		if err == nil && !reply.Succeeded {
			return errors.New(key + " is taken")
		}
		return err
	}))
	must.Do(json.NewEncoder(os.Stdout).Encode(result))
}
