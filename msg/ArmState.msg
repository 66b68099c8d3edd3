# The arm as measured. Joints are in the order of the description: the arm's, then the rest.
int64 stamp_ns        # simulated time, or the driver's stamp
float64[] position
float64[] velocity
bool late             # in real time: the period that ends here missed its deadline
float64[] target      # on a real arm: where the joints were last told to be
uint32 fault_count    # on a real arm: how many faults there have been
float64[] objects     # for each of the scene's: x, y, z, and a quaternion's x, y, z and w
string fault_kind     # not empty while the arm holds after a fault
string fault_message
