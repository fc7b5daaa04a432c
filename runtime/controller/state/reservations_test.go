package state_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

const reservable = `Licenses=lic:3
NodeName=n[1-2] CPUs=1 Features=a
NodeName=n3 CPUs=1 Features=b
PartitionName=p Nodes=n[1-3] Default=YES DefaultTime=10
`

func items(list ...string) (edits []model.ListEdit) {
	for _, item := range list {
		if item != "" && (item[0] == '+' || item[0] == '-') {
			edits = append(edits, model.ListEdit{Sign: item[0], Item: item[1:]})
		} else {
			edits = append(edits, model.ListEdit{Item: item})
		}
	}
	return edits
}

// create makes a reservation of an hour, by default from now and for user 1.
func create(c *statetest.Cluster, change model.ReservationChange) model.Code {
	change.Create, change.Duration = true, new(model.Hour)
	if change.Start == nil {
		change.Start = new(c.Now)
	}
	if change.Users == nil {
		change.Users = items("u1")
	}
	return reserve(c, change)
}

func reserve(c *statetest.Cluster, change model.ReservationChange) model.Code {
	if err := c.Apply(&state.Command{Reserve: &change}).Err; err != nil {
		return err.Code
	}
	return model.CodeOK
}

func TestReservationsNeedRoom(t *testing.T) {
	type change = model.ReservationChange
	later := new(statetest.Epoch.Add(model.Hour))
	for name, test := range map[string]struct {
		change change
		code   model.Code
		nodes  string
	}{
		"free node":        {change{NodeCount: new(1)}, model.CodeOK, "n3"},
		"too many":         {change{NodeCount: new(2)}, model.CodeNodesBusy, ""},
		"afterwards":       {change{NodeCount: new(2), Start: later, Features: new("a")}, model.CodeOK, "n[1-2]"},
		"overlap":          {change{Nodes: items("n2")}, model.CodeReservationOverlap, ""},
		"job":              {change{Nodes: items("ALL"), SetFlags: model.ReserveMaintenance}, model.CodeNodesBusy, ""},
		"maintenance":      {change{Nodes: items("ALL"), SetFlags: model.ReserveMaintenance | model.ReserveIgnoreJobs}, model.CodeOK, "n[1-3]"},
		"licenses":         {change{Licenses: new("lic:2"), SetFlags: model.ReserveAnyNodes}, model.CodeInvalidLicense, ""},
		"licenses later":   {change{Licenses: new("lic:3"), SetFlags: model.ReserveAnyNodes, Start: later}, model.CodeOK, ""},
		"same name":        {change{Name: "first", Nodes: items("n3")}, model.CodeReservationName, ""},
		"past":             {change{Nodes: items("n3"), Start: new(statetest.Epoch.Add(-model.Hour))}, model.CodeInvalidTime, ""},
		"let in, kept out": {change{Nodes: items("n3"), Users: items("u1", "-u2")}, model.CodeInvalidUser, ""},
	} {
		c := newCluster(t, reservable)
		submit(t, c, model.JobSpec{})
		c.Schedule()
		create(c, change{Name: "first", Nodes: items("n2"), Licenses: new("lic:2")})
		if code := create(c, test.change); code != test.code {
			t.Errorf("%s: got %q, want %q", name, code, test.code)
		} else if code == model.CodeOK && c.View.Reservation("u1_1").Nodes != test.nodes {
			t.Errorf("%s: got nodes %q, want %q", name, c.View.Reservation("u1_1").Nodes, test.nodes)
		}
	}
}

func TestReservationFromStartToEnd(t *testing.T) {
	c := newCluster(t, reservable)
	create(c, model.ReservationChange{Name: "r", NodeCount: new(1), Start: new(c.Now.Add(model.Minute))})
	if _, err := c.Submit(2, model.JobSpec{Reservation: "r"}); model.CodeOf(err) != model.CodeReservationAccess {
		t.Fatalf("another user got %v", err)
	}
	runs, _ := c.Submit(1, model.JobSpec{Reservation: "r", TimeLimit: 2 * model.Hour})
	waits, _ := c.Submit(1, model.JobSpec{Reservation: "r"})
	c.Apply(&state.Command{LoseNodes: &state.LoseNodes{Nodes: []string{"n1"}}})
	if c.Advance(model.Minute); !c.Effects.Schedule {
		t.Fatal("its start asks for no pass")
	}
	if c.Schedule(); c.View.Job(runs).NodeList != "n2" {
		t.Fatalf("the job runs on %q, not on the node that replaces n1", c.View.Job(runs).NodeList)
	}
	if code := reserve(c, model.ReservationChange{Name: "r", Delete: true}); code != model.CodeReservationBusy {
		t.Fatalf("deleting it gives %q", code)
	}
	reserve(c, model.ReservationChange{Name: "r", Extension: -30 * model.Minute})
	c.Advance(30 * model.Minute)
	expect(t, c, runs, model.Completing, model.ReasonTimeLimit)
	if job := c.View.Job(waits); len(c.View.Reservations) > 0 || job.Hold == model.NotHeld || job.ShownReason() != "ReservationDeleted" {
		t.Fatalf("after its end the waiting job has the reason %s", job.ShownReason())
	}
}

