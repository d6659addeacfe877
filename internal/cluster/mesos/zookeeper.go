package mesos

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

const zooKeeperTime = 10 * time.Second

// A zooKeeper is where masters hold their elections.
type zooKeeper struct {
	servers []string
	path    string
}

// leader returns the one address of the master that joined first.
func (z *zooKeeper) leader(ctx context.Context) ([]string, error) {
	conn, _, err := zk.Connect(z.servers, zooKeeperTime, zk.WithLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, zooKeeperTime)
	defer cancel()
	context.AfterFunc(ctx, conn.Close)
	names, _, err := conn.Children(z.path)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", z.path, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "json.info_") })
	if len(names) == 0 {
		return nil, errors.New("ZooKeeper lists no master")
	}
	data, _, err := conn.Get(z.path + "/" + slices.Min(names))
	var master struct {
		Address struct {
			Hostname string `json:"hostname"`
			IP       string `json:"ip"`
			Port     int    `json:"port"`
		} `json:"address"`
	}
	if err == nil {
		err = json.Unmarshal(data, &master)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the leader's entry: %w", err)
	}
	return []string{net.JoinHostPort(cmp.Or(master.Address.Hostname, master.Address.IP), strconv.Itoa(master.Address.Port))}, nil
}
