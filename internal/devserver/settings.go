package devserver

import (
	"time"

	dc "go.temporal.io/server/common/dynamicconfig"
)

// unlimited is beyond what one machine can ask for.
const unlimited = 1_000_000

// settings suit the server to one machine with one user.
func settings() dc.StaticClient {
	values := dc.StaticClient{
		// The server would otherwise report to its makers every day.
		dc.EnableServerVersionCheck.Key(): false,
		// Any web page could post to the HTTP API, which shares Nexus's port. No Host header holds a space.
		dc.FrontendHTTPAllowedHosts.Key(): []string{"no host"},

		// Partitions spread load over machines. On one they only leave tasks waiting where no poller is.
		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,
		// No timer fires sooner than this, and a fast simulation has short ones.
		dc.TimerProcessorMaxTimeShift.Key():   50 * time.Millisecond,
		dc.HistoryCacheHostLevelMaxSize.Key(): 32_768,

		dc.TaskQueueScannerEnabled.Key(): false,
		dc.HistoryScannerEnabled.Key():   false,
	}
	for _, limit := range []dc.Key{
		dc.FrontendRPS.Key(),
		dc.FrontendMaxNamespaceRPSPerInstance.Key(),
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(),
		dc.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(),
		dc.FrontendMaxNamespaceNamespaceReplicationInducingAPIsRPSPerInstance.Key(),
		dc.FrontendGlobalNamespaceNamespaceReplicationInducingAPIsRPS.Key(),
		dc.FrontendNamespaceReplicationInducingAPIsRPS.Key(),
		dc.FrontendPersistenceMaxQPS.Key(),
		dc.HistoryRPS.Key(),
		dc.HistoryPersistenceMaxQPS.Key(),
		dc.MatchingRPS.Key(),
		dc.MatchingPersistenceMaxQPS.Key(),
	} {
		values[limit] = unlimited
	}
	// Each new task wakes its queue's reader, which by default reads only 20 times a second.
	for _, reads := range []dc.Key{dc.TransferProcessorMaxPollRPS.Key(), dc.TimerProcessorMaxPollRPS.Key()} {
		values[reads] = 200
	}
	return values
}
