# Every object of one map.

std_msgs/Header header   # the map's frame and stamp
Candidate[] objects      # by descending score, which is the detection's confidence
NamedRegion[] regions
