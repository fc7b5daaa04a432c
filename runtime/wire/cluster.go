package wire

import "cluster/runtime/model"

// Done is the reply to a request that has nothing to report.
type Done struct{}

// Ping asks whether the controller serves. The reply is Pong.
type Ping struct{}

// Op implements Request.
func (*Ping) Op() Op { return OpPing }

// Pong describes the controller that answered.
type Pong struct {
	Cluster string     `msg:"1,omitempty"`
	Host    string     `msg:"2,omitempty"`
	Version string     `msg:"3,omitempty"`
	Started model.Time `msg:"4,omitempty"`
}

// ListNodes asks for all nodes and partitions. The reply is NodeList.
type ListNodes struct{}

// Op implements Request.
func (*ListNodes) Op() Op { return OpListNodes }

// NodeList is the cluster's nodes and partitions, each in their configured order.
type NodeList struct {
	Nodes      []*model.Node   `msg:"1,omitempty"`
	Partitions []PartitionInfo `msg:"2,omitempty"`
	Cluster    Cluster         `msg:"3"`
}

// PartitionInfo is a partition with its members.
type PartitionInfo struct {
	Partition   *model.Partition  `msg:"1,omitempty"`
	Nodes       []int             `msg:"2,omitempty"` // positions in NodeList.Nodes
	Visible     bool              `msg:"3,omitempty"` // neither hidden nor closed to the caller's groups, or the caller administers
	PreemptMode model.PreemptMode `msg:"4,omitempty"` // its own, or else the cluster's
}

// UpdateNodes changes nodes. The reply is Done.
type UpdateNodes struct {
	Update model.NodeUpdate `msg:"1,omitempty"`
}

// Op implements Request.
func (*UpdateNodes) Op() Op { return OpUpdateNodes }

// ChangePartition creates, updates or deletes a partition, until the configuration is next read. The reply
// is Done.
type ChangePartition struct {
	Name     string          `msg:"1,omitempty"`
	Create   bool            `msg:"2,omitempty"`
	Delete   bool            `msg:"3,omitempty"`
	Settings []model.Setting `msg:"4,omitempty"` // with the keys and values of a partition's line in slurm.conf
}

// Op implements Request.
func (*ChangePartition) Op() Op { return OpChangePartition }

// GetConfig asks for the settings in force. The reply is ConfigList.
type GetConfig struct{}

// Op implements Request.
func (*GetConfig) Op() Op { return OpGetConfig }

// ConfigList is the reply to GetConfig.
type ConfigList struct {
	Settings   []model.Setting `msg:"1,omitempty"`
	Updated    model.Time      `msg:"2,omitempty"`
	NextJobID  model.JobID     `msg:"3,omitempty"`
	Controller Pong            `msg:"4,omitempty"`
}

// Reconfigure makes the controller read slurm.conf again. The reply is Done.
type Reconfigure struct{}

// Op implements Request.
func (*Reconfigure) Op() Op { return OpReconfigure }

// ListLicenses asks for the licenses. The reply is LicenseList.
type ListLicenses struct{}

// Op implements Request.
func (*ListLicenses) Op() Op { return OpListLicenses }

// LicenseList gives the licenses configured and in use, in the same order.
type LicenseList struct {
	Total    []model.License `msg:"1,omitempty"`
	Used     []model.License `msg:"2,omitempty"`
	Reserved []model.License `msg:"3,omitempty"` // by the reservations that last now, in any order
}

// Lookup asks the relay for users and groups of its host, each by name or number. The reply is Accounts.
type Lookup struct {
	Users  []string `msg:"1,omitempty"`
	Groups []string `msg:"2,omitempty"`
}

// Op implements Request.
func (*Lookup) Op() Op { return OpLookup }

// Accounts answers Lookup item by item. An item that does not exist has an empty name.
type Accounts struct {
	Users  []model.Owner `msg:"1,omitempty"` // with each user's primary group
	Groups []model.Owner `msg:"2,omitempty"` // only GID and Group
	Proper []string      `msg:"3,omitempty"` // the full name of each of Users
}
