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
)

func main() {
	address := flag.String("address", "", "the member's HOST:PORT")
	connections := flag.Int("connections", 1, "how many connections the clients share")
	first, end := flag.Int("first", 0, "the first lease's number"), flag.Int("end", 1, "one past the last")
	flag.Parse()
	if err := run(*address, *connections, *first, *end); err != nil {
		log.Fatal(err)
	}
}

func run(address string, connections, first, end int) (err error) {
	const day = 24 * 60 * 60
	ctx := context.Background()
	clients, leases := make([]*etcd.Client, connections), make([]etcd.LeaseID, load.Clients)
	for i := range clients {
		clients[i], err = etcd.New(etcd.Config{Endpoints: []string{address}})
		if err != nil {
			return err
		}
	}
	for i := range leases {
		granted, err := clients[i%connections].Grant(ctx, day)
		if err != nil {
			return err
		}
		leases[i] = granted.ID
	}
	result, err := load.Run(first, end, func(client, lease int) error {
		key := fmt.Sprintf("/leases/goal-%06d", lease)
		reply, err := clients[client%connections].Txn(ctx).
			If(etcd.Compare(etcd.CreateRevision(key), "=", 0)).
			Then(etcd.OpPut(key, fmt.Sprint("client", client), etcd.WithLease(leases[client]))).Commit()
		if err == nil && !reply.Succeeded {
			return errors.New(key + " is taken")
		}
		return err
	})
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
