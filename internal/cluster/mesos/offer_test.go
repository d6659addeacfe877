package mesos

import (
	"encoding/json/v2"
	"testing"
)

func TestConstraints(t *testing.T) {
	var o offer
	if err := json.Unmarshal([]byte(`{"attributes": [
		{"name": "os", "type": "TEXT", "text": {"value": "debian"}},
		{"name": "disks", "type": "SCALAR", "scalar": {"value": 4}},
		{"name": "zones", "type": "SET", "set": {"item": ["a", "b"]}},
		{"name": "floors", "type": "RANGES", "ranges": {"range": [{"begin": 1, "end": "3"}]}}]}`), &o); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"": true, "os": true, "gpu": false, "os:centos, debian;": true, "os:centos": false, "os:debian;gpu": false,
		"disks:4": true, "disks:5": false, "disks:many": false, "zones:b,a": true, "zones:a,c": false, "floors:3": true, "floors:4": false,
	} {
		constraints, err := parseConstraints(text)
		if unmet := (need{constraints: constraints}).unmet(&o); err != nil || (unmet == "") != want {
			t.Errorf("%q gives %q, %v", text, unmet, err)
		}
	}
}

func TestMasterURLs(t *testing.T) {
	for url, want := range map[string]bool{
		"mesos://a:5050": true, "mesos://a:5050/": true, "mesos://https://a:5050,[::1]:5050": true, "mesos://zk://a:2181,b:2181/x/mesos": true,
		"mesos://a": false, "mesos://": false, "mesos://zk://a:2181": false, "mesos://ftp://a:1": false, "mesos://a:1/x": false, "mesos://zk://u:p@a:1/x": false,
	} {
		if _, err := parseMasters(url); (err == nil) != want {
			t.Errorf("%s gives %v", url, err)
		}
	}
}