func TestReservedLicensesGoToAnyFreeNode(t *testing.T) {
	c := newCluster(t, reservable)
	create(c, model.ReservationChange{Name: "nodes", Nodes: items("n1")})
	create(c, model.ReservationChange{Name: "r", Licenses: new("lic:2"), SetFlags: model.ReserveAnyNodes})
	outside, _ := c.Submit(1, model.JobSpec{Licenses: "lic:2"})
	c.Schedule()
	inside, _ := c.Submit(1, model.JobSpec{Licenses: "lic:2", Reservation: "r"})
	c.Schedule()
	if c.View.Job(outside).State != model.Pending || c.View.Job(inside).NodeList != "n2" {
		t.Fatalf("the job outside is %v, and the one inside on %q", c.View.Job(outside).State, c.View.Job(inside).NodeList)
	}
}

func TestLosingAccessTakesAJobOutOfTheReservation(t *testing.T) {
	c := newCluster(t, reservable)
	create(c, model.ReservationChange{Name: "r", Nodes: items("n1"), Users: items("u1", "u2")})
	id, _ := c.Submit(2, model.JobSpec{Reservation: "r"})
	reserve(c, model.ReservationChange{Name: "r", Users: items("-u2")})
	expect(t, c, id, model.Pending, model.ReasonJobHeldUser)
	back := c.Change(2, model.JobRef{ID: id}, model.JobChange{Action: model.ActionUpdate, Update: &model.JobUpdate{Reservation: new("r")}})
	if len(back.Errors) != 1 || back.Errors[0].Code != model.CodeReservationAccess {
		t.Fatalf("moving it back gives %v", back.Errors)
	}
}

// reserve makes a random change to one of two reservations.
func (s *simulation) reserve(t *rapid.T) {
	change := model.ReservationChange{
		Name: rapid.SampledFrom([]string{"r", "s"}).Draw(t, "reservation"), Delete: sometimes(t, "delete", true),
		Nodes: sometimes(t, "nodes", items("n[1-2]"), items("+n4"), items("ALL")), Licenses: sometimes(t, "licenses", new("lic:2")),
		SetFlags: sometimes(t, "flags", model.ReserveMaintenance, model.ReserveIgnoreJobs, model.ReserveNoHold),
		Users:    sometimes(t, "users", items("u1"), items("u2")), Duration: new(rapid.SampledFrom([]model.Duration{60, 900}).Draw(t, "duration")),
	}
	if s.View.Reservation(change.Name) == nil {
		change.Create, change.Delete, change.Users = true, false, items("u1", "u2")
		change.Start = new(s.Now.Add(sometimes[model.Duration](t, "start", 10, 700)))
		if change.Nodes == nil {
			change.NodeCount = new(2)
		}
	}
	reserve(s.Cluster, change)
}

// checkReservations demands that reservations overlap only by leave, and that the jobs which a pass has just
// started keep to their own.
func (s *simulation) checkReservations(t *rapid.T, started []*model.Job) {
	all := s.View.Reservations
	for position, node := range s.View.Site.Nodes {
		if len(all) == 2 && all[0].Has(position) && all[1].Has(position) && all[0].During(all[1].Start, all[1].End) &&
			!all[0].Maintenance && !all[1].Maintenance {
			t.Fatalf("two reservations have %s", node.Name)
		}
		for _, job := range started {
			own := s.View.Reservation(job.Spec.Reservation)
			switch {
			case model.ShareOn(job.Shares, node.Name) < 0:
			case job.Spec.Reservation != "" && (own == nil || !own.Has(position) || job.Started < own.Start || job.Ended > own.End):
				t.Fatalf("job %s leaves its reservation on %s", job.ShownID(), node.Name)
			case own == nil:
				for _, r := range all {
					if r.Has(position) && r.During(job.Started, job.Ended) {
						t.Fatalf("job %s runs into reservation %s on %s", job.ShownID(), r.Name, node.Name)
					}
				}
			}
		}
	}
}

func (s *simulation) schedule(t *rapid.T) {
	before := s.Jobs((*model.Job).Active)
	s.Schedule()
	s.checkReservations(t, s.Jobs(func(job *model.Job) bool {
		return job.Active() && !slices.ContainsFunc(before, func(old *model.Job) bool { return old.Attempt() == job.Attempt() })
	}))
}

func TestRequeuedJobLeavesAReservationThatIsGone(t *testing.T) {
	c := newCluster(t, reservable)
	create(c, model.ReservationChange{Name: "r", Nodes: items("n1")})
	id, _ := c.Submit(1, model.JobSpec{Reservation: "r"})
	c.Schedule()
	c.Exit(c.View.Job(id), 0)
	reserve(c, model.ReservationChange{Name: "r", Delete: true})
	c.Change(1, model.JobRef{ID: id}, model.JobChange{Action: model.ActionRequeue})
	if job := c.View.Job(id); job.Spec.Reservation != "" || job.Hold != model.HeldByUser {
		t.Fatalf("it waits for %q, with the reason %s", job.Spec.Reservation, job.ShownReason())
	}
}
