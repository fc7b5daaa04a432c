package scontrol

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
)

// shower prints the entity with a name, or all of its kind if name is nil.
type shower func(s *session, name *string) error

func entities() keywords[shower] {
	return keywords[shower]{
		{names: "c.onfig", help: "the settings in force", do: (*session).showConfig},
		{names: "hostl.ist", help: "names as a host list; from a file if it starts with /, or standard input if it is -",
			do: func(s *session, names *string) error { return s.showHostlist(names, false) }},
		{names: "hostlists.orted", help: "the same, sorted",
			do: func(s *session, names *string) error { return s.showHostlist(names, true) }},
		{names: "hostn.ames", help: "the names in a host list, by default the job's", do: (*session).showHostnames},
		{names: "j.obs j.obid", help: "jobs; SystemComment tells why one could not start", do: (*session).showJobs},
		{names: "li.censes", help: "licenses and their use", do: (*session).showLicenses},
		{names: "n.odes", help: "nodes", do: (*session).showNodes},
		{names: "pa.rtitions pa.rtitionname", help: "partitions", do: (*session).showPartitions},
		{names: "r.eservations r.eservationname", help: "reservations", do: (*session).showReservations},
		{names: "st.eps", help: "running steps", do: (*session).showSteps},

		{names: "a.liases", refused: "each host is one node"},
		{names: "as.soc_mgr cac.he", refused: "there is no such cache"},
		{names: "bu.rstbuffer bb.stat dw.stat", refused: noBurstBuffers},
		{names: "d.aemons sl.urmd", refused: "use systemctl status 'cluster-*'"},
		{names: "f.ederation", refused: noFederation},
		{names: "fr.ontend", refused: "there are no front-end nodes"},
		{names: "t.opology", refused: noTopology},
	}
}

func (s *session) show(args []string) error {
	if len(args) > 2 {
		return s.unlessQuiet(rawf("too many arguments for keyword:show"))
	}
	var name *string
	entity, value, attached := strings.Cut(args[0], "=")
	if attached {
		name = &value
	} else if len(args) == 2 {
		name = &args[1]
	}
	k, err := entities().find(entity)
	if err != nil {
		return err
	} else if k == nil {
		return s.unlessQuiet(rawf("invalid entity:%s for keyword:show ", entity))
	}
	return k.do(s, name)
}

func now() model.Time { return model.TimeOf(time.Now()) }

// time words a moment, or returns unknown if it is zero.
func (s *session) time(t model.Time, unknown string) []byte { return s.clock.Append(nil, t, unknown) }

// count prints the line with which --verbose opens a listing.
func (s *session) count(records int) error {
	if !s.verbose {
		return nil
	}
	return s.printf("last_update_time=%s, records=%d\n", s.time(s.clock.Now, ""), records)
}

// page collects records of KEY=VALUE words, in indented lines or, under --oneliner, one line each.
type page struct {
	*session
	text []byte
}

// add continues the current line.
func (p *page) add(format string, args ...any) { p.text = fmt.Appendf(p.text, format, args...) }

// line starts a further line of the record.
func (p *page) line(format string, args ...any) {
	if p.oneLine {
		p.text = append(p.text, ' ')
	} else {
		p.text = append(p.text, "\n   "...)
	}
	p.add(format, args...)
}

// lineIf starts a line that holds one value, unless the value is empty.
func (p *page) lineIf(format, value string) {
	if value != "" {
		p.line(format, value)
	}
}

// end closes the record.
func (p *page) end() {
	if p.text = append(p.text, '\n'); !p.oneLine {
		p.text = append(p.text, '\n')
	}
}

// flush prints what has been collected.
func (p *page) flush() error {
	_, err := p.Stdout.Write(p.text)
	p.text = p.text[:0]
	return err
}

func orNull(text string) string { return cmp.Or(text, describe.Null) }

func numberOr[N describe.Integer](n N, fallback string) []byte {
	return describe.AppendIntOr(nil, n, fallback)
}

func bit(set bool) []byte { return describe.AppendBit(nil, set) }

func yesNo(set bool) string {
	if set {
		return "YES"
	}
	return "NO"
}
