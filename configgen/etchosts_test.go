package configgen

import "testing"

func TestEtcHosts(t *testing.T) {
	config := generate(t, oneNode("address: 10.0.0.1"), map[string]Facts{"head": machine("10.0.0.10", 4000)})
	block := func(head, n1 string) string {
		return hostsBegin + "10.0.0.10 " + head + "\n10.0.0.1 " + n1 + "\n" + hostsEnd
	}
	for before, want := range map[string]string{
		"":                              block("head", "n1"),
		"127.0.0.1 localhost n1":        block("head", "n1") + "127.0.0.1 localhost n1",
		"10.9.9.9 head # old\n":         block("head", "n1") + "10.9.9.9 head # old\n",
		"10.0.0.10 head.lan head\n":     hostsBegin + "10.0.0.1 n1\n" + hostsEnd + "10.0.0.10 head.lan head\n",
		"10.0.0.10 head\n10.0.0.1 n1\n": "10.0.0.10 head\n10.0.0.1 n1\n",
		"127.0.1.1 n1 n1\n":             block("head", "n1") + hostsDisabled + "127.0.1.1 n1 n1\n",
		"127.0.1.1\tn1.lan n1\n":        block("head", "n1.lan n1") + hostsDisabled + "127.0.1.1\tn1.lan n1\n",

		"127.0.1.1 n1 alias\n10.0.0.1 n1\n": block("head", "alias") + hostsDisabled + "127.0.1.1 n1 alias\n10.0.0.1 n1\n",
	} {
		got := config.EtcHosts([]byte(before))
		if string(got) != want {
			t.Errorf("%q became %q", before, got)
		}
		if again := config.EtcHosts(got); string(again) != want {
			t.Errorf("%q became %q the second time", before, again)
		}
		if undone := WithoutHostsBlock(got); string(undone) != before {
			t.Errorf("%q was restored as %q", before, undone)
		}
	}
}

func TestBlockWithoutItsEndLosesNoEntry(t *testing.T) {
	const entries = "10.0.0.1 n1\n127.0.0.1 localhost\n"
	if got := WithoutHostsBlock([]byte(hostsBegin + entries)); string(got) != entries {
		t.Errorf("got %q", got)
	}
}
