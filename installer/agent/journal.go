package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"cluster/installer/tool"
)

// journalText is a field of journalctl's JSON, which is an array of numbers unless it is printable.
type journalText string

func (t *journalText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw []byte
	err := json.Unmarshal(data, &raw)
	*t = journalText(raw)
	return err
}

func readLog(_ context.Context, query LogQuery) ([]LogEntry, error) {
	args := []string{"--no-pager", "--quiet", "--all", "--output=json", "--output-fields=MESSAGE,UNIT,_SYSTEMD_UNIT"}
	for _, unit := range query.Units {
		args = append(args, "--unit="+unit)
	}
	if query.After != "" {
		args = append(args, "--after-cursor="+query.After)
	} else if query.Since != "" {
		args = append(args, "--since="+query.Since)
	}
	if query.After == "" && query.Lines > 0 {
		args = append(args, "--lines="+strconv.Itoa(query.Lines))
	}
	out, err := tool.Run("journalctl", args...)
	if err != nil {
		return nil, err
	}
	return parseJournal(out)
}

func parseJournal(text string) ([]LogEntry, error) {
	var entries []LogEntry
	for line := range strings.Lines(text) {
		var fields struct {
			Micros  int64       `json:"__REALTIME_TIMESTAMP,string"`
			Cursor  string      `json:"__CURSOR"`
			Message journalText `json:"MESSAGE"`
			About   journalText `json:"UNIT"` // in systemd's own messages
			From    journalText `json:"_SYSTEMD_UNIT"`
		}
		if err := json.Unmarshal([]byte(line), &fields); err != nil {
			return nil, fmt.Errorf("read the journal: %w", err)
		}
		entries = append(entries, LogEntry{
			Time: time.UnixMicro(fields.Micros), Unit: string(cmp.Or(fields.About, fields.From)),
			Message: string(fields.Message), Cursor: fields.Cursor,
		})
	}
	return entries, nil
}
