# A ball that was named through ~/name_object, in the frame of the message that holds it.

string name
geometry_msgs/Point center
float32 radius
