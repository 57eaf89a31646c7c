# The answer to one query.

uint8 FAILED=0       # no map, a stale map, a missing transform, a full query queue or an error
uint8 FOUND=1        # the first candidate is the object; for a plural, the first answer_count are
uint8 AMBIGUOUS=2    # several candidates fit about equally
uint8 NOT_FOUND=3    # the candidates are the nearest misses
uint8 NO_REQUEST=4   # the text asked for no object: see intent
uint8 UNCERTAIN=5    # the first candidate is a best guess: a constraint is unverified, or confidence is low

std_msgs/Header header             # the frame of everything below, and the time of the answer
string query                       # empty in the FAILED message that ~/reset publishes
uint8 status
string reason
string model                       # "box" or "mask"
Candidate[] candidates             # best first
bool has_viewpoint                 # false if neither the request nor TF gave a viewpoint
geometry_msgs/Point viewpoint
geometry_msgs/Vector3 forward      # zero if unknown
builtin_interfaces/Time map_stamp
float32 latency                    # seconds
uint32 answer_count                # how many of the first candidates are answers (FOUND) or tied (AMBIGUOUS); else 0
string intent                      # "find", "cancel", "avoid" or "none"; may be empty if FAILED
Constraint[] constraints           # the target's noun first
string destination                 # the words for where the object should go; empty if there are none
bool has_approach_pose             # false unless FOUND; also false if no pose is collision-free, which reason then says
geometry_msgs/Pose approach_pose   # a navigation goal on the first answer's floor, with its x axis towards that object
