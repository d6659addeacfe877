package protocol

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// MasterAddrs returns each host:port of a URL such as spark://a:7077,b:7077.
func MasterAddrs(masterURL string) (addrs []string, err error) {
	list, isSpark := strings.CutPrefix(strings.TrimSuffix(masterURL, "/"), "spark://")
	for addr := range strings.SplitSeq(list, ",") {
		u, err := url.Parse("spark://" + addr)
		if !isSpark || err != nil || u.Hostname() == "" || u.Port() == "" || u.Host != addr {
			return nil, fmt.Errorf("master URL %q: want spark://HOST:PORT, such as spark://127.0.0.1:7077, "+
				"or spark://HOST:PORT,HOST:PORT with a standby", masterURL)
		}
		if !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	return addrs, nil
}
