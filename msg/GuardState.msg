# The real arm as the guard sees it.
int64 sent_ns           # on the machine's monotonic clock; it puts messages and replies in order
int64 stamp_ns          # the driver's stamp of the last plausible joint state, or 0
float64[] position
float64[] velocity
string mode             # paused, ready, moving or faulted
uint32 fault_count
string fault_kind       # of the last fault, which may have been recovered from
string fault_message
