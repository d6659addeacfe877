package protocol

import (
	"fmt"
	"net/url"
	"strings"
)

// MasterAddr returns the host:port of a spark://HOST:PORT URL.
func MasterAddr(masterURL string) (string, error) {
	if strings.Contains(masterURL, ",") {
		return "", fmt.Errorf("master URL %q: standby masters are not supported yet", masterURL)
	}
	u, err := url.Parse(masterURL)
	if err != nil || u.Hostname() == "" || u.Port() == "" || strings.TrimSuffix(masterURL, "/") != "spark://"+u.Host {
		return "", fmt.Errorf("master URL %q: want spark://HOST:PORT, such as spark://127.0.0.1:7077", masterURL)
	}
	return u.Host, nil
}
