package slurmjson

import (
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/wire"
)

type statistics struct {
	PartsPacked            int         `json:"parts_packed"`
	ReqTime                number      `json:"req_time"`
	ReqTimeStart           number      `json:"req_time_start"`
	ServerThreadCount      int         `json:"server_thread_count"`
	AgentQueueSize         int         `json:"agent_queue_size"`
	AgentCount             int         `json:"agent_count"`
	AgentThreadCount       int         `json:"agent_thread_count"`
	DBDAgentQueueSize      int         `json:"dbd_agent_queue_size"`
	GettimeofdayLatency    int         `json:"gettimeofday_latency"`
	ScheduleCycleMax       int64       `json:"schedule_cycle_max"`
	ScheduleCycleLast      int64       `json:"schedule_cycle_last"`
	ScheduleCycleSum       int64       `json:"schedule_cycle_sum"`
	ScheduleCycleTotal     int         `json:"schedule_cycle_total"`
	ScheduleCycleMean      int64       `json:"schedule_cycle_mean"`
	ScheduleCycleMeanDepth int64       `json:"schedule_cycle_mean_depth"`
	ScheduleCyclePerMinute int64       `json:"schedule_cycle_per_minute"`
	ScheduleCycleDepth     int         `json:"schedule_cycle_depth"`
	ScheduleQueueLength    int         `json:"schedule_queue_length"`
	JobsSubmitted          int         `json:"jobs_submitted"`
	JobsStarted            int         `json:"jobs_started"`
	JobsCompleted          int         `json:"jobs_completed"`
	JobsCanceled           int         `json:"jobs_canceled"`
	JobsFailed             int         `json:"jobs_failed"`
	JobsPending            int         `json:"jobs_pending"`
	JobsRunning            int         `json:"jobs_running"`
	JobStatesTS            number      `json:"job_states_ts"`
	BFBackfilledJobs       int         `json:"bf_backfilled_jobs"`
	BFLastBackfilledJobs   int         `json:"bf_last_backfilled_jobs"`
	BFBackfilledHetJobs    int         `json:"bf_backfilled_het_jobs"`
	BFCycleCounter         int         `json:"bf_cycle_counter"`
	BFCycleMean            int64       `json:"bf_cycle_mean"`
	BFDepthMean            int64       `json:"bf_depth_mean"`
	BFDepthMeanTry         int64       `json:"bf_depth_mean_try"`
	BFCycleSum             int64       `json:"bf_cycle_sum"`
	BFCycleLast            int64       `json:"bf_cycle_last"`
	BFCycleMax             int64       `json:"bf_cycle_max"`
	BFLastDepth            int         `json:"bf_last_depth"`
	BFLastDepthTry         int         `json:"bf_last_depth_try"`
	BFDepthSum             int         `json:"bf_depth_sum"`
	BFDepthTrySum          int         `json:"bf_depth_try_sum"`
	BFQueueLen             int         `json:"bf_queue_len"`
	BFQueueLenMean         int64       `json:"bf_queue_len_mean"`
	BFQueueLenSum          int         `json:"bf_queue_len_sum"`
	BFTableSize            int         `json:"bf_table_size"`
	BFTableSizeSum         int         `json:"bf_table_size_sum"`
	BFTableSizeMean        int         `json:"bf_table_size_mean"`
	BFWhenLastCycle        number      `json:"bf_when_last_cycle"`
	BFActive               bool        `json:"bf_active"`
	RPCsByMessageType      []opCount   `json:"rpcs_by_message_type"`
	RPCsByUser             []userCount `json:"rpcs_by_user"`
	PendingRPCs            none        `json:"pending_rpcs"`
	PendingRPCsByHostlist  none        `json:"pending_rpcs_by_hostlist"`
}

type requestCount struct {
	Count       int64  `json:"count"`
	TotalTime   int64  `json:"total_time"`
	AverageTime number `json:"average_time"`
}

type opCount struct {
	TypeID      uint32 `json:"type_id"`
	MessageType string `json:"message_type"`
	Queued      int    `json:"queued"`
	Dropped     int    `json:"dropped"`
	CycleLast   int    `json:"cycle_last"`
	CycleMax    int    `json:"cycle_max"`
	requestCount
}

type userCount struct {
	UserID uint32 `json:"user_id"`
	User   string `json:"user"`
	requestCount
}

// Statistics prints the document of sdiag.
func Statistics(c *cli.Command, s *wire.Statistics) error {
	all, bf := &s.Passes, &s.Backfill
	depth := describe.Mean(bf.TotalDepth, bf.Count)
	to := statistics{
		PartsPacked: 1, ReqTime: set(s.Now), ReqTimeStart: set(s.Since),
		ServerThreadCount: s.Serving, DBDAgentQueueSize: s.Unstored, ScheduleCycleMax: all.MaxMicros,
		ScheduleCycleLast: all.LastMicros, ScheduleCycleSum: all.TotalMicros, ScheduleCycleTotal: all.Count,
		ScheduleCycleMean: describe.Mean(all.TotalMicros, all.Count), ScheduleCycleMeanDepth: describe.Mean(all.TotalDepth, all.Count), ScheduleCyclePerMinute: describe.PassesPerMinute(s),
		ScheduleCycleDepth: all.TotalDepth, ScheduleQueueLength: all.LastQueue, JobsSubmitted: s.Jobs.Submitted,
		JobsStarted: s.Jobs.Started, JobsCompleted: s.Jobs.Completed, JobsCanceled: s.Jobs.Cancelled,
		JobsFailed: s.Jobs.Failed, JobsPending: s.Pending, JobsRunning: s.Running,
		JobStatesTS: set(s.Now), BFBackfilledJobs: s.Backfilled, BFLastBackfilledJobs: s.Jobs.Backfilled,
		BFCycleCounter: bf.Count, BFCycleMean: describe.Mean(bf.TotalMicros, bf.Count), BFDepthMean: depth,
		BFDepthMeanTry: depth, BFCycleSum: bf.TotalMicros, BFCycleLast: bf.LastMicros,
		BFCycleMax: bf.MaxMicros, BFLastDepth: bf.LastDepth, BFLastDepthTry: bf.LastDepth,
		BFDepthSum: bf.TotalDepth, BFDepthTrySum: bf.TotalDepth, BFQueueLen: bf.LastQueue,
		BFQueueLenMean: describe.Mean(bf.TotalQueue, bf.Count), BFQueueLenSum: bf.TotalQueue, BFWhenLastCycle: set(bf.Last),
		RPCsByMessageType: list[opCount](), RPCsByUser: list[userCount](),
	}
	count := func(r wire.RequestCount) requestCount {
		return requestCount{r.Count, r.Micros, set(describe.Mean(r.Micros, r.Count))}
	}
	for _, r := range s.ByOp {
		to.RPCsByMessageType = append(to.RPCsByMessageType, opCount{TypeID: r.ID, MessageType: r.Name, requestCount: count(r)})
	}
	for _, r := range s.ByUser {
		to.RPCsByUser = append(to.RPCsByUser, userCount{r.ID, r.Name, count(r)})
	}
	d := open(c, s.Cluster, "statistics")
	d.value(to, indent)
	return d.end()
}
