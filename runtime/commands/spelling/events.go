package spelling

import (
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/model"
)

// ParseSignal reads a signal's number, or its name with or without SIG in any letter case.
func ParseSignal(text string) (model.Signal, bool) {
	if number, err := strconv.ParseUint(text, 10, 8); err == nil {
		return model.Signal(number), number > 0
	}
	names := [...]string{
		"HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
		"TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF",
		"WINCH", "IO", "PWR", "SYS",
	}
	number := 1 + slices.Index(names[:], strings.TrimPrefix(strings.ToUpper(text), "SIG"))
	return model.Signal(number), number > 0
}

// ParseMailType reads a list of mail events. As in Slurm, NONE overrides the others, and unknown words are
// passed over if there is a known one.
func ParseMailType(text string) (model.MailType, bool) {
	const all = model.MailBegin | model.MailEnd | model.MailFail | model.MailInvalidDepend | model.MailRequeue |
		model.MailStageOut
	var events model.MailType
	for word := range strings.SplitSeq(strings.ToUpper(text), ",") {
		switch bit := slices.Index(model.MailNames(), word); {
		case word == "NONE":
			return 0, true
		case word == "ALL":
			events |= all
		case bit >= 0:
			events |= 1 << bit
		}
	}
	return events, events != 0
}
