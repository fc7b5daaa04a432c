package sacctmgr

import (
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// limitName is how a limit is spelt when it is set, echoed, listed and dumped.
type limitName struct {
	kind        model.LimitKind
	tres        string // set for the older names of one resource's limit
	spellings   string // the first is its field
	width       int
	association string // its echo; empty if associations do not have it
	qos         string
	dumped      string
}

// limitNames is in the order of Slurm's echo.
func limitNames() []limitName {
	return []limitName{
		{model.GrpJobs, "", "GrpJobs", 7, "GrpJobs", "GrpJobs", "GrpJobs"},
		{model.GrpSubmit, "", "GrpSubmit GrpSubmitJ.obs", 9, "GrpSubmitJobs", "GrpSubmitJobs", "GrpSubmitJobs"},
		{model.GrpTRES, "", "GrpTRES", 13, "GrpTRES", "GrpTRES", "GrpTRES"},
		{model.GrpTRESMins, "", "GrpTRESMins GrpTRESM.inutes", 13, "GrpTRESMins", "GrpTRESMins", "GrpTRESMins"},
		{model.GrpTRESRunMins, "", "GrpTRESRunMins GrpTRESR.unMinutes", 13, "GrpTRESRunMins", "GrpTRESRunMins", "GrpTRESRunMins"},
		{model.GrpWall, "", "GrpWall", 11, "GrpWall", "GrpWall", "GrpWall"},
		{model.MaxJobsPerAccount, "", "MaxJobsPA MaxJobsPerA.ccount", 9, "", "MaxJobsPerAccount", ""},
		{model.MaxJobs, "", "MaxJobs", 7, "MaxJobs", "MaxJobsPerUser", "MaxJobs"},
		{model.MaxJobs, "", "MaxJobsPU MaxJobsPerU.ser", 9, "", "MaxJobsPerUser", ""},
		{model.MaxSubmitPerAccount, "", "MaxSubmitPA MaxSubmitJobsPA MaxSubmitJobsPerA.ccount", 11, "", "MaxSubmitJobsPerAccount", ""},
		{model.MaxSubmit, "", "MaxSubmit MaxSubmitJ.obs", 9, "MaxSubmitJobs", "MaxSubmitJobsPerUser", "MaxSubmitJobs"},
		{model.MaxSubmit, "", "MaxSubmitPU MaxSubmitJobsPU MaxSubmitJobsPerU.ser", 11, "", "MaxSubmitJobsPerUser", ""},
		{model.MaxTRESPerAccount, "", "MaxTRESPA MaxTRESPerA.ccount", 13, "", "MaxTRESPerAccount", ""},
		{model.MaxTRES, "", "MaxTRES MaxTRESPJ MaxTRESPerJ.ob", 13, "MaxTRES", "MaxTRESPerJob", "MaxTRESPerJob"},
		{model.MaxTRESPerNode, "", "MaxTRESPerNode MaxTRESPN", 14, "MaxTRESPerNode", "MaxTRESPerNode", "MaxTRESPerNode"},
		{model.MaxTRESPerUser, "", "MaxTRESPU MaxTRESPerU.ser", 13, "", "MaxTRESPerUser", ""},
		{model.MinTRES, "", "MinTRES MinTRESP.erJob", 13, "", "MinTRESPerJob", ""},
		{model.MaxTRESMins, "", "MaxTRESMins MaxTRESMinsPJ MaxTRESM.insPerJob", 13, "MaxTRESMins", "MaxTRESMins", "MaxTRESMinsPerJob"},
		{model.MaxTRESRunMinsPerAccount, "", "MaxTRESRunMinsPA MaxTRESRunMinsPerA.ccount", 22, "", "MaxTRESRUNMinsPerAccount", ""},
		{model.MaxTRESRunMinsPerUser, "", "MaxTRESRunMinsPU MaxTRESRunMinsPerU.ser", 22, "", "MaxTRESRUNMinsPerUser", ""},
		{model.MaxWall, "", "MaxWall MaxW.allDurationPerJob", 11, "MaxWall", "MaxWall", "MaxWallDurationPerJob"},
		{model.PriorityValue, "", "Priority Pri.ority", 10, "Priority", "Priority", "Priority"},

		{model.GrpTRES, "cpu", "GrpCPUs GrpCPU", 8, "GrpTRES", "GrpTRES", ""},
		{model.GrpTRES, "mem", "GrpMem GrpMemory", 7, "GrpTRES", "GrpTRES", ""},
		{model.GrpTRES, "node", "GrpNodes GrpNode", 8, "GrpTRES", "GrpTRES", ""},
		{model.GrpTRESMins, "cpu", "GrpCPUMins", 11, "GrpTRESMins", "GrpTRESMins", ""},
		{model.GrpTRESRunMins, "cpu", "GrpCPURunMins", 13, "GrpTRESRunMins", "GrpTRESRunMins", ""},
		{model.MaxTRES, "cpu", "MaxCPUs MaxCPU.sPerJob", 8, "MaxTRES", "MaxTRESPerJob", ""},
		{model.MaxTRES, "node", "MaxNodes MaxNode.sPerJob", 8, "MaxTRES", "MaxTRESPerJob", ""},
		{model.MaxTRESMins, "cpu", "MaxCPUMins MaxCPUMinsPerJob", 11, "MaxTRESMins", "MaxTRESMins", ""},
		{model.MaxTRESPerUser, "cpu", "MaxCPUsPU MaxCPUsPerUser", 9, "", "MaxTRESPerUser", ""},
		{model.MaxTRESPerUser, "node", "MaxNodesPU MaxNodesPerUser", 10, "", "MaxTRESPerUser", ""},
		{model.MinTRES, "cpu", "MinCPUs MinCPUsPerJob", 8, "", "MinTRESPerJob", ""},
	}
}

func findLimit(key string) (limitName, bool) {
	for _, name := range limitNames() {
		if is(key, name.spellings) {
			return name, true
		}
	}
	return limitName{}, false
}

func isWall(kind model.LimitKind) bool { return kind == model.GrpWall || kind == model.MaxWall }

func tresNames(cluster *wire.Cluster) []string {
	return append(model.BuiltInTRES(), cluster.TrackedTRES...)
}

// read parses a limit's value. -1 clears it.
func (n *limitName) read(w word, cluster *wire.Cluster) (limits []model.Limit, err error) {
	if isWall(n.kind) {
		d, err := model.ParseTimeLimit(w.value)
		if err != nil {
			return nil, fail(" Bad %s time format: %s", n.qos, w.text)
		}
		if d >= model.Unlimited {
			d = -model.Minute
		}
		return []model.Limit{{Kind: n.kind, Value: int64(d / model.Minute)}}, nil
	}
	if !n.kind.OfTRES() || n.tres != "" {
		value, ok := readAmount(n.tres, w.value)
		if !ok {
			return nil, fail("sacctmgr: error: Invalid value for %s (%s)", n.qos, w.value)
		}
		return []model.Limit{{Kind: n.kind, TRES: n.tres, Value: value}}, nil
	}
	known := tresNames(cluster)
	for _, item := range names(w.value) {
		name, amount, _ := strings.Cut(item, "=")
		i := slices.IndexFunc(known, func(tres string) bool { return strings.EqualFold(tres, name) })
		if i < 0 {
			return nil, fail("sacctmgr: error: no TRES known by type %s: AccountingStorageTRES in slurm.conf adds one", name)
		}
		value, ok := readAmount(known[i], amount)
		if !ok {
			return nil, fail("sacctmgr: error: Invalid value for %s (%s)", n.qos, item)
		}
		limits = append(limits, model.Limit{Kind: n.kind, TRES: known[i], Value: value})
	}
	return limits, nil
}

func readAmount(tres, text string) (int64, bool) {
	if text == "-1" {
		return -1, true
	}
	if tres == "mem" {
		size, err := model.ParseSize(text)
		return int64(size), err == nil
	}
	n, err := strconv.ParseUint(text, 10, 53)
	return int64(n), err == nil
}

// text prints those of some limits that have this name. As plain, sizes and times have no units.
func (n *limitName) text(limits []model.Limit, cluster *wire.Cluster, plain bool) string {
	limits = slices.DeleteFunc(slices.Clone(limits), func(l model.Limit) bool { return l.Kind != n.kind || n.tres != "" && l.TRES != n.tres })
	if len(limits) > 1 {
		order := tresNames(cluster)
		slices.SortStableFunc(limits, func(a, b model.Limit) int { return slices.Index(order, a.TRES) - slices.Index(order, b.TRES) })
	}
	var items []string
	for _, l := range limits {
		text := strconv.FormatInt(l.Value, 10)
		switch {
		case l.Value < 0 && l.TRES == "":
			text = "NONE"
		case l.Value < 0 || plain || n.tres != "":
		case isWall(l.Kind):
			text = (model.Duration(l.Value) * model.Minute).String()
		case l.TRES == "mem":
			var unit describe.Unit
			text = string(unit.AppendSize(nil, model.MiB(l.Value)))
		}
		if l.TRES != "" && n.tres == "" {
			text = l.TRES + "=" + text
		}
		items = append(items, text)
	}
	return strings.Join(items, ",")
}
