# One object, in the frame of the message that holds it.

float32 score                 # from 0 to 1
string label                  # what the model takes it for; may be empty
geometry_msgs/Pose pose       # the middle and the orientation of its tight upright box
geometry_msgs/Vector3 size    # of that box, along the box's own axes
geometry_msgs/Point min       # its least corner on the frame's axes
geometry_msgs/Point max       # and its greatest
uint32 point_count
uint64 id                     # follows the physical object through map updates; 0 if the object is not tracked
string[] names                # given through ~/name_object
