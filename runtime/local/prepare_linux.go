package local

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"cluster/auth"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/slurmconf"
)

const loopback = "127.0.0.1"

//go:embed default.conf
var defaultConf string

// prepare binds the daemons' sockets and writes all that they read.
func (c *cluster) prepare(conf string) (err error) {
	if c.head, err = c.dir.headName(); err != nil {
		return err
	}
	files, err := c.readConf(conf)
	if err != nil {
		return err
	}
	if files.Slurm, err = c.localize(files); err != nil {
		return err
	}
	config, warnings, err := files.Config()
	if err != nil {
		return err
	}
	if c.warnings = warnings; len(config.Nodes) == 0 {
		return fmt.Errorf("%s has no NodeName line", files.Name)
	}
	return cmp.Or(
		renameio.WriteFile(slurmconf.GresPath(c.dir.slurmConf()), []byte(slurmconf.Format(files.Gres)), 0o644),
		renameio.WriteFile(c.dir.slurmConf(), []byte(slurmconf.Format(files.Slurm)), 0o644),
		c.provision(config),
		c.linkCommands(),
	)
}

func (c *cluster) readConf(conf string) (files slurmconf.Files, err error) {
	if conf != "" {
		return slurmconf.Read(conf)
	}
	if _, err := os.Stat(c.dir.slurmConf()); !errors.Is(err, fs.ErrNotExist) {
		return slurmconf.Read(c.dir.slurmConf())
	}
	files.Name = "the default slurm.conf"
	files.Slurm, err = slurmconf.ParseLines(files.Name, defaultConf)
	return files, err
}

// localize adds the daemons, and returns slurm.conf with their sockets in place of its own addresses.
func (c *cluster) localize(files slurmconf.Files) ([]slurmconf.Line, error) {
	controllerPort, controllerErr := c.addDaemon("controller", c.dir.Head(), "controller")
	dbdPort, dbdErr := c.addDaemon("dbd", c.dir.Head(), "dbd")
	_, relayErr := c.addDaemon("relay", c.dir.Head(), "relay")
	if err := cmp.Or(controllerErr, dbdErr, relayErr); err != nil {
		return nil, err
	}
	head := c.head + "(" + loopback + ")"
	own := []model.Setting{
		{Key: "SlurmctldHost", Value: head}, {Key: "SlurmctldPort", Value: strconv.Itoa(controllerPort)},
		{Key: "AccountingStorageHost", Value: head}, {Key: "AccountingStoragePort", Value: strconv.Itoa(dbdPort)},
	}
	if !slices.ContainsFunc(files.Slurm, func(line slurmconf.Line) bool { _, named := line.Value("ClusterName"); return named }) {
		own = append(own, model.Setting{Key: "ClusterName", Value: "local"})
	}
	var lines []slurmconf.Line
	for _, line := range files.Slurm {
		line, err := c.localizeLine(line)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", line.Position, err)
		}
		if len(line.Settings) > 0 {
			lines = append(lines, line)
		}
	}
	for _, setting := range own {
		lines = append(lines, slurmconf.Line{Position: slurmconf.Position{File: files.Name}, Settings: []model.Setting{setting}})
	}
	return lines, nil
}

func (c *cluster) localizeLine(line slurmconf.Line) (slurmconf.Line, error) {
	addressKeys := []string{
		"SlurmctldHost", "SlurmctldPort", "ControlMachine", "ControlAddr", "BackupController", "BackupAddr",
		"AccountingStorageHost", "AccountingStoragePort", "NodeAddr", "Port",
	}
	section := line.Section()
	line.Settings = slices.DeleteFunc(line.Settings, func(setting model.Setting) bool {
		return slices.Contains(addressKeys, slurmconf.Classify(section, setting.Key).Name)
	})
	list, _ := line.Value("NodeName")
	if section != slurmconf.NodeSection || strings.EqualFold(list, "DEFAULT") {
		return line, nil
	}
	ports, err := c.addNodes(list)
	line.Settings = append(line.Settings, model.Setting{Key: "NodeAddr", Value: loopback}, model.Setting{Key: "Port", Value: ports})
	return line, err
}

// addNodes adds a daemon for each node of a list, and returns the list of their ports.
func (c *cluster) addNodes(list string) (string, error) {
	const headDaemons = 3
	names, err := hostlist.Expand(list)
	if err != nil {
		return "", err
	}
	if len(c.daemons)-headDaemons+len(names) > MaxNodes {
		return "", fmt.Errorf("a local cluster may have %d nodes at most", MaxNodes)
	}
	var ports []string
	for _, name := range names {
		port, err := c.addDaemon(nodeDaemon(name), c.dir.node(name), "node", "--local-boot-id", c.bootID, "--job-socket", c.dir.Head().Socket(), "--job-path", c.dir.bin())
		if err != nil {
			return "", err
		}
		ports = append(ports, strconv.Itoa(port))
	}
	return strings.Join(ports, ","), nil
}

// provision gives every host new credentials and the configuration.
func (c *cluster) provision(config *model.Config) error {
	secrets, err := auth.NewSecrets(config.Settings.ClusterName, time.Now())
	if err != nil {
		return err
	}
	provide := func(root paths.Root, host string, roles auth.Roles) error {
		return cmp.Or(
			secrets.Provision(root, host, roles),
			relink(c.dir.slurmConf(), root.SlurmConf()),
			relink(slurmconf.GresPath(c.dir.slurmConf()), slurmconf.GresPath(root.SlurmConf())),
		)
	}
	for _, node := range config.Nodes {
		if err := provide(c.dir.node(node.Name), node.Name, auth.Compute); err != nil {
			return err
		}
	}
	return cmp.Or(
		provide(c.dir.Head(), c.head, auth.Controller|auth.Dbd|auth.Login),
		os.MkdirAll(filepath.Dir(c.dir.Head().Socket()), 0o755),
	)
}
