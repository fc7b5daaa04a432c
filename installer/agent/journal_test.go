package agent

import (
	"slices"
	"testing"
	"time"
)

func TestParseJournal(t *testing.T) {
	got, err := parseJournal(`{"__CURSOR":"a","__REALTIME_TIMESTAMP":"1000001","MESSAGE":"Started.","UNIT":"cluster-dbd.service","_SYSTEMD_UNIT":"init.scope"}
{"__CURSOR":"b","__REALTIME_TIMESTAMP":"2000000","MESSAGE":[104,105,255],"_SYSTEMD_UNIT":"cluster-node.service"}
{"__CURSOR":"c","__REALTIME_TIMESTAMP":"3000000","MESSAGE":null}
`)
	want := []LogEntry{
		{time.UnixMicro(1000001), "cluster-dbd.service", "Started.", "a"},
		{time.Unix(2, 0), "cluster-node.service", "hi\xff", "b"},
		{time.Unix(3, 0), "", "", "c"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
