package slurmconf

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"slices"
	"strings"

	"cluster/runtime/model"
)

// cluster gathers the keys that apply to the whole cluster.
type cluster struct {
	model.Settings
	written map[string]string // the values in the file, by the names in the table

	legacy                            [2]model.Host // ControlMachine and BackupController
	controllerPort, dbdPort, nodePort uint16
	disableRootJobs                   bool
	limitsExcepted                    bool
	nodeCount                         int
}

func newCluster() *cluster {
	s := &cluster{written: map[string]string{}}
	clusterKeys().applyDefaults(s)
	return s
}

func (s *cluster) set(setting model.Setting) error {
	k, err := clusterKeys().lookup(setting.Key)
	if err != nil {
		if name := misplaced(setting.Key); name != "" {
			return fmt.Errorf("%s belongs on a line that starts with %s=", setting.Key, name)
		}
		return err
	}
	earlier, repeated := s.written[k.Name]
	s.written[k.Name] = setting.Value
	err = k.apply(s, setting.Value)
	if err == nil && repeated && earlier != setting.Value && !accumulates(k.Name) {
		return caveat(fmt.Sprintf("%s=%.80s replaces the earlier %s=%.80s", k.Name, setting.Value, k.Name, earlier))
	}
	return err
}

// misplaced returns the first key of the kind of line that name belongs on, if there is one.
func misplaced(name string) string {
	for _, section := range []Section{NodeSection, PartitionSection, NodeSetSection, DownNodesSection} {
		if Classify(section, name).Support != Unknown {
			return Keys(section)[0].Name
		}
	}
	return ""
}

// finish fills in what depends on several keys.
func (s *cluster) finish() error {
	if len(s.Controllers) == 0 {
		for _, host := range s.legacy {
			for _, name := range splitList(host.Name) {
				s.Controllers = append(s.Controllers, model.Host{Name: name, Address: cmp.Or(host.Address, name)})
			}
		}
	}
	for i := range s.Controllers {
		s.Controllers[i].Port = s.controllerPort
	}
	if _, written := s.written["SelectTypeParameters"]; s.WholeNodes && !written {
		s.WholeCores, s.TrackMemory = false, false
	}
	var err error
	switch s.Hooks.CompletionLog, err = s.completionLog(); {
	case err != nil:
		return err
	case s.ClusterName == "":
		return errors.New("ClusterName is missing")
	case len(s.Controllers) == 0:
		return errors.New("SlurmctldHost is missing")
	case s.FirstJobID > s.MaxJobID:
		return errors.New("FirstJobId is above MaxJobId")
	}
	for _, pair := range []string{"DefMemPer", "MaxMemPer"} {
		if !isOff(s.written[pair+"CPU"]) && !isOff(s.written[pair+"Node"]) {
			return caveat(pair + "CPU and " + pair + "Node exclude each other; the later one is used")
		}
	}
	return nil
}

// placeDbd completes the dbd's host, which may be given by the name or the address of another host.
// It is named as the controller would reach it, so localhost is the controller.
func (s *cluster) placeDbd(nodes []model.NodeConfig) {
	dbd := &s.Dbd
	if dbd.Address == "" && (dbd.Name == "" || dbd.Name == "localhost" || dbd.Name == "127.0.0.1") {
		dbd.Name = s.Controllers[0].Name
	}
	adopt := func(name, address string) {
		if dbd.Address == "" && (dbd.Name == name || dbd.Name == address) {
			dbd.Name, dbd.Address = name, address
		}
	}
	for _, host := range s.Controllers {
		adopt(host.Name, host.Address)
	}
	for i := range nodes {
		adopt(nodes[i].Name, nodes[i].Address)
	}
	dbd.Address, dbd.Port = cmp.Or(dbd.Address, dbd.Name), s.dbdPort
}

func setClusterName(s *cluster, text string) error {
	s.ClusterName = strings.ToLower(text)
	return checkName(text)
}

// parseHost reads NAME or NAME(ADDRESS).
func parseHost(text string) (model.Host, error) {
	name, rest, hasAddress := strings.Cut(text, "(")
	address, closed := strings.CutSuffix(rest, ")")
	if hasAddress && (!closed || address == "") {
		return model.Host{}, errors.New("neither NAME nor NAME(ADDRESS)")
	}
	return model.Host{Name: name, Address: address}, checkName(name)
}

func addControllers(s *cluster, text string) error {
	for _, item := range splitList(text) {
		host, err := parseHost(item)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(s.Controllers, func(h model.Host) bool { return h.Name == host.Name }) {
			return fmt.Errorf("%s is named twice", host.Name)
		}
		host.Address = cmp.Or(host.Address, host.Name)
		s.Controllers = append(s.Controllers, host)
	}
	return nil
}

func setDbdHost(s *cluster, text string) error {
	if text == "" {
		return nil
	}
	return setParsed(&s.Dbd, text, parseHost)
}

func setMailServer(s *cluster, text string) error {
	if !strings.Contains(text, ":") && text != "" {
		text += ":25"
	}
	var number uint16
	if host, port, err := net.SplitHostPort(text); text != "" && (err != nil || host == "" || setPort(&number, port) != nil) {
		return errors.New("neither HOST nor HOST:PORT")
	}
	s.MailServer = text
	return nil
}

func setMailFrom(s *cluster, text string) error {
	if _, err := mail.ParseAddress(text); err != nil && text != "" {
		return errors.New("not a mail address such as slurm@example.org")
	}
	s.MailFrom = text
	return nil
}

func partLimitNames() []string { return []string{"NO", "ANY", "ALL"} }

func setEnforcePartLimits(s *cluster, text string) error {
	var on bool
	if setBool(&on, text) == nil {
		text = choose(on, "ANY", "NO")
	}
	return setChoice(&s.EnforcePartLimits, text, partLimitNames()...)
}

func setLicenses(s *cluster, text string) error {
	s.Licenses = nil
	places := map[string]int{}
	for _, item := range splitList(strings.ReplaceAll(text, ";", ",")) {
		name, count, counted := strings.Cut(item, ":")
		license := model.License{Name: name}
		if err := setNumber(&license.Count, choose(counted, count, "1"), 0, 1<<32-1); err != nil || name == "" {
			return fmt.Errorf("%.60q is neither NAME nor NAME:COUNT", item)
		}
		if i, repeated := places[name]; repeated {
			s.Licenses[i].Count += license.Count
			continue
		}
		places[name] = len(s.Licenses)
		s.Licenses = append(s.Licenses, license)
	}
	return nil
}
