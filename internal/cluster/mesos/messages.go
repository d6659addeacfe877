package mesos

import "slices"

// These are the parts of Mesos's v1 messages that Iskra uses, in their JSON form.

type id struct {
	Value string `json:"value"`
}

type call struct {
	Type        string       `json:"type"`
	Framework   id           `json:"framework_id,omitzero"`
	Subscribe   *subscribe   `json:"subscribe,omitzero"`
	Accept      *answer      `json:"accept,omitzero"`
	Decline     *answer      `json:"decline,omitzero"`
	Kill        *taskRef     `json:"kill,omitzero"`
	Acknowledge *acknowledge `json:"acknowledge,omitzero"`
	Reconcile   *reconcile   `json:"reconcile,omitzero"`
}

type subscribe struct {
	Framework frameworkInfo `json:"framework_info"`
}

type frameworkInfo struct {
	ID              id           `json:"id,omitzero"`
	User            string       `json:"user"`
	Name            string       `json:"name"`
	FailoverTimeout float64      `json:"failover_timeout"`
	Checkpoint      bool         `json:"checkpoint"`
	Roles           []string     `json:"roles"`
	Capabilities    []capability `json:"capabilities"`
	Hostname        string       `json:"hostname,omitzero"`
	Principal       string       `json:"principal,omitzero"`
	Page            string       `json:"webui_url,omitzero"`
	Labels          labels       `json:"labels,omitzero"`
}

type capability struct {
	Type string `json:"type"`
}

type labels struct {
	Labels []label `json:"labels"`
}

type label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (l labels) get(key string) string {
	if i := slices.IndexFunc(l.Labels, func(l label) bool { return l.Key == key }); i >= 0 {
		return l.Labels[i].Value
	}
	return ""
}

type answer struct {
	Offers     []id        `json:"offer_ids"`
	Operations []operation `json:"operations,omitzero"`
	Filters    struct {
		RefuseSeconds float64 `json:"refuse_seconds"`
	} `json:"filters"`
}

type operation struct {
	Type   string `json:"type"`
	Launch struct {
		Tasks []task `json:"task_infos"`
	} `json:"launch"`
}

type taskRef struct {
	Task  id `json:"task_id"`
	Agent id `json:"agent_id,omitzero"`
}

type acknowledge struct {
	taskRef
	UUID []byte `json:"uuid"`
}

type reconcile struct {
	Tasks []taskRef `json:"tasks"`
}

type task struct {
	taskRef
	Name      string     `json:"name"`
	Resources []resource `json:"resources"`
	Command   command    `json:"command"`
	Container *container `json:"container,omitzero"`
	Labels    labels     `json:"labels,omitzero"`
}

type command struct {
	Shell       bool     `json:"shell"`
	Value       string   `json:"value"`
	Arguments   []string `json:"arguments,omitzero"`
	URIs        []uri    `json:"uris,omitzero"`
	Environment struct {
		Variables []variable `json:"variables"`
	} `json:"environment"`
}

type uri struct {
	Value string `json:"value"`
	Cache bool   `json:"cache"`
}

type variable struct {
	Name   string  `json:"name"`
	Type   string  `json:"type"`
	Value  string  `json:"value,omitzero"`
	Secret *secret `json:"secret,omitzero"`
}

type secret struct {
	Type  string `json:"type"`
	Value struct {
		Data []byte `json:"data"`
	} `json:"value"`
}

type container struct {
	Type    string   `json:"type"`
	Volumes []volume `json:"volumes,omitzero"`
	Mesos   struct {
		Image *image `json:"image,omitzero"`
	} `json:"mesos"`
}

type image struct {
	Type   string `json:"type"`
	Cached bool   `json:"cached"`
	Docker struct {
		Name string `json:"name"`
	} `json:"docker"`
}

type volume struct {
	Mode          string `json:"mode"`
	ContainerPath string `json:"container_path"`
	HostPath      string `json:"host_path"`
}

type event struct {
	Type       string `json:"type"`
	Subscribed struct {
		Framework        id      `json:"framework_id"`
		HeartbeatSeconds float64 `json:"heartbeat_interval_seconds"`
	} `json:"subscribed"`
	Offers struct {
		Offers []offer `json:"offers"`
	} `json:"offers"`
	Update struct {
		Status status `json:"status"`
	} `json:"update"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

type status struct {
	taskRef
	State   string `json:"state"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	UUID    []byte `json:"uuid"`
}

func (s status) hasEnded() bool {
	return !slices.Contains([]string{"TASK_STAGING", "TASK_STARTING", "TASK_RUNNING", "TASK_KILLING"}, s.State)
}

// String is in Mesos's words.
func (s status) String() string {
	text := "Mesos reports " + s.State
	if s.Reason != "" {
		text += " (" + s.Reason + ")"
	}
	if s.Message != "" {
		text += ": " + s.Message
	}
	return text
}
