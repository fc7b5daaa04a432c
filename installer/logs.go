package installer

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"cluster/configgen"
	"cluster/installer/agent"
	"cluster/installer/facts"
	"cluster/inventory"
)

const followPoll = time.Second

// LogOptions select from the daemons' logs.
type LogOptions struct {
	Daemons []string // none: all
	Lines   int      // of each host; zero: all
	Since   string   // as journalctl takes it
	Follow  bool
}

// DaemonNames lists what LogOptions.Daemons may hold.
func DaemonNames() []string {
	var names []string
	for _, unit := range configgen.AllServices() {
		names = append(names, daemonName(string(unit)))
	}
	return names
}

func (o LogOptions) units() ([]string, error) {
	for _, name := range o.Daemons {
		if !slices.Contains(DaemonNames(), name) {
			return nil, fmt.Errorf("unknown daemon %q: the daemons are %s", name, strings.Join(DaemonNames(), ", "))
		}
	}
	var units []string
	for _, unit := range configgen.AllServices() {
		if len(o.Daemons) == 0 || slices.Contains(o.Daemons, daemonName(string(unit))) {
			units = append(units, string(unit))
		}
	}
	return units, nil
}

// Logs writes the journals of the hosts as one, in the order of time. It goes on without a host that fails.
func (s *Session) Logs(ctx context.Context, hosts []inventory.Host, options LogOptions, w io.Writer) error {
	units, err := options.units()
	if err != nil {
		return err
	}
	targets := targetsOf(hosts)
	s.connectAll(ctx, targets)
	query := agent.LogQuery{Units: units, Lines: options.Lines, Since: options.Since}
	cursors := map[*target]string{}
	for {
		for _, line := range readLogs(ctx, targets, query, cursors) {
			fmt.Fprintf(w, "%s %s %s: %s\n", line.Time.Local().Format("2006-01-02 15:04:05.000"), line.from.Name,
				daemonName(line.Unit), facts.Printable(line.Message))
			cursors[line.from] = line.Cursor
		}
		if !options.Follow || len(alive(targets)) == 0 && ctx.Err() == nil {
			return failures(targets)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followPoll):
		}
	}
}

type logLine struct {
	agent.LogEntry
	from *target
}

func readLogs(ctx context.Context, targets []*target, query agent.LogQuery, cursors map[*target]string) []logLine {
	var mu sync.Mutex
	var lines []logLine
	each(targets, func(t *target) {
		query := query
		query.After = cursors[t]
		var entries []agent.LogEntry
		entries, t.err = agent.ReadLog.Call(ctx, t.agent, query)
		mu.Lock()
		defer mu.Unlock()
		for _, entry := range entries {
			lines = append(lines, logLine{entry, t})
		}
	})
	slices.SortStableFunc(lines, func(a, b logLine) int { return a.Time.Compare(b.Time) })
	return lines
}
